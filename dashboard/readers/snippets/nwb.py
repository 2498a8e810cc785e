"""The two places where NWB keeps snippets: SpikeEventSeries, and a units table's waveforms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

import h5py
import numpy as np

from dashboard.errors import InputError
from dashboard.readers.arrays.hdf5_tree import attribute_text, decoded
from dashboard.readers.limits import MAX_NESTING, require_size
from dashboard.readers.snippets.recordings import StoredSpikes, known_gain
from dashboard.readers.snippets.records import no_spikes, positive_number, start_text

MAX_COMPRESSION = 2_000  # deflate reaches about 1,000 on a run of zeros

ELECTRODE_IDS = "/general/extracellular_ephys/electrodes/id"
MICROVOLTS = {"volts": 1e6, "v": 1e6, "millivolts": 1e3, "mv": 1e3, "microvolts": 1.0, "uv": 1.0}
# "volts" is the schema's default, so it also labels values that were never converted.
MAX_SPIKE_UV = 1e6
SAME_TIME_S = 1e-6


@dataclass(frozen=True)
class NwbGroup:
    """Access to a group that never leaves the file, and that checks sizes before reading."""

    path: Path
    group: h5py.Group

    @property
    def name(self) -> str:
        return str(decoded(np.asarray(self.group.name)))  # h5py gives bytes if it is not UTF-8

    def error(self, problem: str) -> InputError:
        return InputError(self.path, f"{problem}. Export the file again.", self.name)

    def dataset(self, name: str) -> h5py.Dataset | None:
        """Look up a dataset one link at a time, since h5py would follow links to other files."""
        problem = f"{name} links out of the file or to itself. Export one file that holds it all."
        node, steps, hops = self.group, list(PurePosixPath(name).parts), 0
        while steps:
            step = steps.pop(0)
            if step == "/":
                node = node.file
                continue
            link = node.get(step, getlink=True) if isinstance(node, h5py.Group) else None
            if link is None:
                return None
            if isinstance(link, h5py.HardLink):
                node = node[step]
            elif isinstance(link, h5py.SoftLink) and (hops := hops + 1) <= MAX_NESTING:
                steps[:0] = PurePosixPath(link.path).parts
            else:
                raise InputError(self.path, problem, self.name)
        if not isinstance(node, h5py.Dataset):
            return None
        if node.external or node.is_virtual:
            raise InputError(self.path, problem, self.name)
        return node

    def holds(self, name: str) -> bool:
        """Is this dataset there and not empty? Linked data is judged when it is read."""
        link = self.group.get(name, getlink=True)
        return bool(self.group[name].size if isinstance(link, h5py.HardLink) else link)

    def numbers(self, name: str, float_type: type = np.float64) -> np.ndarray | None:
        """Read whole numbers as they are stored, and others as `float_type`."""
        dataset = self.dataset(name)
        if dataset is None:
            return None
        if dataset.dtype.kind not in "iuf" or not dataset.shape:
            raise self.error(f"{name} is no array of numbers")
        require_size(self.path, name, dataset.nbytes)
        stored_bytes = min(dataset.id.get_storage_size(), self.path.stat().st_size)
        if dataset.nbytes > MAX_COMPRESSION * stored_bytes:
            raise self.error(f"{name} promises {dataset.size:,} values that were never written")
        return (dataset.astype(float_type) if dataset.dtype.kind == "f" else dataset)[()]

    def ragged_bounds(self, name: str, n_values: int) -> np.ndarray | None:
        """Return where each row of a ragged column starts, then where the last one ends."""
        ends = self.numbers(f"{name}_index")
        if ends is None:
            return None
        if ends.dtype.kind == "f":
            raise self.error(f"{name}_index holds no whole numbers")
        bounds = np.concatenate([[0], ends.ravel().astype(np.int64)])
        if (np.diff(bounds) < 0).any() or bounds[-1] != n_values:
            raise self.error(f"{name}_index does not fit {name}")
        return bounds

    def ragged(self, name: str, n_rows: int) -> list[np.ndarray]:
        values = self.numbers(name)
        if values is None:
            return [np.empty(0)] * n_rows
        bounds = self.ragged_bounds(name, len(values))
        bounds = np.arange(len(values) + 1) if bounds is None else bounds
        if values.ndim != 1 or len(bounds) != n_rows + 1:
            raise self.error(f"{name} does not have the table's {n_rows:,} rows")
        return np.split(values, bounds[1:-1])[:n_rows]


@dataclass(frozen=True)
class NwbUnit:
    number: int
    electrode: int | None
    times_s: np.ndarray


def groups_by_type(path: Path, file: h5py.File) -> dict[str, list[NwbGroup]]:
    groups = defaultdict(list)

    def note(name: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Group):
            groups[attribute_text(node, "neurodata_type")].append(NwbGroup(path, node))

    file.visititems(note)  # follows hard links only
    return groups


def holds_spikes(path: Path) -> bool:
    """Is this an NWB file with snippets, or with a sort and no signal to cut them from?"""
    with h5py.File(path, "r") as file:
        if "nwb_version" not in file.attrs:
            return False
        groups = groups_by_type(path, file)
        filled = [node for node in groups["SpikeEventSeries"] if node.holds("data")]
        filled += [node for node in groups["Units"] if node.holds("waveforms")]
        return bool(filled or (groups["Units"] and not groups["ElectricalSeries"]))


def read_spikes(path: Path) -> list[StoredSpikes]:
    with h5py.File(path, "r") as file:
        groups = groups_by_type(path, file)
        series = [node for node in groups["SpikeEventSeries"] if node.holds("data")]
        tables = [node for node in groups["Units"] if node.holds("waveforms")]
        if not series and not tables:
            raise no_spikes(
                path, "this NWB file holds sorted units, but no waveform for each spike"
            )
        units = _units(groups["Units"][0]) if len(groups["Units"]) == 1 else []
        parts = [_series(node, number, units) for number, node in enumerate(series, 1)]
        return parts + [part for table in tables for part in _table(table)]


def read_start(path: Path) -> str:
    with h5py.File(path, "r") as file, suppress(ValueError, InputError):
        stored = NwbGroup(path, file).dataset("session_start_time")
        if stored is not None and stored.size == 1:
            return start_text(datetime.fromisoformat(str(decoded(np.asarray(stored[()])).item())))
    return ""


def _electrode(node: NwbGroup, rows: np.ndarray | None, ids: np.ndarray | None) -> int | None:
    """Name a set of channels by the id of its first one in the file's table of electrodes."""
    if rows is None or ids is None or not rows.size:
        return None
    if not 0 <= rows.min() < len(ids):
        raise node.error("electrodes points outside the table of electrodes")
    return int(ids[int(rows.min())])


