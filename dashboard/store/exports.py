"""Files that were made to be downloaded. They wait a day for a user who has closed the tab."""

import json
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

KEPT_S = 24 * 3600
# However large they are, the newest have this long to be fetched.
SPARED_S = 600
_KEY = re.compile(r"[0-9a-f]{32}")
_FILE, _LABEL = "file", "label.json"


@dataclass(frozen=True)
class Label:
    name: str
    note: str = ""  # what its user should know of it


class Exports:
    def __init__(self, folder: Path, size_limit: int) -> None:
        self._folder, self._size_limit = folder, size_limit

    def make(self, key: str, write: Callable[[IO[bytes]], Label]) -> None:
        """The label comes last and states the size, so only a whole file is ever found."""
        self._folder.mkdir(0o700, exist_ok=True)
        (own := self._folder / key).mkdir(exist_ok=True)
        with (own / _FILE).open("wb") as file:
            label = write(file)
        (own / _LABEL).write_text(json.dumps([(own / _FILE).stat().st_size, vars(label)]))

    def find(self, key: str) -> tuple[Path, Label] | None:
        own = self._folder / key
        with suppress(OSError, ValueError, TypeError):
            if _KEY.fullmatch(key):
                size, label = json.loads((own / _LABEL).read_bytes())
                if size == (own / _FILE).stat().st_size:
                    return own / _FILE, Label(**label)
        return None

    def discard(self, key: str) -> None:
        shutil.rmtree(self._folder / key, ignore_errors=True)

    def trim(self) -> None:
        """Remove the old, and those that no longer fit beside newer ones."""
        made = []
        for path in self._folder.glob(f"*/{_FILE}"):
            with suppress(FileNotFoundError):
                made.append((time.time() - (status := path.stat()).st_mtime, status.st_size, path))
        total = 0
        for age_s, size, path in sorted(made):
            total += size
            if age_s > (SPARED_S if total > self._size_limit else KEPT_S):
                self.discard(path.parent.name)
