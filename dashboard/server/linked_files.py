"""Notices when a file that was opened in place has changed."""

from pathlib import Path

from dashboard.core import progress
from dashboard.errors import InputError
from dashboard.server.storage import Storage, open_storage
from dashboard.settings import Settings
from dashboard.store.data_roots import stamp
from dashboard.store.entries import Entry, content_hash


class NotTheOriginal(InputError):
    """No other way of reading the file would help."""


def stamps(storage: Storage, entry: Entry) -> dict[str, str]:
    """Return the originals' stamps as they are now."""
    paths = storage.library.paths(entry, entry.originals)
    return {
        name: checked_stamp(storage, path)
        for name, path in zip(entry.originals, paths, strict=True)
    }


def checked_stamp(storage: Storage, link: Path) -> str:
    if not storage.roots.admits(link):
        raise NotTheOriginal(
            link,
            "the original is no longer in the server's data folders. "
            "Put it back, or add it again from where it is now: your edits are kept.",
        )
    return stamp(link)


def require_unchanged(settings: Settings, entry: Entry) -> None:
    """A file that was only touched, or was restored from a copy, passes and is stamped anew."""
    if not entry.originals:
        return
    storage = open_storage(settings)
    entry = storage.library.entry(entry.id)
    if (now := stamps(storage, entry)) == entry.originals:
        return
    progress.report("Checking the original")
    digest = content_hash(storage.library.paths(entry, entry.files))
    if digest != entry.content_hash or stamps(storage, entry) != now:
        differing = next(name for name in now if now[name] != entry.originals[name])
        raise NotTheOriginal(
            Path(differing),
            "the original has changed since it was added. Add it again as a new dataset, "
            "or put the earlier file back to return to this one and its edits.",
        )
    storage.library.update(entry.id, originals=now)
