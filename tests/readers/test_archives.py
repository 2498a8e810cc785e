import io
import stat
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.errors import InputError
from dashboard.readers import limits
from dashboard.readers.archives import Unpacker


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def patched(packed, offset, form, value):
    """Change a field of the first entry in the archive's directory."""
    changed = bytearray(packed)
    struct.pack_into(form, changed, packed.index(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"a.csv": "1"})


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    """Return what an archive gives, by name. One that is refused must leave nothing behind."""

    def unpacked(packed, name="data.zip"):
        folder = tmp_path_factory.mktemp("archive")
        (scratch := folder / "scratch").mkdir()
        (path := folder / name).write_bytes(packed)
        try:
            return {file.name: file.read_bytes() for file in Unpacker(scratch).expand([path])}
        except InputError:
            assert set(folder.rglob("*")) == {scratch, path}
            raise

    return unpacked


def test_folders_and_archives_within_an_archive_open_without_their_clutter(unpack):
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {
        "study/": "",
        "study/a.bed": "a",
        "study\\windows\\b.bim": "b",
        "study/more.zip": zipped({"c.fam": "c"}),
        "__MACOSX/study/._a.bed": "x",
        "study/.DS_Store": "x",
        "study/a.log": "x",
        link: "a.bed",
    }
    assert unpack(zipped(members)) == {"a.bed": b"a", "b.bim": b"b", "c.fam": b"c"}


def test_an_archive_is_known_by_its_content(unpack):
    assert unpack(zipped({"a.vcf": "a"}), "download") == {"a.vcf": b"a"}


def test_workbooks_and_npz_files_stay_whole(unpack):
    workbook, arrays = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(workbook)
    np.savez(arrays, waveforms=np.ones(3))
    for whole in (workbook.getvalue(), arrays.getvalue()):
        assert unpack(whole, "saved") == {"saved": whole}


def test_a_folder_lists_days_by_number_and_skips_results_and_links_back(tmp_path):
    for name in ("day10.npz", "day2.npz", "Day1.npz", "out/result.json", "out/basis.npz", ".git/x"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    (tmp_path / "again").symlink_to(tmp_path)
    found = [file.name for file in Unpacker(tmp_path).expand([tmp_path])]
    assert found == ["Day1.npz", "day2.npz", "day10.npz"]


SOUND = zipped({"a.csv": "1,2\n" * 500})
REFUSED = {
    "holds no files": zipped({".DS_Store": "x"}),
    "damaged or cut short": SOUND[:-30],
    "a.csv: the archive is damaged": patched(SOUND, 16, "<I", 0),
    "has a password": patched(SOUND, 8, "<H", 1),
    "another method": zipped({"a.csv": "1"}, zipfile.ZIP_BZIP2),
    "two files have this name": zipped({"a/b.csv": "1", "a\\b.csv": "2"}),
    "over 16 deep within": nested(limits.MAX_NESTING + 1),
    "over 16 deep": zipped({"a/" * limits.MAX_NESTING + "b.csv": "1"}),
    "over 10,000 files": zipped({f"{n}.csv": "" for n in range(limits.MAX_ARCHIVE_FILES + 1)}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_archive_is_refused_with_the_cause(unpack, cause):
    with pytest.raises(InputError, match=cause):
        unpack(REFUSED[cause])


@pytest.mark.parametrize("name", ["../a.csv", "b/../../a.csv", "/a.csv", "C:a.csv", "..\\a.csv"])
def test_no_name_leads_out_of_the_archive(unpack, name):
    with pytest.raises(InputError, match="leads out of the archive"):
        unpack(zipped({"first.csv": "1", name: "2"}))


def test_archives_nest_up_to_the_limit(unpack):
    assert unpack(nested(limits.MAX_NESTING)) == {"a.csv": b"1"}


def test_the_unpacked_size_counts_all_inner_archives_together(unpack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 3000)
    assert list(unpack(zipped({"1.zip": SOUND}))) == ["a.csv"]
    with pytest.raises(InputError, match=r"2\.zip: unpacked, it would take"):
        unpack(zipped({"1.zip": SOUND, "2.zip": SOUND}))


def test_a_member_cannot_unpack_to_more_than_it_states(unpack):
    with pytest.raises(InputError, match="damaged"):
        unpack(patched(SOUND, 24, "<I", 10))


@settings(max_examples=150)
@given(st.integers(0, len(SOUND) - 1), st.integers(1, 255), st.booleans())
def test_damage_gives_the_right_bytes_or_our_error(unpack, at, flipped, cut):
    damaged = SOUND[:at] + bytes([SOUND[at] ^ flipped]) + (b"" if cut else SOUND[at + 1 :])
    try:
        found = unpack(damaged)
    except InputError as error:
        assert error.path.name == "data.zip"
    else:
        # Without its first bytes it is no archive, and goes on to the readers as it is.
        assert list(found.values()) == [damaged if at < 4 else b"1,2\n" * 500]
