"""A dataset's edits, in SQLite. Nothing is ever changed or removed: an undo is a step too.

Each subject, such as one electrode's sort, has a history of its own. An edit keeps its rule, which
says what was meant, and the whole state that it led to, so that opening never has to recompute.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.errors import EigenlensError

EDIT, UNDO, REDO = "edit", "undo", "redo"
BUSY_TIMEOUT_S = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS steps (
    id INTEGER PRIMARY KEY, subject TEXT NOT NULL, at TEXT NOT NULL, action TEXT NOT NULL,
    words TEXT NOT NULL, rule TEXT, state TEXT, labels BLOB);
CREATE INDEX IF NOT EXISTS by_subject ON steps (subject, id);
"""


class StaleEdit(EigenlensError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "Someone else changed this meanwhile, so your edit was not made. "
            "The page now shows their change; look, and make yours again if it still fits."
        )


@dataclass(frozen=True)
class Change:
    seen: int  # the subject's revision that the change was made on
    words: str
    action: str = EDIT
    rule: Any = None
    state: Any = None
    labels: np.ndarray | None = None


@dataclass(frozen=True)
class Edit:
    id: int
    at: str  # steps that were written together have the same time
    action: str
    words: str
    method: str | None  # the `action` of its rule


@dataclass(frozen=True)
class History:
    steps: tuple[Edit, ...]
    done: tuple[Edit, ...]  # the edits in force, the latest last
    undone: tuple[Edit, ...]  # those that can be redone, the next last

    @property
    def revision(self) -> int:
        return self.steps[-1].id if self.steps else 0

    def undo_redo(self, action: str, seen: int) -> Change:
        """Return the change that undoes or redoes one edit."""
        if not (edits := self.done if action == UNDO else self.undone):
            raise EigenlensError(f"There is nothing to {action}.")
        return Change(seen, f"{'Undid' if action == UNDO else 'Redid'}: {edits[-1].words}", action)


@dataclass(frozen=True)
class Journal:
    path: Path

    def revision(self, prefix: str = "") -> int:
        """Return the latest step of all subjects that start like this; 0 if there is none."""
        query = "SELECT max(id) FROM steps WHERE subject >= ? AND subject < ? || char(127)"
        return next(iter(self._read(query, prefix, prefix)), (0,))[0] or 0

    def history(self, subject: str) -> History:
        query = """SELECT id, at, action, words, json_extract(rule, '$.action')
            FROM steps WHERE subject = ? ORDER BY id"""
        steps = tuple(Edit(*row) for row in self._read(query, subject))
        done: list[Edit] = []
        undone: list[Edit] = []
        for step in steps:
            if step.action == EDIT:
                done.append(step)
                undone.clear()
            elif step.action == UNDO:
                undone.append(done.pop())
            else:
                done.append(undone.pop())
        return History(steps, tuple(done), tuple(undone))

    def state(self, step: Edit) -> tuple[Any, np.ndarray]:
        ((state, labels),) = self._read("SELECT state, labels FROM steps WHERE id = ?", step.id)
        return json.loads(state), np.frombuffer(zlib.decompress(labels), "<i4")

    def append(self, changes: Mapping[str, Change]) -> None:
        """Write all changes, safely on disk, or none if any subject has moved on."""
        at = datetime.now(UTC).isoformat()
        rows = [(subject, at, *_columns(change)) for subject, change in changes.items()]
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            for subject, change in changes.items():
                latest = database.execute("SELECT max(id) FROM steps WHERE subject = ?", [subject])
                if (latest.fetchone()[0] or 0) != change.seen:
                    raise StaleEdit
            database.executemany("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
            database.execute("COMMIT")

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._database() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self.path, BUSY_TIMEOUT_S, isolation_level=None)
            ) as opened:
                opened.executescript(_SCHEMA)
                yield opened
        except sqlite3.DatabaseError as error:
            raise EigenlensError(f"The edits cannot be read or saved: {error}.") from error


def _columns(change: Change) -> tuple[Any, ...]:
    labels = b"" if change.labels is None else change.labels.astype("<i4").tobytes()
    rule, state = json.dumps(change.rule), json.dumps(change.state)
    return change.action, change.words, rule, state, zlib.compress(labels, 1)
