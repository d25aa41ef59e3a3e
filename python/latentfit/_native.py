"""The compiled kernels: which build runs, on how many threads, within how much memory."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from . import _kernels_baseline
from ._options import check_count

_LARGEST_UNCHECKED_BYTES = 2**27


class TooLargeError(ValueError, MemoryError):
    """The request needs more memory than the machine has."""


def _runnable_builds() -> list[str]:
    """The instruction sets that are both installed and supported here, slowest first."""
    supported = _kernels_baseline.supported_instruction_sets()
    return [name for name in supported if find_spec(f"{__package__}._kernels_{name}")]


def _choose_build() -> str:
    runnable = _runnable_builds()
    name = os.environ.get("LATENTFIT_ISA", "").lower() or runnable[-1]
    if name not in runnable:
        raise ImportError(
            f"LATENTFIT_ISA={name} cannot run here; unset it, or use one of {', '.join(runnable)}"
        )
    return name


if TYPE_CHECKING:
    kernels = _kernels_baseline
else:
    kernels = import_module(f"{__package__}._kernels_{_choose_build()}")

__version__ = kernels.describe()["version"]


def thread_count(n_threads: int | None) -> int:
    """The most threads that a kernel may start. It starts them only where they pay."""
    if n_threads is not None:
        return min(check_count("n_threads", n_threads), 1024)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores or 1, int(cap)) if cap.isdecimal() and int(cap) > 0 else cores or 1


def require_memory(n_values: int, purpose: str, remedy: str) -> None:
    """Refuse at once to allocate `n_values` float64 numbers that the machine cannot hold."""
    needed = 8 * n_values
    if needed <= _LARGEST_UNCHECKED_BYTES or not hasattr(os, "sysconf"):
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise TooLargeError(
            f"{purpose} would need {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{installed / 1e9:,.1f} GB; {remedy}"
        )


def build_info() -> dict[str, object]:
    """Say which build of the kernels is in use.

    The keys are ``instruction_set`` ("baseline", "avx2" or "avx512"), ``available`` (those that
    can run here), ``threads`` (the default limit), ``eigen``, ``compiler`` and ``version``. Set
    the environment variable ``LATENTFIT_ISA`` before the import to force an instruction set.
    """
    return {**kernels.describe(), "available": _runnable_builds(), "threads": thread_count(None)}


def get_include() -> str:
    """The folder that holds the C++ headers and the C99 runtime, for a compiler's ``-I``."""
    from pathlib import Path

    # Beside the compiled kernels, which an editable install keeps apart from the sources.
    return str(Path(_kernels_baseline.__file__).parent / "include")
