"""Contig names. They are opaque text: a number above 22 says nothing about a contig."""

import re

import numpy as np
import pandas as pd

from dashboard.core.wording import listed
from dashboard.errors import EigenlensError
from dashboard.genetics.places import places_in

_PREFIX = re.compile(r"^(pseudo)?(chromosome|chrom|chr)[_-]?", re.IGNORECASE)
_SEX_OR_ORGANELLE = {
    *("x", "y", "xy", "z", "w", "par1", "par2"),
    *("m", "mt", "mtdna", "mito", "mitochondrion", "mitochondria", "mitochondrion_genome"),
    *("pt", "pltd", "plastid", "chloroplast"),
}
# Worms and yeasts number their chromosomes I, II, III. Only in yeasts does X follow IX.
_ROMAN_NINE = "ix"
# Assemblies name the loose pieces of a chromosome like chrX_KI270880v1_alt.
_PIECE = re.compile(r"_(.*_)?(random|alt|fix)$")
_PLINK_CODES = ("23", "24", "25", "26")
# EIGENSTRAT's reader names these, and users may still call them by its numbers.
_CODES = {"x": "23", "y": "24", "mt": "90", "xy": "91"}
HUMAN_MT_BP, HUMAN_X_BP = 16_600, (100e6, 157e6)


def bare_name(contig: str) -> str:
    """Return the name without a prefix such as `chr`, in lower case."""
    name = _PREFIX.sub("", contig).lower()
    return str(int(name)) if name.isdecimal() else name


def numbered_contigs(variants: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """Return each variant's contig as a small number, and the names as they first appear."""
    numbers, names = pd.factorize(variants["chromosome"])
    return numbers.astype(np.min_scalar_type(-len(names) - 1)), names


def is_sex_or_organelle(contigs: pd.Series) -> np.ndarray:
    names = {contig: bare_name(contig) for contig in contigs.unique()}
    known = _SEX_OR_ORGANELLE - ({"x"} if _ROMAN_NINE in names.values() else set())
    return contigs.isin(
        [contig for contig, name in names.items() if _PIECE.sub("", name) in known]
    ).to_numpy()


def plink_human_codes(variants: pd.DataFrame) -> tuple[str, ...]:
    """Return those of contigs 23-26 that are present, if they look like human X, Y, XY and MT.

    Autosomes shrink with their number, whereas X is far longer than 22, and MT is tiny.
    """
    if not any(bare_name(contig) in _PLINK_CODES for contig in variants["chromosome"].unique()):
        return ()
    ends = variants.groupby("chromosome", observed=True)["position"].max()
    end = {bare_name(contig): position for contig, position in ends.items()}
    if "22" not in end or any(name.isdecimal() and int(name) > 26 for name in end):
        return ()
    like_x = max(HUMAN_X_BP[0], 1.5 * end["22"]) < end.get("23", 0) < HUMAN_X_BP[1]
    like_mt = 0 < end.get("26", 0) < HUMAN_MT_BP < end["22"] / 100
    codes = tuple(contig for contig in ends.index if bare_name(contig) in _PLINK_CODES)
    return codes if like_x or like_mt else ()


def in_regions(variants: pd.DataFrame, regions: str) -> np.ndarray:
    """Return which variants lie in a list such as `6:25000000-35000000,23-26`, ends included."""
    inside = np.zeros(len(variants), bool)
    contigs = variants["chromosome"]
    names = {contig: bare_name(contig) for contig in contigs.unique()}
    for place in places_in(regions, {*names, *names.values()}):
        own = contigs.isin(_named(names, place.contigs))
        if place.span_bp:
            own &= variants["position"].between(*map(float, place.span_bp))
        inside |= own.to_numpy()
    return inside


def _named(names: dict[str, str], item: str) -> list[str]:
    """Return the contigs that an item such as `X` or `1-22` stands for, given their bare names."""
    coded = {contig: _CODES.get(name, name) for contig, name in names.items()}
    for known in (names, coded):
        if found := [contig for contig, name in known.items() if _matches(name, item)]:
            return found
    shown = listed(names, most=6)
    has = f"The file has {shown}." if shown else "The file names no chromosomes."
    raise EigenlensError(f"No variant lies on chromosome {item}. {has}")


def _matches(name: str, item: str) -> bool:
    ends = [bare_name(end) for end in item.split("-")]
    if len(ends) == 2 and all(text.isdecimal() for text in (*ends, name)):
        return int(ends[0]) <= int(name) <= int(ends[1])
    return name == bare_name(item)


def genome_order(variants: pd.DataFrame) -> np.ndarray:
    """Return the rows by position, contig after contig as those first appear."""
    return np.lexsort((variants["position"], numbered_contigs(variants)[0]))
