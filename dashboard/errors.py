"""Errors whose text is written for users. Anything else that is raised is a bug."""

from pathlib import Path


class EigenlensError(Exception):
    """Something cannot be done; the message says what, where, and what to do about it."""


class InputError(EigenlensError):
    """A file cannot be used. `place` is where in it, such as "line 12" or "byte 4,096"."""

    def __init__(self, path: Path, problem: str, place: str = "") -> None:
        super().__init__(path, problem, place)
        self.path, self.problem, self.place = path, problem, place

    def __str__(self) -> str:
        name = self.path.name or str(self.path)
        return f"{name}, {self.place}: {self.problem}" if self.place else f"{name}: {self.problem}"
