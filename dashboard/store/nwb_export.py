"""An NWB file of the units: their times, electrodes, mean waveforms and quality."""

import uuid
from datetime import UTC, datetime
from typing import IO, Any

import h5py
import numpy as np
import pandas as pd

from dashboard.core.dataset import ELECTRODE, TIME, UNIT, Dataset, Snippets
from dashboard.errors import EigenlensError
from dashboard.spikes.quality.metrics import EXPLANATIONS
from dashboard.spikes.summaries import mean_waveform

NWB_VERSION = "2.7.0"
VOLTS_PER_MICROVOLT = 1e-6
_GROUPS = ("acquisition", "analysis", "general", "processing")
_STIMULUS_GROUPS = ("stimulus/presentation", "stimulus/templates")
_RENAMED = {"name": "label"}  # pynwb keeps `name` for the table's own
_DESCRIPTIONS = EXPLANATIONS | {
    ELECTRODE: "The electrode's number in the recording.",
    UNIT: "The unit's number on its electrode.",
    "name": "The name given to the unit.",
    "grade": "The grade given to the unit.",
    "note": "A note on the unit.",
}
_TEXT = h5py.string_dtype()


def write_nwb(
    dataset: Dataset, spikes: pd.DataFrame, units: pd.DataFrame, clock_hz: float, file: IO[bytes]
) -> None:
    """`spikes` has a row for each of the dataset's, and `units` one for each unit."""
    assert dataset.snippets
    if spikes[TIME].isna().all():
        raise EigenlensError(
            "An NWB units table is made of spike times, and this file gives none. "
            "Export the units as CSV or MAT."
        )
    found = spikes.groupby([ELECTRODE, UNIT]).indices
    members = [
        found.get(key, np.arange(0)) for key in zip(units[ELECTRODE], units[UNIT], strict=True)
    ]
    electrodes, channels = (
        np.union1d(spikes[ELECTRODE], units[ELECTRODE]),
        dataset.snippets.channels,
    )
    with h5py.File(file, "w") as root:
        _write_header(root, dataset.started)
        wires = _write_electrodes(root, electrodes, channels)
        names = [
            *(_RENAMED.get(key, key) for key in units),
            "spike_times",
            "electrodes",
            "waveform_mean",
        ]
        table = _table(
            root,
            "units",
            len(units),
            names,
            "Sorted units. Times are on the recording's own clock.",
            "Units",
        )
        for key, values in units.items():
            _column(table, _RENAMED.get(key, key), values.to_numpy(), _DESCRIPTIONS[key])
        trains = [np.sort(spikes[TIME].iloc[rows].dropna()) for rows in members]
        times = _ragged(table, "spike_times", trains, float, "In seconds.")
        times.attrs["resolution"] = 1 / clock_hz
        rows = [
            channels * place + np.arange(channels)
            for place in np.searchsorted(electrodes, units[ELECTRODE])
        ]
        region = _ragged(table, "electrodes", rows, int, "The wires of the unit's electrode.")
        _typed(region, "DynamicTableRegion").attrs["table"] = wires.ref
        _write_means(
            table, [mean_waveform(dataset, rows).mean for rows in members], dataset.snippets
        )


def _write_header(root: h5py.File, started: str) -> None:
    """NWB demands a start with a time zone, which many files do not give."""
    _typed(root, "NWBFile", "core").attrs["nwb_version"] = NWB_VERSION
    for name in (*_GROUPS, *_STIMULUS_GROUPS):
        root.create_group(name)
    now, words = datetime.now(UTC), "Units sorted in Eigenlens."
    start = datetime.fromisoformat(started) if started else now
    if not started:
        words += " The recording gives no start, so the time of this export stands in."
    elif start.tzinfo is None:
        start, words = start.astimezone(), f"{words} The start's time zone is that of the export."
    root["identifier"], root["session_description"] = str(uuid.uuid4()), words
    root["session_start_time"] = root["timestamps_reference_time"] = start.isoformat().encode()
    root["file_create_date"] = [now.isoformat().encode()]


def _write_electrodes(root: h5py.File, numbers: np.ndarray, channels: int) -> h5py.Group:
    """Each electrode is a group, and each of its wires a row of the table that is returned."""
    device = _typed(root.create_group("general/devices/recording system"), "Device", "core")
    home, names = (
        root.create_group("general/extracellular_ephys"),
        [f"electrode {n}" for n in numbers],
    )
    for name in names:
        group = _typed(home.create_group(name), "ElectrodeGroup", "core")
        group.attrs.update(description="Wires that see the same spikes.", location="unknown")
        group["device"] = h5py.SoftLink(device.name)
    each = np.repeat(np.array(names, object), channels)
    table = _table(home, "electrodes", len(each), ["location", "group", "group_name"], "The wires.")
    _column(table, "location", np.full(len(each), "unknown", object), "Where the wire lies.")
    _column(table, "group_name", each, "The name of the wire's electrode.")
    _column(
        table, "group", [home[name].ref for name in each], "The wire's electrode.", h5py.ref_dtype
    )
    return table


def _write_means(table: h5py.Group, means: list[np.ndarray], snippets: Snippets) -> None:
    cube = np.reshape(means, (len(means), snippets.channels, snippets.samples)).transpose(0, 2, 1)
    words = "The mean waveform, as samples by wires."
    if snippets.microvolts:
        cube = cube * VOLTS_PER_MICROVOLT
    else:
        words += " The recording states no gain, so these are its own units and not volts."
    column = _column(table, "waveform_mean", cube.astype(np.float32), words)
    column.attrs["unit"] = "volts"
    if snippets.sampling_rate_hz:
        column.attrs["sampling_rate"] = float(snippets.sampling_rate_hz)


def _table(
    home: h5py.Group, name: str, length: int, columns: list[str], words: str, kind: str = ""
) -> h5py.Group:
    table = _typed(home.create_group(name), *((kind, "core") if kind else ("DynamicTable",)))
    table.attrs.update(description=words, colnames=np.array(columns, _TEXT))
    _typed(table.create_dataset("id", data=np.arange(length)), "ElementIdentifiers")
    return table


def _ragged(
    table: h5py.Group, name: str, parts: list[np.ndarray], dtype: type, words: str
) -> h5py.Dataset:
    column = _column(table, name, np.concatenate([np.empty(0, dtype), *parts]), words)
    ends = np.cumsum([len(part) for part in parts], dtype=np.uint32)
    index = _column(table, f"{name}_index", ends, "Where each unit ends.")
    _typed(index, "VectorIndex").attrs["target"] = column.ref
    return column


def _column(
    table: h5py.Group, name: str, values: Any, words: str, dtype: Any = None
) -> h5py.Dataset:
    dtype = dtype or (_TEXT if values.dtype == object else values.dtype)
    column = table.create_dataset(name, data=values, dtype=dtype)
    column.attrs["description"] = words
    return _typed(column, "VectorData")


def _typed(node: Any, kind: str, namespace: str = "hdmf-common") -> Any:
    node.attrs.update(neurodata_type=kind, namespace=namespace, object_id=str(uuid.uuid4()))
    return node
