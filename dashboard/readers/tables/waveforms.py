"""A table read as spike waveforms, or as a continuous signal."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from dashboard.core.dataset import ELECTRODE, NO_UNIT, TIME, UNIT, Dataset
from dashboard.core.wording import listed
from dashboard.readers.arrays import axes
from dashboard.readers.arrays.companions import edge_columns
from dashboard.readers.arrays.interpret import interpret
from dashboard.readers.arrays.variables import MAX_SNIPPET_SAMPLES
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.readers.tables.labels import best_group
from dashboard.readers.tables.names import Role, role_of, words
from dashboard.readers.tables.table import Table

_WAVEFORM_STEM = re.compile(r"(spike|spk|wf|wv|wave|waveform|snippet)s?( (sample|pt|point))?")
_SAMPLE_STEM = re.compile(r"s|t|v|w|sample|pt|point|ms|uv|μv")
# Recorded spikes have a smoothness of about 1. The means of a few groups reach this by chance.
SOMEWHAT_SMOOTH = 0.22
_SNIPPET_LENGTHS = range(axes.MIN_SNIPPET_SAMPLES, MAX_SNIPPET_SAMPLES + 1)
_TIME_UNITS = {"s": "s|secs?|seconds", "ms": "ms|msec|milliseconds", "us": "us|μs|microseconds"}
_TIME_UNITS["samples"] = "samples|ticks"
_BY_CHANNEL = "spikes,channels,samples"
_IN_ROWS = ("spikes,samples", _BY_CHANNEL)
_CHANNEL_SAMPLE = re.compile(r"(?:ch|chan|channel|wire) (\d+) \D*\d+")
_UNSORTED = ("", "0", "na", "unsorted", "noise")

ARRAY_NAMES = {Role.TIME: "times", Role.UNIT: "unit", Role.ELECTRODE: "electrode"}
# Offline Sorter can export these beside the samples that they were computed from.
_FEATURE = re.compile(
    r"pc \d+|slice \d+|(peak|valley|trough)( .*)?|(nonlinear )?energy|area|sqrt .*|isi( .*)?"
)


@dataclass(frozen=True)
class SpikeColumns:
    """The samples of waveforms, and the times, units and electrodes that stand beside them."""

    samples: np.ndarray
    names: list[str]  # of the columns of `samples`
    # By role: where the values came from, and a number or text for each spike.
    beside: dict[Role, tuple[str, np.ndarray]]
    axes: str | None  # where the layout leaves no doubt
    skipped: list[str]


def looks_like_waveforms(table: Table) -> bool:
    """Waveforms have numbered samples, or none with a name, and are smooth along them."""
    found = _spike_columns(table)
    stems = {" ".join(re.findall(r"[^\d ]+", words(name))) for name in found.names} - {""}
    if len(stems) > 1 or not found.samples.size:
        return False
    stem = "".join(stems)
    possible = {"spikes,samples": [1], "samples,spikes": [0]}.get(found.axes or "", [0, 1])
    along = [axis for axis in possible if found.samples.shape[axis] in _SNIPPET_LENGTHS]
    if not along:
        return False
    if _WAVEFORM_STEM.fullmatch(stem) or (Role.TIME in found.beside and len(found.beside) > 1):
        return True
    has_text = not table.layout.numeric[table.columns.labels].all()
    if has_text and not found.beside and not _SAMPLE_STEM.fullmatch(stem):
        return False
    plain = not has_text and (not stem or _SAMPLE_STEM.fullmatch(stem))
    needed = SOMEWHAT_SMOOTH if plain else axes.CLEARLY_SMOOTH
    if 1 in along and axes.smoothness(found.samples, 1) - 2 / np.sqrt(found.samples.size) > needed:
        return True
    return 0 in along and axes.curves_run_down(found.samples)


def read_waveforms(table: Table, options: ReadOptions) -> Contents:
    found = _spike_columns(table)
    source = table.layout.source
    samples = _as_stored(found.samples)
    order = options.axes or found.axes
    n_channels = 1 if found.axes == "samples,spikes" else _count_channels(found.names)
    if n_channels > 1 and options.axes in (None, _BY_CHANNEL):
        samples, order = samples.reshape(len(samples), n_channels, -1), _BY_CHANNEL
    arrays = {"waveforms": samples}
    for role, (name, values) in found.beside.items():
        if role is Role.TIME:
            arrays["times" + _time_suffix(name)] = _times(table, found, values)
        else:
            arrays[ARRAY_NAMES[role]] = _codes(values)
    settled = replace(options, kind="waveforms", variable=None, axes=order)
    contents = interpret(source.path, source.format, arrays, settled)
    (dataset,) = contents.recordings
    facts = {label: text for label, text in dataset.facts.items() if label != "Variable"}
    if order and not options.axes:
        facts["Stored as"] = f"{order.replace(',', ' × ')} (known from the table's layout)"
    labels = {Role.TIME: "Times from", Role.UNIT: "Units from", Role.ELECTRODE: "Electrodes from"}
    facts |= {labels[role]: name for role, (name, _) in found.beside.items()}
    facts["Not samples"] = listed(found.skipped, most=5)
    dataset = replace(dataset, facts=table.facts(facts))
    in_rows = any(c.option == "axes" and c.chosen in _IN_ROWS for c in contents.choices)
    return replace(contents, recordings=(_labelled(table, found, dataset) if in_rows else dataset,))


def read_signal(table: Table, options: ReadOptions) -> Contents:
    source = table.layout.source
    arrays = {"signal": _as_stored(table.values)}
    if table.times.size:
        arrays["times"] = table.times[:, 0]
    return interpret(source.path, source.format, arrays, replace(options, variable=None))


def _count_channels(names: list[str]) -> int:
    """A tetrode's columns are named ch1_s1, ch1_s2, … and then ch2_s1."""
    channels = [match and match[1] for match in map(_CHANNEL_SAMPLE.fullmatch, map(words, names))]
    runs = [len(list(run)) for _, run in groupby(channels)]
    in_blocks = all(channels) and len(set(runs)) == 1 and len(runs) == len(set(channels))
    return len(runs) if in_blocks else 1


