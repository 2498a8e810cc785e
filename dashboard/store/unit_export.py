"""A sort as a file for other programs, in the recording's own row order and clock."""

import io
from typing import IO

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.analysis.units import described, spike_table, with_units
from dashboard.core.dataset import ELECTRODE, NO_UNIT, TIME, UNIT, Dataset
from dashboard.errors import EigenlensError
from dashboard.store.csv_export import write_csv

FORMATS = ("csv", "mat", "nwb")
TEXTS = ("name", "grade", "note")


def write_units(dataset: Dataset, edits: Edits, file_format: str, file: IO[bytes]) -> None:
    """Write the unit of every spike. Unit numbers start afresh on each electrode."""
    if file_format not in FORMATS:
        raise EigenlensError(f"Units are saved as .csv, .mat or .nwb, not as .{file_format}.")
    spikes = spike_table(with_units(dataset, edits))
    if file_format == "csv":
        write_csv(spikes, file)
        return
    units = spikes.loc[spikes[UNIT] != NO_UNIT, [ELECTRODE, UNIT]].drop_duplicates()
    units = described(units.sort_values([ELECTRODE, UNIT], ignore_index=True), edits)
    # Neither format can hold a NUL within a text.
    units = units.assign(**{n: units[n].str.replace("\0", "").astype(object) for n in TEXTS})
    # Both libraries go back over what they wrote, which a download or a pipe does not allow.
    buffer = io.BytesIO()
    if file_format == "mat":
        _write_mat(spikes, units, buffer)
    else:
        from dashboard.store.nwb_export import write_nwb

        assert dataset.snippets
        write_nwb(spikes, units, dataset.snippets.sampling_rate_hz, buffer)
    file.write(buffer.getbuffer())


def _write_mat(spikes: pd.DataFrame, units: pd.DataFrame, file: IO[bytes]) -> None:
    from scipy.io import savemat

    # Doubles throughout, since MATLAB rounds whatever is combined with an integer.
    variables = {name: spikes[name].to_numpy(float) for name in spikes}
    variables["cluster_class"] = np.column_stack([variables[UNIT], 1000 * variables[TIME]])
    variables["units"] = {
        name: units[name].to_numpy(object if name in TEXTS else float) for name in units
    }
    savemat(file, variables, oned_as="column")