def _units(table: NwbGroup) -> list[NwbUnit]:
    ids = table.numbers("id")
    if ids is None:
        raise table.error("the table has no id column")
    # Unit 0 means "in no unit" here, while NWB's ids usually start from it.
    keep_ids = (ids > 0).all() and len(np.unique(ids)) == len(ids)
    numbers = ids if keep_ids else np.arange(1, len(ids) + 1)
    times = table.ragged("spike_times", len(ids))
    channels = table.ragged("electrodes", len(ids))
    electrode_ids = table.numbers(ELECTRODE_IDS)
    return [
        NwbUnit(int(number), _electrode(table, rows, electrode_ids), times_s)
        for number, rows, times_s in zip(numbers, channels, times, strict=True)
    ]


def _waveforms(node: NwbGroup, name: str) -> StoredSpikes:
    """Return the stored values, with their gain and offset in microvolts."""
    values, dataset = node.numbers(name, np.float32), node.dataset(name)
    if values is None or dataset is None or not values.size:
        raise node.error(f"{name} is missing or empty")
    peak = max(abs(float(reduce(values, axis=None))) for reduce in (np.fmin.reduce, np.fmax.reduce))
    if not np.isfinite(peak):
        raise node.error(f"{name} holds infinite values, or no numbers at all")
    unit_uv = MICROVOLTS.get(attribute_text(dataset, "unit", "volts").lower(), 0.0)
    gain_uv = np.array(unit_uv * float(dataset.attrs.get("conversion", 1.0)))
    if (by_channel := node.numbers("channel_conversion")) is not None:
        if by_channel.shape != (values.shape[1] if values.ndim == 3 else 1,):
            raise node.error("channel_conversion does not have one value for each channel")
        gain_uv = gain_uv * by_channel
    offset_uv = unit_uv * float(dataset.attrs.get("offset", 0.0))
    plausible = peak * float(np.abs(gain_uv).max()) < MAX_SPIKE_UV and abs(offset_uv) < 1e12
    known = known_gain(gain_uv) if plausible else None
    return StoredSpikes(values, np.arange(len(values)), gain_uv=known, offset_uv=offset_uv)


