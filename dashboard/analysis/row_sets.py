"""A choice of rows as short text, which can sit in options, cache keys and addresses."""

import base64
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.errors import EigenlensError, InputError

Ids = str | os.PathLike[str] | Iterable[str | int]


def encode_rows(chosen: np.ndarray) -> str:
    """Turn a mask over all rows into the `rows` of FitOptions."""
    packed = zlib.compress(np.packbits(chosen).tobytes())
    return f"{len(chosen)}.{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def decode_rows(text: str, n_rows: int) -> np.ndarray:
    length, _, body = text.partition(".")
    n_bytes = -(-n_rows // 8)
    try:
        packed = zlib.decompressobj().decompress(base64.urlsafe_b64decode(body + "=="), n_bytes)
    except (ValueError, zlib.error):
        packed = b""
    if length != str(n_rows) or len(packed) != n_bytes:
        raise EigenlensError("These rows were chosen in other data. Choose them again.")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=n_rows).astype(bool)


def rows_by_id(ids: pd.Series, keep: Ids | None, remove: Ids | None) -> str | None:
    """Return the `rows` that are in `keep` and not in `remove`: lists of ids, or files of them."""
    if keep is None and remove is None:
        return None
    ids, chosen = ids.astype("str"), np.ones(len(ids), bool)
    if keep is not None:
        chosen &= _named(ids, keep, "keep")
    if remove is not None:
        chosen &= ~_named(ids, remove, "remove")
    return encode_rows(chosen)


def _named(ids: pd.Series, given: Ids, option: str) -> np.ndarray:
    known = set(ids)
    if isinstance(given, str | os.PathLike):
        names = [_id_in(line, known) for line in _lines(Path(given)) if _is_entry(line, known)]
    else:
        names = list(map(str, given))
    # A list may cover a larger study, but one that names nobody here is the wrong list.
    if names and known.isdisjoint(names):
        raise EigenlensError(
            f"No id of --{option}, such as {names[0]!r}, is here. These look like {ids.iloc[0]!r}."
        )
    return ids.isin(names).to_numpy()


def _lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise InputError(path, "cannot be read. Give UTF-8 text with one id a line.") from error


def _is_entry(line: str, known: set[str]) -> bool:
    return line in known or not (line == "" or line.startswith("#"))


def _id_in(line: str, known: set[str]) -> str:
    """A line is an id, or starts with a family and an id as in PLINK, or with an id."""
    words = line.split()
    readings = [line, ":".join(words[:2]), *words[1:2], *words[:1]]
    return next((reading for reading in readings if reading in known), line)
