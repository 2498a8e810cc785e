"""Unpacks zip archives and lists folders, so that their files can find their partners."""

import os
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from dashboard.core import progress
from dashboard.errors import InputError
from dashboard.readers import limits
from dashboard.readers.genotypes.partners import natural_order

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)
# What desktops, indexers and PLINK leave beside the data.
_CLUTTER_NAMES = ("__MACOSX", ".DS_Store", "._", "~$", "Thumbs.db", "desktop.ini")
_CLUTTER_ENDINGS = (".tbi", ".csi", ".gzi", ".fai", ".idx", ".md5", ".log", ".nosex")
# A folder with these is a result of ours, whose scores must not come back as labels.
_RESULT_FILES = ("result.json", "basis.npz")
_ENCRYPTED = 1


@dataclass
class Unpacker:
    """The limits hold for all folders and archives together, also those within each other."""

    scratch: Path
    unpacked: Path | None = None
    archives: dict[Path, Path] = field(default_factory=dict)  # each with the folder of its files
    n_files: int = 0
    n_bytes: int = 0

    def expand(self, paths: Sequence[Path]) -> list[Path]:
        """Return the files, with each folder and archive replaced by what it holds.

        Archives are unpacked within `scratch`, where nothing stays if one is refused.
        """
        wanted = [path for path in paths if not _is_clutter(path.name)] or paths
        try:
            return [file for path in wanted for file in self._files(self.locate(path), path, 0)]
        except BaseException:
            if self.unpacked:
                shutil.rmtree(self.unpacked, ignore_errors=True)
            raise

    def locate(self, path: Path) -> Path:
        """Return where a file is whose path may lead into an archive, as in data.zip/day1.npz."""
        archive = next(filter(_is_archive, path.parents), None)
        return self.locate(self._unpack(archive) / path.relative_to(archive)) if archive else path

    def given_as(self, path: Path) -> Path:
        """Return the path that `locate` would turn into this one."""
        for archive, folder in self.archives.items():
            if path.is_relative_to(folder):
                return self.given_as(archive) / path.relative_to(folder)
        return path

    def _files(self, path: Path, given: Path, depth: int) -> list[Path]:
        _require_depth(given, depth)
        folder = self._unpack(path) if _is_archive(path) else path
        if not folder.is_dir():
            self.n_files += 1
            _require_count(given, self.n_files)
            return [path]
        inside = _within(folder)
        files = [file for member in inside for file in self._files(member, given, depth + 1)]
        if not files and not depth:
            raise InputError(path, "it holds no files that could be data. Give the data's files.")
        return files

    def _unpack(self, path: Path) -> Path:
        if path in self.archives:
            return self.archives[path]
        self.unpacked = self.unpacked or Path(tempfile.mkdtemp(dir=self.scratch))
        folder, place = self.unpacked / str(len(self.archives) + 1) / path.name, ""
        self.archives[path] = folder
        _require_count(path, len(self.archives))
        folder.mkdir(parents=True)
        try:
            with zipfile.ZipFile(path) as archive:
                _require_count(path, self.n_files + len(archive.infolist()))
                members = _members(path, archive)
                self._reserve(path, folder, sum(member.file_size for member in members.values()))
                for done, (name, member) in enumerate(members.items()):
                    progress.report(f"Unpacking {path.name}", done / len(members))
                    place = member.filename
                    _extract(archive, member, folder / name)
        except _DAMAGE as error:
            reason = getattr(error, "strerror", None) or error
            problem = f"the archive is damaged or cut short ({reason}). Zip the files again."
            raise InputError(path, problem, place) from error
        return folder

    def _reserve(self, path: Path, folder: Path, n_bytes: int) -> None:
        self.n_bytes += n_bytes
        limits.require_size(path, "unpacked, it", self.n_bytes, limits.MAX_UNPACKED_BYTES)
        if n_bytes > shutil.disk_usage(folder).free:
            raise InputError(path, "the disk has no room to unpack it. Free some space.")


def _within(folder: Path) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir(), key=natural_order)
    except OSError as error:
        raise InputError(folder, f"cannot be opened ({error.strerror}). Check the path.") from error
    for path in (path for path in paths if not _is_hidden(path.name)):
        if path.is_file() or (path.is_dir() and not _is_result(path) and not _leads_back(path)):
            yield path


def _is_clutter(name: str) -> bool:
    return name.startswith(_CLUTTER_NAMES) or name.lower().endswith(_CLUTTER_ENDINGS)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or _is_clutter(name)


def _is_result(folder: Path) -> bool:
    return all(os.access(folder / name, os.F_OK) for name in _RESULT_FILES)


def _leads_back(folder: Path) -> bool:
    return folder.parent.resolve().is_relative_to(folder.resolve())


def _is_archive(path: Path) -> bool:
    """Workbooks and .npz files are zip files too, and have readers of their own."""
    ending = path.suffix.lower()
    try:
        if not path.is_file() or ending == ".npz":
            return False
        with path.open("rb") as file:
            if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
                return False
            names = [] if ending == ".zip" else zipfile.ZipFile(file).namelist()
    except _DAMAGE:
        return False  # a reader will say what is wrong
    document = "[Content_Types].xml" in names or "mimetype" in names
    return ending == ".zip" or not (document or all(name.endswith(".npy") for name in names))


def _members(path: Path, archive: zipfile.ZipFile) -> dict[Path, zipfile.ZipInfo]:
    """Return the members to unpack by their place, having checked them all."""
    members: dict[Path, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        # Windows' own tools write backslashes, and Windows gives drive letters a meaning.
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts or any(PureWindowsPath(p).drive for p in name.parts):
            problem = "this name leads out of the archive. Zip the files again."
            raise InputError(path, problem, member.filename)
        _require_depth(path, len(name.parts))
        is_file = name.parts and not member.filename.endswith(("/", "\\"))
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if is_file and not is_link and not any(map(_is_hidden, name.parts)):
            _require_readable(path, member)
            if members.setdefault(Path(*name.parts), member) is not member:
                problem = "two files have this name. Zip the files again."
                raise InputError(path, problem, member.filename)
    return members


def _require_readable(path: Path, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED:
        raise InputError(path, "the archive has a password. Unpack it first.", member.filename)
    # Of other methods, zipfile either knows nothing or cannot bound what one step unpacks.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        problem = "this is packed by another method than Deflate. Unpack the archive first."
        raise InputError(path, problem, member.filename)


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # zipfile stops at the stated size, and checks the sum.
    with archive.open(member) as packed, target.open("xb") as file:
        shutil.copyfileobj(packed, file)


def _require_count(path: Path, count: int) -> None:
    if count > limits.MAX_ARCHIVE_FILES:
        problem = f"it holds over {limits.MAX_ARCHIVE_FILES:,} files. Give one dataset's files."
        raise InputError(path, problem)


def _require_depth(path: Path, depth: int) -> None:
    if depth > limits.MAX_NESTING:
        problem = f"folders or archives lie over {limits.MAX_NESTING} deep within each other."
        raise InputError(path, f"{problem} Give the data's own folder.")
