"""The .lfm file, which docs/lfm-format.md describes and `latentfit_open` reads."""

import struct
import zlib

import numpy as np

from ._tables import Tables

_MAGIC, _VERSION = b"\x89LFM", 1
_HEADER = struct.Struct("<4s13I")
_CHECKSUM = struct.Struct("<I")


def binary_file(tables: Tables) -> bytes:
    arrays = tables.arrays
    reals = np.concatenate([*arrays.values(), tables.constants], axis=None).astype(tables.real)
    names = _padded(b"".join(name.encode() + b"\0" for name in tables.names))
    operations = tables.operations.astype("<u4").tobytes()
    body = operations + reals.tobytes() + _padded(tables.test_codes.tobytes()) + names
    size = _HEADER.size + len(body) + _CHECKSUM.size
    if size >= 2**32:
        raise ValueError("an export must be under 4 GiB; leave out the diagnostics")
    header = _HEADER.pack(
        _MAGIC,
        _VERSION,
        size,
        tables.real.itemsize,
        tables.features,
        tables.model.channels.count,
        len(arrays["center"]),
        len(tables.constants),
        tables.n_components,
        len(tables.operations),
        len(arrays["step_tables"]),
        len(arrays["axis"]),
        len(arrays["inverse_scale"]),
        len(names),
    )
    return header + body + _CHECKSUM.pack(zlib.crc32(header + body))


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
