"""Joins the spikes that can share a matrix and a clock into recordings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.wording import listed, plural
from dashboard.errors import InputError
from dashboard.readers.contract import Choice, Contents, ReadOptions
from dashboard.readers.snippets.spikes import Spikes, load_waveforms
from dashboard.spikes.dataset import waveform_dataset

MAX_LISTED = 4  # values in one name or fact


def assemble(
    path: Path, format_name: str, parts: Iterable[Spikes], options: ReadOptions
) -> Contents:
    """Return one recording for each run of the clock and each kind of snippet."""
    rate_hz = given_rate(path, options)
    groups: dict[tuple[int, tuple], list[Spikes]] = defaultdict(list)
    for part in parts:
        for resets, run in _clock_runs(part):
            groups[resets, _kind(run)].append(run)
    if not groups:
        raise no_spikes(path, f"this {format_name} recording holds no spike waveforms")
    runs = sorted({resets for resets, _ in groups})
    sources = {group[0].source for group in groups.values()}
    n_kinds = len({kind for _, kind in groups})
    recordings = []
    for (resets, _), group in sorted(groups.items(), key=lambda item: item[0][0]):
        names, facts = [], _facts(group)
        if len(sources) > 1:
            names.append(group[0].source)
        if len(runs) > 1:
            names.append(f"Part {runs.index(resets) + 1}")
        if runs[-1]:
            facts["Clock resets"] = f"{runs[-1]:,}; each starts a new recording"
        if n_kinds > len(sources):
            names.append(_describe(group))
            facts["Electrodes"] = "Those whose snippets differ are separate recordings"
        if rate_hz:
            facts["Sampling rate"] = "As given"
        recordings.append(_dataset(path, group, ", ".join(names), facts, rate_hz))
    rate_is_open = any(group[0].rate_hz is None for group in groups.values())
    choice = Choice(
        "sampling_rate",
        "At what rate, in Hz, were the waveforms sampled?",
        chosen=f"{rate_hz:.10g}" if rate_hz else None,
    )
    return Contents(format_name, tuple(recordings), (choice,) if rate_is_open or rate_hz else ())


def no_spikes(path: Path, what_it_is: str) -> InputError:
    return InputError(path, f"{what_it_is}. Open a file in which spike waveforms were saved.")


def given_rate(path: Path, options: ReadOptions) -> float | None:
    rate_hz = options.sampling_rate
    if rate_hz is not None and not 1 <= rate_hz <= 1e9:
        raise InputError(path, f"{rate_hz:g} is no sampling rate. Give it in Hz, such as 30000.")
    return rate_hz


def _clock_runs(part: Spikes) -> Iterator[tuple[int, Spikes]]:
    resets = part.column("resets")
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(resets)) + 1, len(part)]):
        if stop > start:
            yield int(resets[start]), part.take(slice(start, stop))


def _kind(part: Spikes) -> tuple:
    return part.source, part.shape, part.rate_hz, part.gain_uv is None, part.times_s is None


def _column(group: Sequence[Spikes], name: str) -> np.ndarray:
    return np.concatenate([part.column(name) for part in group])


def _dataset(
    path: Path, group: Sequence[Spikes], name: str, facts: dict[str, str], rate_hz: float | None
) -> Dataset:
    first = group[0]
    times_s = None if first.times_s is None else _column(group, "times_s")
    if times_s is not None and not np.isfinite(times_s).all():
        place = f"spike {np.isfinite(times_s).argmin() + 1:,}"
        raise InputError(path, "its time is not a number. Export the file again.", place)
    dataset = waveform_dataset(
        load_waveforms(path, group).transpose(0, 2, 1),
        times_s=times_s,
        electrode=_column(group, "electrode"),
        unit=_column(group, "unit"),
        sampling_rate_hz=rate_hz or first.rate_hz,
        microvolts=first.gain_uv is not None,
        name=name,
        facts=facts,
    )
    if first.interleaved and len(group) > 1:
        in_file_order = dataset.take(np.concatenate([part.rows for part in group]).argsort())
        return replace(in_file_order, ids=dataset.ids)
    return dataset


def _describe(group: Sequence[Spikes]) -> str:
    electrodes = np.unique(_column(group, "electrode"))
    channels, samples = group[0].shape
    shape = f"{channels} × {samples}" if channels > 1 else samples
    label = plural(len(electrodes), "Electrode")
    return f"{label} {listed(electrodes, MAX_LISTED)} ({shape} samples)"


def _facts(group: Sequence[Spikes]) -> dict[str, str]:
    texts = defaultdict(list)
    for part in group:
        for label, text in part.facts.items():
            texts[label].append(text)
    facts = {label: listed(dict.fromkeys(texts[label]), MAX_LISTED) for label in texts}
    return {"Gain": _gain(group)} | facts


def _gain(group: Sequence[Spikes]) -> str:
    sizes = [np.abs(part.gain_uv) for part in group if part.gain_uv is not None]
    if not sizes:
        return "Not stated; values are as stored"
    ends = min(size.min() for size in sizes), max(size.max() for size in sizes)
    return " to ".join(dict.fromkeys(f"{end:.4g}" for end in ends)) + " µV per stored unit"
