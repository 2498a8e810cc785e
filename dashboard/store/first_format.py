"""Result folders of the first release do not list their files, so their records have to tell."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from dashboard.core.dataset import Kind
from dashboard.store.score_formats import FORMATS

_MAT_VARIABLES = {"electrode", "time_s", "unit", "cluster_class", "units"}
_NWB_DESCRIPTION = b"Units sorted in Eigenlens."


def unlisted_files(folder: Path, record: dict[str, Any]) -> dict[str, None]:
    """Return the names of a result's files, each with no checksum."""
    if "templates" in record:
        names = ["labels.csv", "units.csv", "electrodes.npz", "about.json", *_exports(folder)]
    elif "sorted" in record:
        names = ["matches.csv", "neurons.csv", "days.csv", "portraits.npz"]
        names += [f"match-{name}.arrow" for name in ("matches", "units", "points", "axes")]
        names += [f"labels-day{day}.csv" for day in record["sorted"]]
    else:
        optional = {
            "features.arrow": not record["snippets"],
            "known.npz": record["known"],
            "reference.npz": "ledger" not in record["tables"],
            **{f"scores.{ending}": record["kind"] == Kind.GENOTYPES for ending in FORMATS},
        }
        names = ["rows.arrow", "basis.npz", "figure.npz", *(f"{t}.csv" for t in record["tables"])]
        names += [name for name, written in optional.items() if written]
    return dict.fromkeys(name for name in names if (folder / name).is_file())


def _exports(folder: Path) -> list[str]:
    """A sort's record says nothing of these, so they are known by what they hold."""
    import h5py
    from scipy.io.matlab import MatReadError, whosmat

    names = []
    with suppress(OSError, ValueError, TypeError, NotImplementedError, MatReadError):
        if {name for name, *_ in whosmat(folder / "labels.mat")} == _MAT_VARIABLES:
            names.append("labels.mat")
    with suppress(OSError, KeyError), h5py.File(folder / "labels.nwb") as file:
        if file["session_description"][()].startswith(_NWB_DESCRIPTION):
            names.append("labels.nwb")
    return names