def _as_stored(samples: np.ndarray) -> np.ndarray:
    return samples.astype(np.float32) if samples.dtype == np.float16 else samples


def _time_suffix(name: str) -> str:
    last = words(name).rpartition(" ")[2]
    return next((f"_{unit}" for unit, text in _TIME_UNITS.items() if re.fullmatch(text, last)), "")


def _times(table: Table, found: SpikeColumns, values: np.ndarray) -> np.ndarray:
    times = np.asarray(values, np.float64)
    if np.isnan(times).any() and found.axes == "spikes,samples":
        line = table.lines[np.isnan(times).argmax()]
        raise table.layout.source.error("this spike has no time. Give one or remove the row.", line)
    return times


def _codes(values: np.ndarray) -> np.ndarray:
    """Keep numbers, and number names such as a, b or sig001 from 1."""
    index, names = pd.factorize(pd.Series(values).astype("str").fillna(""), sort=True)
    unsorted = names.str.lower().isin(_UNSORTED)
    numbers = pd.to_numeric(names.where(~unsorted, str(NO_UNIT)), errors="coerce").to_numpy(float)
    if not (np.isfinite(numbers) & (numbers == np.rint(numbers))).all():
        numbers = np.where(unsorted, NO_UNIT, np.cumsum(~unsorted))
    return numbers[index]


def _labelled(table: Table, found: SpikeColumns, dataset: Dataset) -> Dataset:
    """Add the ids and the other labels, and the names of units or electrodes that were numbered."""
    if len(dataset) != len(table.labels):
        return dataset
    is_text = dict(zip(table.labels, ~table.layout.numeric[table.columns.labels], strict=True))
    numbered = [name for name, _ in found.beside.values() if not is_text.get(name)]
    renamed = {name: f"{name} (as stored)" for name in (TIME, UNIT, ELECTRODE)}
    labels = table.annotations(*numbered).rename(columns=renamed)
    return replace(
        dataset,
        annotations=dataset.annotations.join(labels),
        ids=table.ids(),
        group=dataset.group or best_group(labels),
    )


def _spike_columns(table: Table) -> SpikeColumns:
    if turned := _spikes_in_columns(table):
        return turned
    names = table.value_names
    is_sample = np.array([not _FEATURE.fullmatch(words(name)) for name in names])
    skipped = [name for name, keep in zip(names, is_sample, strict=True) if not keep]
    beside = {
        role: (name, table.labels[name].to_numpy())
        for role in (Role.UNIT, Role.ELECTRODE)
        if (name := table.named(role))
    }
    if table.times.size:
        beside[Role.TIME] = table.layout.name(table.columns.times[0]), table.times[:, 0]
        skipped += [table.layout.name(column) for column in table.columns.times[1:]]
    if not any(name and not name.isdigit() for name in names) and not beside:
        edges = edge_columns(table.values)
        for role, index in ((r, edges[name]) for r, name in ARRAY_NAMES.items() if name in edges):
            place = f"column {table.columns.values[index] + 1} (by its values)"
            beside[role] = place, table.values[:, index]
            is_sample[index] = False
    kept = table.with_values(is_sample)
    found = SpikeColumns(kept.values, kept.value_names, beside, None, skipped)
    if Role.TIME in beside and _is_time_axis(beside[Role.TIME][1], found):
        return replace(found, beside={}, axes="samples,spikes", skipped=[beside[Role.TIME][0]])
    return replace(found, axes="spikes,samples") if beside else found


def _spikes_in_columns(table: Table) -> SpikeColumns | None:
    """Here the first column names the rows: time, unit, and then each sample."""
    if table.labels.empty or len(table.lines) > MAX_SNIPPET_SAMPLES:
        return None
    row_names = table.labels.iloc[:, 0]
    roles = pd.Series([role_of(name) for name in row_names], dtype=object)
    special = roles.isin(ARRAY_NAMES).to_numpy()
    if not special.any() or roles[special].duplicated().any():
        return None
    beside = {roles[row]: (row_names[row], table.values[row]) for row in np.flatnonzero(special)}
    corner = table.layout.names[table.columns.labels[0]]
    if role_of(corner) is Role.TIME:
        beside[Role.TIME] = corner, pd.to_numeric(table.value_names, errors="coerce")
    names = row_names[~special].tolist()
    return SpikeColumns(table.values[~special], names, beside, "samples,spikes", skipped=[])


def _is_time_axis(times: np.ndarray, found: SpikeColumns) -> bool:
    """Do even steps time the samples of spikes that run down the columns?"""
    if len(times) not in _SNIPPET_LENGTHS or len(found.beside) > 1:
        return False
    steps = np.diff(times.astype(np.float64))
    even = np.allclose(steps, steps.mean(), rtol=0.35, atol=0)
    return bool(even) and axes.smoothness(found.samples, 0) > axes.smoothness(found.samples, 1)
