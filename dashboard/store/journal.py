"""A dataset's edits. Nothing is ever changed or removed: an undo is a step too.

Each subject, such as one electrode's sort, has a history of its own. An edit keeps its rule, which
says what was meant, and the change that came of it, so that opening never has to sort again.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from dashboard.analysis.edits import DAMAGE, Edit, How
from dashboard.core.caching import FEWEST_OF_A_KIND, MemoryCache
from dashboard.core.wording import counted, joined
from dashboard.errors import EigenlensError
from dashboard.store import first_journal
from dashboard.store.files import locked, move
from dashboard.store.journal_file import JournalFile, Reading, Step

EVERY_SUBJECT = ""  # that of a report of damage
_opened = MemoryCache(256, FEWEST_OF_A_KIND)
# A step that has been read takes this much beside the text of its line.
STEP_BYTES = 2000


class StaleEdit(EigenlensError):
    """What an edit is about has changed since its user saw it."""


class Overtaken(StaleEdit):
    """A subject moved on between reading and writing, so the change has to be worked out again."""


@dataclass(frozen=True)
class Change:
    seen: int  # the subject's revision that the change was made on
    edit: Edit
    change: Any = None
    rule: Any = None


@dataclass(frozen=True)
class _Contents:
    steps: Sequence[Step] = ()
    is_on_disk: bool = False
    nbytes: int = 0  # in memory

    @cached_property
    def by_subject(self) -> dict[str, list[Step]]:
        found: dict[str, list[Step]] = {}
        for step in self.steps:
            found.setdefault(step.subject, []).append(step)
        return found

    def latest(self, *subjects: str) -> int:
        known = (self.by_subject[one] for one in subjects if one in self.by_subject)
        return max((steps[-1].edit.id for steps in known), default=0)


@dataclass(frozen=True)
class Journal:
    """Reading one migrates it from format 1, or mends it, where that is needed."""

    path: Path

    def revision(self, prefix: str = "") -> int:
        """Return the latest step of all subjects that start like this; 0 if there is none."""
        contents = self._contents()
        subjects = (one for one in contents.by_subject if one.startswith(prefix))
        return contents.latest(EVERY_SUBJECT, *subjects)

    def subjects(self) -> list[str]:
        return [one for one in self._contents().by_subject if one != EVERY_SUBJECT]

    def steps(self, subject: str | None = None) -> Sequence[Step]:
        """Return those of one subject, with any reports of damage; or else all."""
        contents = self._contents()
        if subject is None:
            return contents.steps
        found = (
            step for one in (subject, EVERY_SUBJECT) for step in contents.by_subject.get(one, ())
        )
        return sorted(found, key=lambda step: step.edit.id)

    def append(self, changes: Mapping[str, Change]) -> None:
        """Write all changes, safely on disk, or none if any subject has moved on."""
        with self._lock():
            # A reader that is loading it waits for this lock, and so cannot be waited for.
            contents = _opened.at_hand(self.path, self._stamp()) or self._load()
            if any(contents.latest(one, EVERY_SUBJECT) != c.seen for one, c in changes.items()):
                raise Overtaken
            if not contents.is_on_disk:
                contents = self._load(must_save=True)
            steps = _steps_of(changes, contents)
            self._file.append(steps, len(contents.steps))
            _opened.put(self.path, self._on_disk([*contents.steps, *steps]), self._stamp())

    @property
    def _file(self) -> JournalFile:
        return JournalFile(self.path.with_suffix(".journal"))

    @property
    def _first(self) -> Path:
        return self.path.with_suffix(".sqlite")

    def _stamp(self) -> tuple[Any, ...]:
        """Changes whenever any program touches the files."""
        return tuple(map(_stamp_of, (self._file.path, self._file.tally, self._first)))

    def _contents(self) -> _Contents:
        def load() -> _Contents:
            with self._lock():
                return self._load()

        stamp = self._stamp()
        return _opened.remembered(self.path, load, stamp) if any(stamp) else _Contents()

    def _on_disk(self, steps: Sequence[Step]) -> _Contents:
        return _Contents(steps, True, self._file.path.stat().st_size + STEP_BYTES * len(steps))

    def _load(self, must_save: bool = False) -> _Contents:
        """Read, and put the files in order. On a full disk that waits for the next edit."""
        *own, first = self._stamp()
        if not (any(own) or first or must_save):
            return _Contents()
        is_first = bool(first and not any(own))
        source = self._first if is_first else self._file.path
        try:
            reading = first_journal.read(source) if is_first else self._file.read()
        except OSError as error:
            raise EigenlensError(f"The edits cannot be read: {error.strerror}.") from error
        if reading.is_in_order:
            return self._on_disk(reading.steps)
        kept = source.with_name(f"damaged-{reading.last_id + 1}-{source.name}")
        report = [_report(reading, kept if source.exists() else None)] if reading.is_damaged else []
        steps = [*reading.steps, *report]
        try:
            if report:
                with suppress(FileNotFoundError, FileExistsError):
                    kept.hardlink_to(source)
            self._file.rewrite(steps)
            if first:
                move(self._first, self._first.with_name(f"format-1-{self._first.name}"))
        except OSError:
            if must_save:
                raise
            return _Contents(steps)
        return self._on_disk(steps)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            with locked(self.path.with_name(".lock")):
                yield
        except sqlite3.Error as error:
            raise EigenlensError(f"The edits cannot be read or saved: {error}.") from error


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _steps_of(changes: Mapping[str, Change], contents: _Contents) -> list[Step]:
    at, before, steps = _now(), contents.latest(*contents.by_subject), []
    for number, (subject, one) in enumerate(changes.items(), before + 1):
        edit, after = replace(one.edit, id=number, at=at), contents.latest(subject)
        steps.append(Step(subject, edit, after, before + len(changes), one.change, one.rule))
    return steps


def _report(reading: Reading, kept: Path | None) -> Step:
    """It takes a number that no step had, so that every tab and cache sees a new revision."""
    lost = counted(reading.n_lost, "step") if reading.n_lost else "some steps"
    words = joined(
        f"The file of this dataset's edits was {'damaged' if kept else 'missing'},",
        f"and {lost} could not be read. The last sound state was opened, and work can go on.",
        f"The damaged file is kept in the dataset's folder as {kept.name}." if kept else "",
    )
    number = reading.last_id + 1
    return Step(EVERY_SUBJECT, Edit(How(), words, DAMAGE, number, _now()), 0, number)
