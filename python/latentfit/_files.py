"""Writing files so that a failure loses nothing."""

import errno
import os
import stat
from pathlib import Path


def check_suffix(path: str | os.PathLike[str], *suffixes: str, optional: bool = False) -> None:
    """Refuse the name of another kind of file, which writing would destroy."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes and (suffix or not optional):
        raise ValueError(f"the name {os.fspath(path)!r} must end in {' or '.join(suffixes)}")


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Write `data` to `path`, which afterwards holds either all of it or what it held before.

    A link is followed, and a file that is replaced keeps its permissions. A read-only file is kept.
    """
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # a pipe or a device must be written to, not replaced
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".latentfit-{os.urandom(8).hex()}.tmp")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if mode is not None and not mode & 0o222:  # renaming over it would succeed
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
