"""Scores and groups as PLINK and smartpca write them, so that their scripts read ours.

Both give eigenvectors of unit length. A projected sample is divided by the same length, and so
lands where its scores put it among the fitted ones.
"""

import re

import numpy as np
import pandas as pd

from dashboard.analysis.assigning import members
from dashboard.analysis.result import Analysis, Assignment
from dashboard.core.basis import Basis
from dashboard.core.dataset import Kind

FORMATS = ("eigenvec", "eigenval", "evec")
_KEEP = "keep-"
NO_POPULATION = "???"  # smartpca's own mark


def for_other_tools(analysis: Analysis) -> dict[str, bytes]:
    """Return each file by its name; none unless these are genotypes."""
    found = {f"scores.{end}": text for end in FORMATS if (text := for_tool(analysis, end))}
    kept = keep_files(analysis) if found and analysis.assignment else {}
    return found | {name: text.encode() for name, text in kept.items()}


def for_tool(analysis: Analysis, ending: str) -> bytes | None:
    dataset, projection = analysis.dataset, analysis.outcome.projection
    # The axes were fitted to these rows, or to those of the reference.
    n_fitted = int((analysis.reference or analysis).outcome.projection.fitted.sum())
    if dataset.kind is not Kind.GENOTYPES or not n_fitted:
        return None
    basis, scored = projection.basis, analysis.has_scores
    if ending == "eigenval":
        return eigenval(basis, n_fitted).encode()
    vectors = projection.scores[scored] / np.sqrt(basis.variances * (n_fitted - 1))
    if ending == "eigenvec":
        return eigenvec(vectors, dict(_sample_names(analysis)[scored].items())).encode()
    groups = dataset.annotations[dataset.group][scored] if dataset.group else None
    return evec(vectors, basis, n_fitted, dataset.ids[scored], groups).encode()


def is_for_other_tools(name: str) -> bool:
    return name.startswith(_KEEP) or name.removeprefix("scores.") in FORMATS


def keep_files(analysis: Analysis) -> dict[str, str]:
    """Return the samples of each assigned group as plink2 --keep takes them, by a file name."""
    return _keep_files(analysis.assigned, _sample_names(analysis))


def _keep_files(assignment: Assignment, names: pd.DataFrame) -> dict[str, str]:
    names = names.apply(_one_word, missing="0")
    groups, texts = members(assignment), dict[str, str]()
    for number, group in enumerate(assignment.names, 1):
        stem = _KEEP + re.sub(r"[^\w.-]+", "_", group)[:60]
        # Some file systems take Han and HAN for one name.
        if f"{stem}.txt".casefold() in map(str.casefold, texts):
            stem += f"-{number}"
        lines = [list(names), *names[groups == group].to_numpy()]
        texts[f"{stem}.txt"] = "".join("\t".join(line) + "\n" for line in lines)
    return texts


def eigenvec(vectors: np.ndarray, names: dict[str, pd.Series]) -> str:
    words = pd.DataFrame({title: _one_word(values, "0") for title, values in names.items()})
    header = "\t".join([*words, *(f"PC{n + 1}" for n in range(vectors.shape[1]))])
    template = "\t".join(["%s"] * len(names) + ["%.6g"] * vectors.shape[1])
    lines = _lines(template, *(words[title] for title in words), *vectors.T)
    return "\n".join([header, *lines, ""])


def eigenval(basis: Basis, n_fitted: int) -> str:
    """PLINK decomposes ZZᵀ over the number of variants."""
    values = basis.variances * (n_fitted - 1) / len(basis.components)
    return "".join(f"{value:.6g}\n" for value in values)


def evec(
    vectors: np.ndarray, basis: Basis, n_fitted: int, ids: pd.Series, groups: pd.Series | None
) -> str:
    """smartpca scales all its eigenvalues to add up to the number of samples less one."""
    values = "".join(f"{value:9.3f} " for value in basis.fractions * (n_fitted - 1))
    populations = _one_word(pd.Series(None, ids.index) if groups is None else groups, NO_POPULATION)
    template = "%20s " + "%10.4f  " * vectors.shape[1] + "%15s"
    lines = _lines(template, _one_word(ids, "0"), *vectors.T, populations)
    return "\n".join([f"{'#eigvals:':>20} {values}", *lines, ""])


def _lines(template: str, *columns: np.ndarray | pd.Series) -> list[str]:
    """One template for a whole line is several times faster than one for each number."""
    return [template % row for row in zip(*(one.tolist() for one in columns), strict=True)]


def _sample_names(analysis: Analysis) -> pd.DataFrame:
    """PLINK matches samples by family too, so the families are given where its files have them."""
    dataset = analysis.dataset
    names = dataset.ids.to_frame("IID") if dataset.plink_ids is None else dataset.plink_ids
    return names.rename(columns={names.columns[0]: f"#{names.columns[0]}"}).reset_index(drop=True)


def _one_word(values: pd.Series, missing: str) -> pd.Series:
    """Both formats split their lines at blanks."""
    words = values.astype("str").str.replace(r"\s+", "_", regex=True)
    return words.mask(words.isna() | (words == ""), missing)
