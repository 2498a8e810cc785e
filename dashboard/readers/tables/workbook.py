"""Brings the worksheets of an xlsx workbook into rows of cells."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from dashboard.errors import InputError
from dashboard.readers.limits import MAX_UNPACKED_BYTES, require_size
from dashboard.readers.tables.cells import CellRows, TableSource

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

BLOCK_CELLS = 1 << 18
# calamine holds the whole rectangle around a worksheet's cells, at this much a cell.
BYTES_PER_CELL = 32
MAX_WORKSHEET_BYTES = 4 << 30
_CELL_ADDRESS = re.compile(rb"""\br=["']([A-Za-z]+)(\d{1,12})""")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except _ZIP_FAULTS:
        return path.suffix.lower() == ".xlsx"


def worksheet_sources(path: Path) -> list[TableSource]:
    """Return the worksheets that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _require_modest_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            ]
    except (CalamineError, *_ZIP_FAULTS) as error:
        problem = f"the workbook is cut short, damaged or locked ({error}). Save it again."
        raise InputError(path, problem) from error
    if not any(sheet.start for sheet in sheets):
        raise InputError(path, "every worksheet is empty. Save the workbook again.")
    return [
        TableSource(path, "Excel workbook", partial(_blocks, sheet), worksheet=sheet.name)
        for sheet in sheets
        if sheet.start
    ]


def _require_modest_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        require_size(path, "the unpacked workbook", unpacked, MAX_UNPACKED_BYTES)
        n_cells = sum(_area(archive, name) for name in archive.namelist() if name.endswith(".xml"))
    what = "the rectangle from A1 to the farthest cell"
    require_size(path, what, n_cells * BYTES_PER_CELL, MAX_WORKSHEET_BYTES)


def _area(archive: zipfile.ZipFile, name: str) -> int:
    n_rows = n_columns = 0
    tail = b""
    with archive.open(name) as member:
        while chunk := member.read(1 << 20):
            if addresses := _CELL_ADDRESS.findall(tail + chunk):
                letters, rows = map(set, zip(*addresses, strict=True))
                n_rows = max(n_rows, *map(int, rows))
                n_columns = max(n_columns, *map(_column_number, letters))
            tail = chunk[-32:]
    return n_rows * n_columns


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1][:8]))


def _blocks(sheet: "CalamineSheet") -> Iterator[CellRows]:
    # iter_rows starts at the worksheet's first row, even if that is empty.
    remaining = sheet.iter_rows()
    first = 1
    while block := list(islice(remaining, BLOCK_CELLS // sheet.width + 1)):
        cells = [[_as_text(value) for value in row] for row in block]
        rows = CellRows.of(cells, range(first, first + len(block)))
        first += len(block)
        if len(rows):
            yield rows


def _as_text(value: object) -> str:
    """Excel keeps every number as a float, but the id 12 is not 12.0."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
