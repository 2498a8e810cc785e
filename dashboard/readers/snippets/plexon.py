"""Plexon PLX: channel headers, then spike, event and continuous blocks of varying size."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.errors import InputError
from dashboard.readers.contract import Contents, Format, ReadOptions, head_of
from dashboard.readers.snippets.recordings import (
    StoredEvents,
    StoredSpikes,
    assemble,
    in_runs,
    known_gain,
    resets_before,
)
from dashboard.readers.snippets.records import damaged, layout, map_records, start_at
from dashboard.spikes.events import event_table

HEADER = layout(
    7504,
    version=("<i4", 4),
    clock_hz=("<i4", 136),
    n_spike_channels=("<u4", 140),
    n_other_channels=(("<u4", (2,)), 144),
    date=(("<i4", (6,)), 160),
    rate_hz=("<i4", 188),
    trodalness=("u1", 200),
    data_trodalness=("u1", 201),
    bits=("u1", 202),
    full_scale_mv=("<u2", 204),
    preamp_gain=("<u2", 208),
    waveform_counts=(("<i4", (650,)), 2856),
)
SPIKE_CHANNEL = layout(1020, channel=("<u4", 64), gain=("<i4", 80))
OTHER_CHANNEL = layout(296, name=("S32", 0), channel=("<i4", 32))  # of events, then of signals
STROBED = 257  # the event channel whose blocks have a word in the place of the unit
BLOCK = layout(
    16,
    high_ticks=("u1", 2),
    ticks=("<u4", 4),
    channel=("<u2", 8),
    unit=("<i2", 10),
    shape=("<u4", 12),  # the number of waveforms, then the samples in each
)
BLOCK_WORDS = BLOCK.itemsize // 2
MAX_SHAPES = 256


def recognises(path: Path, head: bytes) -> bool:
    return _is_plx(head) or head[10:16] == b"PLEXON" or path.suffix.lower() == ".pl2"


def _is_plx(head: bytes) -> bool:
    return head.startswith(b"PLEX") and not any(head[6:8])  # the version is a small number


def read(paths: Sequence[Path], options: ReadOptions) -> Contents:
    path = paths[0]
    if not _is_plx(head_of(path)):
        raise InputError(
            path,
            "this is a Plexon PL2 file, which only Plexon's own library reads. "
            "Convert it to PLX with Plexon's PlexUtil or Offline Sorter, and open that.",
        )
    header = map_records(path, HEADER, 0, 1)[0]
    if header["clock_hz"] <= 0:
        raise damaged(path, "the clock's rate is not positive", 136)
    name, started = f"Plexon PLX {header['version']}", start_at(*header["date"])
    spikes, events = _contents(path, header)
    return assemble(path, name, spikes, options, started, events)


def _contents(path: Path, header: np.void) -> tuple[list[StoredSpikes], StoredEvents]:
    channels = map_records(path, SPIKE_CHANNEL, HEADER.itemsize, int(header["n_spike_channels"]))
    others_start = HEADER.itemsize + channels.nbytes
    others = map_records(path, OTHER_CHANNEL, others_start, int(header["n_other_channels"].sum()))
    words, starts, event_starts, n_other = _walk(path, others_start + others.nbytes)
    blocks = _blocks_at(words, starts)
    _require_all(path, header, blocks)
    if not len(blocks):
        return [], StoredEvents()
    times_s = _times_s(header, blocks)
    resets = resets_before(path, times_s, blocks["channel"], blocks["unit"])
    gain_uv = _gains_uv(header, channels)[blocks["channel"], np.newaxis]
    shapes = np.unique(blocks["shape"]).tolist()
    if len(shapes) > MAX_SHAPES:
        raise damaged(path, f"the waveforms have {len(shapes):,} different lengths")
    parts = []
    for shape in shapes:
        chosen = blocks["shape"] == shape
        samples, wires = divmod(shape, 1 << 16)
        windows = sliding_window_view(words.view("<i2"), wires * samples)
        spikes = StoredSpikes(
            stored=windows.reshape(-1, wires, samples),
            rows=starts[chosen] + BLOCK_WORDS,
            times_s=times_s[chosen],
            electrode=blocks["channel"][chosen],
            unit=np.maximum(blocks["unit"][chosen], 0),  # invalidated waveforms are negative
            rate_hz=float(header["rate_hz"]) if header["rate_hz"] > 0 else None,
            gain_uv=known_gain(gain_uv[chosen]),
            resets=resets[chosen],
            facts={"Skipped": f"{n_other:,} blocks without spike waveforms"} if n_other else {},
        )
        n_wires = int(header["trodalness"]) if header["version"] >= 103 and wires == 1 else 1
        parts += _join_wires(spikes, n_wires, int(header["data_trodalness"]))
    events = _events(header, others, _blocks_at(words, event_starts))
    return parts, StoredEvents(
        [in_runs(events, starts.searchsorted(event_starts), times_s, resets)]
    )


def _times_s(header: np.void, blocks: np.ndarray) -> np.ndarray:
    return (blocks["high_ticks"] * 2.0**32 + blocks["ticks"]) / float(header["clock_hz"])


def _events(header: np.void, channels: np.ndarray, blocks: np.ndarray) -> pd.DataFrame:
    names = {
        int(one["channel"]): one["name"].partition(b"\0")[0].decode("latin-1")
        for one in channels[: header["n_other_channels"][0]]
    }
    types = [
        f"{names.get(channel) or 'Strobed'} {word}"
        if channel == STROBED
        else names.get(channel) or f"Event {channel}"
        for channel, word in zip(
            blocks["channel"].tolist(), blocks["unit"].astype("<u2").tolist(), strict=True
        )
    ]
    return event_table(_times_s(header, blocks), np.array(types, object))


def _walk(path: Path, data_start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Return the data as words, where its spikes and events start, and how many blocks remain."""
    from dashboard.readers.snippets.plexon_kernels import EVENT_TYPE, walk_blocks

    data = map_records(path, np.dtype("u1"), data_start)
    words = data[: len(data) // 2 * 2].view("<u2")
    n_noted, n_other, end = walk_blocks(words, np.empty(0, np.int64))
    if 2 * end < len(data):
        problem = f"block {n_noted + n_other + 1:,} is cut short or of no known type"
        raise damaged(path, problem, data_start + 2 * end)
    starts = np.empty(n_noted, np.int64)
    walk_blocks(words, starts)
    is_event = words[starts] == EVENT_TYPE
    return words, starts[~is_event], starts[is_event], n_other


def _blocks_at(words: np.ndarray, starts: np.ndarray) -> np.ndarray:
    if not len(starts):
        return np.empty(0, BLOCK)
    return sliding_window_view(words, BLOCK_WORDS)[starts].view(BLOCK)[:, 0]


def _require_all(path: Path, header: np.void, blocks: np.ndarray) -> None:
    """Only the header's counts reveal a file that was cut between two blocks."""
    found, promised = (blocks["shape"] & 0xFFFF).sum(), header["waveform_counts"].sum()
    if found < promised:
        problem = f"the file ends after {found:,} of the {promised:,} waveforms in its header"
        raise damaged(path, problem, path.stat().st_size)


def _gains_uv(header: np.void, channels: np.ndarray) -> np.ndarray:
    """Return microvolts per step by channel number, 0 where the headers do not tell."""
    full_scale_mv, bits, preamp_gain = 3000, 12, 1000  # fixed until later versions stored them
    if header["version"] >= 103:
        full_scale_mv, bits = int(header["full_scale_mv"]), int(header["bits"])
    if header["version"] >= 105:
        preamp_gain = int(header["preamp_gain"])
    gains = np.zeros(1 << 16)
    stated = channels[(channels["gain"] > 0) & (channels["channel"] < len(gains))]
    if preamp_gain and bits:
        step_uv = 1000 * full_scale_mv / 2 ** (bits - 1) / preamp_gain
        gains[stated["channel"]] = step_uv / stated["gain"]
    return gains


def _join_wires(spikes: StoredSpikes, n_wires: int, in_block: int) -> list[StoredSpikes]:
    """Join the blocks of `n_wires` channels, or else cut each block into `in_block` wires.

    A PLX stores stereotrodes and tetrodes a wire to a block, or end to end in one.
    """
    if n_wires < 2:
        return [spikes]
    trode = (spikes.column("electrode").astype(np.int64) - 1) // n_wires + 1
    matched = [_simultaneous(spikes, np.flatnonzero(trode == one)) for one in np.unique(trode)]
    n_joined = sum(blocks.size for blocks in matched)
    # Independent electrodes, too, now and then fire on the same tick.
    if 2 * n_joined > len(spikes) and any(blocks.shape[1] > 1 for blocks in matched):
        text = f"Joined from each {n_wires} consecutive channels"
        if n_joined < len(spikes):
            text += f"; {len(spikes) - n_joined:,} waveforms without partners are left out"
        spikes = replace(spikes, electrode=trode, facts=spikes.facts | {"Wires": text})
        joined = []
        for width in sorted({blocks.shape[1] for blocks in matched}):
            blocks = np.concatenate([some for some in matched if some.shape[1] == width])
            blocks = blocks[blocks.min(axis=1).argsort()]
            gain_uv = None if spikes.gain_uv is None else spikes.gain_uv[blocks, 0]
            first_wires = spikes.take(blocks[:, 0])
            joined.append(replace(first_wires, rows=spikes.rows[blocks], gain_uv=gain_uv))
        return joined
    samples = spikes.shape[1]
    if in_block > 1 and samples % in_block == 0:
        return [replace(spikes, stored=spikes.stored.reshape(-1, in_block, samples // in_block))]
    return [replace(spikes, facts=spikes.facts | {"Wires": "Kept apart; they share no times"})]


def _simultaneous(spikes: StoredSpikes, blocks: np.ndarray) -> np.ndarray:
    """Return one trode's blocks as (spikes, wires), for the times that all its wires have."""
    channel, times_s = spikes.column("electrode")[blocks], spikes.column("times_s")
    wires = [blocks[channel == one] for one in np.unique(channel)]
    if all(np.array_equal(times_s[wire], times_s[wires[0]]) for wire in wires):
        return np.column_stack(wires)
    shared = reduce(np.intersect1d, (times_s[wire] for wire in wires))
    return np.column_stack(
        [wire[np.intersect1d(times_s[wire], shared, return_indices=True)[1]] for wire in wires]
    )


FORMAT = Format(recognises, read)
