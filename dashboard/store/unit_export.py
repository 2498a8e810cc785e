"""A sort as files for other programs, in each recording's own row order and clock."""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.analysis.units import described, spike_table, unit_quality, with_units
from dashboard.core.dataset import ELECTRODE, TIME, UNIT, Dataset
from dashboard.errors import EigenlensError
from dashboard.spikes.joined import parts_of
from dashboard.store.csv_export import write_csv

FORMATS = ("csv", "mat", "nwb")
# Readers turn times into samples by a rate, so one is stated even where the file has none.
FALLBACK_CLOCK_HZ = 1e6
CLUSTER = "cluster"


def unit_files(
    dataset: Dataset, edits: Edits, file_format: str, quality: pd.DataFrame | None = None
) -> Iterator[tuple[str, bytes]]:
    """Yield the unit of every spike as one file, or one for each recording that was joined.

    Each comes with what tells its name from the others'. A table of `quality` saves measuring it.
    """
    if file_format not in FORMATS:
        raise EigenlensError(f"Units are saved as .csv, .mat or .nwb, not as .{file_format}.")
    dataset, units = with_units(dataset, edits), pd.DataFrame()
    if file_format != "csv":
        units = _plain(described(unit_quality(dataset) if quality is None else quality, edits))
    for suffix, part in parts_of(dataset):
        _write(part, units, file_format, file := io.BytesIO())
        yield suffix, file.getvalue()


def _plain(units: pd.DataFrame) -> pd.DataFrame:
    """Neither format can hold a NUL within a text, nor a gap among whole numbers."""
    texts = {n: units[n].str.replace("\0", "").astype(object) for n in units.select_dtypes("str")}
    return units.assign(**texts, merge_with=units["merge_with"].astype(float))


def _write(dataset: Dataset, units: pd.DataFrame, file_format: str, file: IO[bytes]) -> None:
    assert dataset.snippets
    spikes, clock_hz = spike_table(dataset), dataset.snippets.sampling_rate_hz or FALLBACK_CLOCK_HZ
    if file_format == "csv":
        write_csv(spikes, file)
    elif file_format == "mat":
        _write_mat(spikes, units, clock_hz, file)
    else:
        from dashboard.store.nwb_export import write_nwb

        write_nwb(dataset, spikes, units, clock_hz, file)


def _write_mat(spikes: pd.DataFrame, units: pd.DataFrame, clock_hz: float, file: IO[bytes]) -> None:
    from scipy.io import savemat

    # wave_clus knows one electrode, so the units of several are counted through.
    several, keys = units[ELECTRODE].nunique() > 1, [ELECTRODE, UNIT]
    units = units.assign(**{CLUSTER: np.arange(len(units)) + 1 if several else units[UNIT]})
    clusters = spikes.merge(units[[*keys, CLUSTER]], "left", keys)[CLUSTER].fillna(0)
    # Doubles throughout, since MATLAB rounds whatever is combined with an integer.
    variables = {name: spikes[name].to_numpy(float) for name in spikes}
    variables["cluster_class"] = np.column_stack([clusters, 1000 * variables[TIME]])
    variables["par"] = {"sr": float(clock_hz)}
    variables["units"] = {
        name: column.to_numpy(object if column.dtype == object else float)
        for name, column in units.items()
    }
    savemat(file, variables, oned_as="column")
