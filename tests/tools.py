"""Running the compilers and emulators that some tests need."""

import shutil
import subprocess

import pytest


def require_tool(name):
    """The path of a program; the test is skipped where it is missing."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(*command, **options):
    """Run a command that must succeed, and return what it printed."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout
