"""The options of a fit. Nothing heavy is imported, so `--help` stays quick."""

import csv
from dataclasses import dataclass

from dashboard.errors import EigenlensError

SCALES = ("binomial", "standard", "none")
FILTERS = ("default", "none")
MAX_COMPONENTS = 100
CHARTS = ("scree", "scatter", "scatter3d", "density", "surface")
# The lowest and highest value of each threshold.
RANGES = {
    "variant_call_rate": (0, 1),
    "sample_call_rate": (0, 1),
    "maf": (0, 0.5),
    "prune_r2": (0.01, 1),
    "kinship": (0.02, 0.5),
    "outlier_sd": (0, 100),
}
GENOTYPE_OPTIONS = ("chromosomes", "exclude", "drop_sex_contigs", "drop_failed", *RANGES)


@dataclass(frozen=True)
class FitOptions:
    """A filter that is None takes its default, or is off if `filters` is "none"."""

    components: int = 10
    scale: str | None = None  # binomial for genotypes, none for waveforms, standard for tables
    filters: str = "default"
    chromosomes: str | None = None
    exclude: str | None = None  # regions such as "6:25000000-35000000,23-26", or a table's columns
    drop_sex_contigs: bool | None = None  # and organelles
    drop_failed: bool | None = None  # by the file's FILTER
    variant_call_rate: float | None = None  # 0 is off
    sample_call_rate: float | None = None  # 0 is off
    maf: float | None = None  # 0 is off
    prune_r2: float | None = None  # 1 is off
    kinship: float | None = None  # 0.5 is off
    outlier_sd: float | None = None  # 0 is off, as is the default
    rows: str | None = None  # to fit on, from `row_sets.encode_rows`; the others are projected

    def __post_init__(self) -> None:
        if not 1 <= self.components <= MAX_COMPONENTS:
            raise EigenlensError(
                f"Ask for 1 to {MAX_COMPONENTS} components, not {self.components}."
            )
        for name, allowed in (("scale", SCALES), ("filters", FILTERS)):
            if getattr(self, name) not in (None, *allowed):
                given = getattr(self, name)
                raise EigenlensError(f"{name} is one of {', '.join(allowed)}, not {given!r}.")
        for name, (low, high) in RANGES.items():
            if (given := getattr(self, name)) is not None and not low <= given <= high:
                raise EigenlensError(f"{name} lies between {low} and {high}, not at {given}.")


def column_names(listed: str | None) -> list[str]:
    """A table's `exclude` is a line of CSV, as a name may hold a comma."""
    return next(csv.reader([listed], skipinitialspace=True)) if listed else []


def column_list(names: list[str]) -> str:
    return ",".join('"{}"'.format(n.replace('"', '""')) if {*n} & {*',"'} else n for n in names)
