"""The original Open Ephys format: a .spikes file for each electrode."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dashboard.errors import InputError
from dashboard.readers.contract import Contents, Format, ReadOptions
from dashboard.readers.snippets.recordings import (
    StoredSpikes,
    assemble,
    known_gain,
    no_spikes,
    resets_before,
)
from dashboard.readers.snippets.records import damaged, layout, map_records, positive_number

HEADER_BYTES = 1024
SHAPE = (("<u2", (2,)), 19)  # channels and samples
WAVEFORM_START = 42
ZERO = 32_768  # samples are unsigned


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"header.format = 'Open Ephys Data Format'")


def read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    path = paths[0]
    text = map_records(path, np.dtype(f"S{HEADER_BYTES}"), 0, 1)[0].decode("latin-1")
    header = dict(re.findall(r"header\.(\w+) = '?([^;']*)", text))
    if "electrode" not in header:
        raise no_spikes(path, "this Open Ephys file holds a continuous signal or events")
    if (positive_number(header.get("version", "")) or 0) < 0.4:
        problem = "Open Ephys files before version 0.4 are not read. Export the spikes as MAT."
        raise InputError(path, problem)
    return assemble(path, "Open Ephys spikes", _spikes(path, header), options)


def _spikes(path: Path, header: dict[str, str]) -> Iterator[StoredSpikes]:
    if path.stat().st_size == HEADER_BYTES:
        return
    records = _records(path)
    rate_hz = positive_number(header.get("sampleRate", "")) or float(records["rate_hz"][0])
    if not rate_hz:
        raise damaged(path, "the header has no usable sampleRate")
    times_s = records["sample_number"] / rate_hz
    steps_per_mv = records["steps_per_mv"]
    stated = np.isfinite(steps_per_mv).all() and (steps_per_mv > 1e-6).all()
    yield StoredSpikes(
        stored=records["waveform"],
        rows=np.arange(len(records)),
        times_s=times_s,
        electrode=int(records["electrode"][0]) + 1,
        unit=records["unit"],
        rate_hz=rate_hz,
        gain_uv=known_gain(1000 / steps_per_mv) if stated else None,
        zero=ZERO,
        resets=resets_before(path, times_s, records["unit"]),
        facts={"Name": header["electrode"]},
    )


def _records(path: Path) -> np.ndarray:
    # Older headers leave out the snippet's length, but every record has it.
    first = map_records(path, layout(WAVEFORM_START, shape=SHAPE), HEADER_BYTES, 1)[0]
    channels, samples = first["shape"].tolist()
    if not 0 < channels * samples < 1 << 20:
        raise damaged(path, f"a spike cannot have {channels} × {samples} samples", HEADER_BYTES)
    gains_start = WAVEFORM_START + 2 * channels * samples
    record = layout(
        gains_start + 6 * channels + 2,  # gains and thresholds, then the recording's number
        sample_number=("<i8", 1),
        shape=SHAPE,
        unit=("<u2", 23),
        electrode=("<u2", 25),
        rate_hz=("<u2", 40),
        waveform=(("<u2", (channels, samples)), WAVEFORM_START),
        steps_per_mv=(("<f4", (channels,)), gains_start),
    )
    records = map_records(path, record, HEADER_BYTES)
    differs = (records["shape"] != first["shape"]).any(axis=1)
    if differs.any():
        byte = HEADER_BYTES + int(differs.argmax()) * record.itemsize
        raise damaged(path, "this spike differs in shape from the first", byte)
    return records


FORMAT = Format(recognises, read)
