"""What a result was made from, and with which software."""

import hashlib
import platform
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from dashboard import __version__
from dashboard.errors import InputError
from dashboard.readers.formats import recognise
from dashboard.readers.genotypes.columns import all_rows

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "matplotlib")
_SAMPLE_LISTS = (".fam", ".tfam", ".psam")


@dataclass(frozen=True)
class Input:
    name: str
    size_bytes: int
    sha256: str


def hashed(paths: Iterable[Path]) -> list[Input]:
    found = []
    for path in paths:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        found.append(Input(path.name, path.stat().st_size, digest))
    return found


def versions() -> dict[str, str]:
    own = {"Eigenlens": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES}


def with_partners(paths: Sequence[Path]) -> list[Path]:
    """Return the files that these paths stand for: all in a folder, and a .bed's .bim and .fam."""
    files = [path for path in paths if path.is_file()]
    found = list(files)
    for path in files:
        # An archive or a sample sheet is no format of data, and has no partners.
        with suppress(InputError):
            found += recognise(path).gather(path, files)
    for folder in filter(Path.is_dir, paths):
        found += sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return list({path.resolve(): path for path in found}.values())


def plink_names(files: Iterable[Path], ids: pd.Series) -> pd.DataFrame | None:
    """Return each sample's `FID` and `IID` as a PLINK sample list among the files has them."""
    for path in (path for path in files if path.suffix.lower() in _SAMPLE_LISTS):
        rows = all_rows(path, comment="#")
        if len(rows) == len(ids) and rows.widths.min() > 1:
            names = pd.DataFrame({"FID": rows.column(0), "IID": rows.column(1)})
            own, joined = ids.astype("str"), names["FID"] + ":" + names["IID"]
            if ((own == names["IID"]) | (own == joined)).all():
                return names
    return None
