"""The examples in the README and the docs run, each page in order in a folder of its own.

Python blocks are run, and so are the lines of ``sh`` blocks that start with ``latentfit``. A block
that needs the reader's own files has the line ``<!-- not run -->`` above it.
"""

import re
import shlex
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import latentfit as lf
from latentfit._cli import main

matplotlib.use("agg")

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        is_skipped, language, code = match.groups()
        if language == "python" and not is_skipped:
            yield compile("\n" * text.count("\n", 0, match.start(3)) + code, page, "exec")
        elif language in ("sh", "bash", "shell") and not is_skipped:
            yield from re.findall(r"^latentfit (.*)", code.replace("\\\n", ""), re.MULTILINE)


def run_command(line):
    command, _, output = line.partition(" > ")
    with (
        Path(shlex.split(output)[0]).open("w") if output else nullcontext() as file,
        redirect_stdout(file) if output else nullcontext(),
    ):
        assert main(shlex.split(command, comments=True)) == 0, line


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    try:
        for example in examples(page):
            if isinstance(example, str):
                run_command(example)
            else:
                exec(example, names)
    finally:
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in lf.__all__ if not re.search(rf"\b{name}\b", text)] == []
