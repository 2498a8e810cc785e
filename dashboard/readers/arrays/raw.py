"""Continuous recordings stored as bare samples."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dashboard.core.wording import counted, listed
from dashboard.errors import InputError
from dashboard.readers.arrays.clock import RATE_QUESTION
from dashboard.readers.arrays.interpret import interpret
from dashboard.readers.arrays.options import check_options
from dashboard.readers.arrays.sidecars import Layout, is_sidecar, read_layout
from dashboard.readers.contract import (
    HEAD_BYTES,
    Candidate,
    Choice,
    Contents,
    Format,
    NeedsAnswer,
    ReadOptions,
)

SUFFIXES = (".raw", ".bin", ".dat", ".i16")
USUAL_DTYPES = ("int16", "uint16", "int32", "float32", "float64")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def _recognises(path: Path, head: bytes) -> bool:
    if is_sidecar(path, head):
        return True
    return not _is_text(head) and (path.suffix.lower() in SUFFIXES or bool(_own_sidecars(path)))


def _is_text(head: bytes) -> bool:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "replace").encode()
        return b"\n" in head and not _CONTROL_BYTE.search(head)
    return not _CONTROL_BYTE.search(head)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _beside(path: Path, suffixes: Sequence[str]) -> list[Path]:
    return sorted(p for p in path.parent.iterdir() if p.suffix.lower() in suffixes and p.is_file())


def _named_for(sidecar: Path, recording: Path) -> bool:
    return sidecar.stem.lower() in (recording.stem.lower(), recording.name.lower())


def _own_sidecars(path: Path) -> list[Path]:
    named = [other for other in _beside(path, (".json", ".meta")) if _named_for(other, path)]
    return [other for other in named if path.suffix.lower() in SUFFIXES or _describes(other)]


def _describes(path: Path) -> bool:
    return is_sidecar(path, _head(path))


def _sidecars(path: Path) -> list[Path]:
    """Return a recording's own description, or else those that belong to no other file."""
    others = [p for p in path.parent.iterdir() if p.suffix.lower() != ".json"]
    return _own_sidecars(path) or [
        shared
        for shared in _beside(path, (".json",))
        if _describes(shared) and not any(_named_for(shared, other) for other in others)
    ]


def _gather(path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
    if not _describes(path):
        sidecars = _sidecars(path)
        # Several shared descriptions could each be meant, so the user is asked instead.
        return (path, sidecars[0]) if len(sidecars) == 1 or _own_sidecars(path) else (path,)
    for recording in [*given, *_beside(path, SUFFIXES)]:
        binary = recording.is_file() and not _is_text(_head(recording))
        if binary and path in _sidecars(recording):
            return recording, path
    partner = (
        f"{path.stem}.bin" if path.suffix.lower() == ".meta" else "its .raw, .bin or .dat file"
    )
    raise InputError(path, f"describes a recording, but {partner} is missing. Add that file.")


def _read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    path = paths[0]
    check_options(path, options)
    layout = read_layout(paths[1]) if len(paths) > 1 else Layout()
    channels, dtype_name = options.channels or layout.channels, options.dtype or layout.dtype
    dtypes = tuple(Candidate(name, name) for name in USUAL_DTYPES)
    choices = (
        Choice("channels", "How many channels are there?", (), str(channels) if channels else None),
        Choice("dtype", "What type are the samples?", dtypes, dtype_name),
    )
    if not (channels and dtype_name):
        raise NeedsAnswer(path, _first_question(choices, options, layout))
    signal = _signal(path, layout, int(channels), _dtype(path, dtype_name))
    settled = replace(options, kind="continuous", variable=None, axes="samples,channels")
    name = "SpikeGLX" if paths[-1].suffix.lower() == ".meta" else "Raw binary"
    contents = interpret(path, name, {"signal": signal, **layout.stated}, settled)
    open_to_change = [
        choice for choice in contents.choices if choice.option not in ("kind", "axes")
    ]
    facts = {
        **contents.recordings[0].facts,
        "Samples": f"{counted(channels, 'channel')} of {dtype_name}",
    }
    del facts["Variable"]
    if len(paths) > 1:
        facts["Described by"] = paths[1].name
    if skipped := channels - signal.shape[1]:
        facts["Skipped"] = f"sync and auxiliary channels: {skipped}"
    recording = replace(contents.recordings[0], facts=facts)
    return Contents(name, (recording,), (*choices, *open_to_change))


def _first_question(choices: Sequence[Choice], options: ReadOptions, layout: Layout) -> Choice:
    """Ask one thing, but name all that is missing, so that one more command is enough."""
    unknown = [choice for choice in choices if choice.chosen is None]
    if not (options.sampling_rate or layout.stated):
        unknown.append(Choice("sampling_rate", RATE_QUESTION))
    rest = listed(choice.option.replace("_", " ") for choice in unknown[1:])
    also = f"This raw binary file does not state its {rest} either." if rest else ""
    return replace(unknown[0], question=f"{unknown[0].question} {also}".strip())


def _dtype(path: Path, name: str) -> np.dtype:
    pattern = r"u?int(8|16|32|64)|float(32|64)|double|single|[<>|=]?([iu][1248]|f[48])"
    if not re.fullmatch(pattern, name):
        known = ", ".join(USUAL_DTYPES)
        raise InputError(path, f"{name} is no type of sample. Give --dtype {known} or the like.")
    return np.dtype(name)


def _signal(path: Path, layout: Layout, channels: int, dtype: np.dtype) -> np.ndarray:
    size = path.stat().st_size
    if layout.total_bytes not in (None, size):
        problem = f"has {size:,} bytes, but its description says {layout.total_bytes:,}."
        raise InputError(path, f"{problem} Copy both files again.")
    if layout.neural_channels == 0:
        problem = "holds only field potentials or sync signals. Open the .ap.bin file instead."
        raise InputError(path, problem)
    n_samples, left_over = divmod(size - layout.header_bytes, channels * dtype.itemsize)
    if left_over or n_samples < 1:
        raise InputError(
            path,
            f"the file ends within a sample of {channels:,} channels of {dtype.name}. "
            "Check --channels and --dtype, or copy it again.",
            f"byte {size:,}",
        )
    flat = np.memmap(path, dtype, "r", layout.header_bytes)
    signal = flat.reshape(-1, channels) if layout.interleaved else flat.reshape(channels, -1).T
    return signal[:, : layout.neural_channels]


RAW = Format("Raw binary", _recognises, _read, _gather)