def _series(node: NwbGroup, number: int, units: Sequence[NwbUnit]) -> StoredSpikes:
    spikes = _waveforms(node, "data")
    times_s = node.numbers("timestamps")
    if spikes.stored.ndim not in (2, 3):
        raise node.error(f"data of shape {spikes.stored.shape} holds no waveforms")
    if times_s is not None and times_s.shape != (len(spikes),):
        raise node.error(f"there are {times_s.size:,} timestamps for {len(spikes):,} waveforms")
    electrode = _electrode(node, node.numbers("electrodes"), node.numbers(ELECTRODE_IDS))
    own = [unit for unit in units if electrode is None or unit.electrode in (None, electrode)]
    return replace(
        spikes,
        times_s=times_s,
        electrode=number if electrode is None else electrode,
        unit=0 if times_s is None else _sort_by_time(times_s, own),
        source=node.name.rpartition("/")[0],
        facts={"Series": node.name},
    )


def _sort_by_time(times_s: np.ndarray, units: Sequence[NwbUnit]) -> np.ndarray:
    """Give each spike the unit that fired at its time."""
    labels = np.zeros(len(times_s), np.int64)
    order = times_s.argsort()
    in_order = times_s[order]
    for unit in units:
        nearest = in_order.searchsorted(unit.times_s - SAME_TIME_S).clip(max=len(order) - 1)
        same = np.isclose(in_order[nearest], unit.times_s, rtol=0, atol=SAME_TIME_S)
        # Another electrode's unit meets a few of these times by chance.
        meanwhile = (in_order[0] <= unit.times_s) & (unit.times_s <= in_order[-1])
        if 2 * same.sum() > meanwhile.sum():
            labels[order[nearest[same]]] = unit.number
    return labels


def _table(table: NwbGroup) -> Iterator[StoredSpikes]:
    spikes = _waveforms(table, "waveforms")
    values = spikes.stored
    rate_hz = positive_number(attribute_text(table.dataset("waveforms"), "sampling_rate"))
    units = _units(table)
    by_spike = table.ragged_bounds("waveforms", len(values))
    if by_spike is None or values.ndim > 2:
        raise table.error("waveforms is not an indexed column of single waveforms")
    by_unit = table.ragged_bounds("waveforms_index", len(by_spike) - 1)
    if by_unit is None and values.ndim == 2:  # indexed once: a unit's rows are its spikes
        by_unit, by_spike = by_spike, np.arange(len(values) + 1)
    if by_unit is None or len(by_unit) != len(units) + 1:
        raise table.error(f"waveforms does not have the table's {len(units):,} rows")
    for unit, first, last in zip(units, by_unit, by_unit[1:], strict=False):
        bounds = by_spike[first : last + 1]
        if bounds[0] == bounds[-1]:
            continue
        if np.ptp(np.diff(bounds)):
            raise table.error(f"the spikes of unit {unit.number} differ in shape")
        n_spikes = len(bounds) - 1
        facts = {"Table": table.name}
        timed = len(unit.times_s) == n_spikes
        if not timed:
            facts["Times"] = "Left out, since spike times and waveforms differ in number"
        yield replace(
            spikes,
            stored=values[bounds[0] : bounds[-1]].reshape(n_spikes, -1, *values.shape[1:]),
            rows=np.arange(n_spikes),
            times_s=unit.times_s if timed else None,
            electrode=1 if unit.electrode is None else unit.electrode,
            unit=unit.number,
            rate_hz=rate_hz,
            source=table.name,
            facts=facts,
        )
