"""The result folder of a sort: its labels, and the templates that repeat it on another day."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset, Snippets
from dashboard.errors import InputError
from dashboard.spikes.snippet_format import SnippetFormat
from dashboard.spikes.templates import Template
from dashboard.store.files import read_record, replacing, write_record
from dashboard.store.results import write_tables
from dashboard.store.unit_export import write_units

RECORD = "sort.json"


@dataclass(frozen=True)
class SortTemplates:
    form: SnippetFormat
    realigned: bool
    templates: Mapping[int, tuple[Template, ...]]  # by electrode


def write(
    folder: Path,
    dataset: Dataset,
    labels: np.ndarray,
    units: pd.DataFrame,
    recipe: SortTemplates,
    more_formats: Iterable[str],
) -> None:
    write_tables(folder, {"units": units})
    templates = {
        str(electrode): [asdict(one) | {"mean": one.mean.tolist()} for one in found]
        for electrode, found in recipe.templates.items()
    }
    record = {"form": asdict(recipe.form), "realigned": recipe.realigned, "templates": templates}
    write_record(folder / RECORD, record)
    for file_format in ("csv", *more_formats):
        with replacing(folder / f"labels.{file_format}") as file:
            write_units(dataset, labels, file_format, file)


def read(folder: Path) -> SortTemplates:
    if not (folder / RECORD).is_file():
        raise InputError(
            folder, "this is not the folder of a sort. Make one with `eigenlens sort`."
        )
    record = read_record(folder / RECORD)
    try:
        form = SnippetFormat(
            **record["form"] | {"snippets": Snippets(**record["form"]["snippets"])}
        )
        templates = {
            int(electrode): tuple(
                Template(**one | {"mean": np.array(one["mean"], float)}) for one in found
            )
            for electrode, found in record["templates"].items()
        }
        return SortTemplates(form, record["realigned"], templates)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(folder / RECORD, "the file is damaged. Sort again.") from error
