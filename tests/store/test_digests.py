import hashlib

import pytest

from dashboard.store import digests


def test_digests_are_right_whether_or_not_they_began_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "BLOCK_BYTES", 7)
    contents = {tmp_path / f"{size}": bytes(range(size)) for size in (0, 7, 100)}
    for path, content in contents.items():
        path.write_bytes(content)
    with digests.ahead([tmp_path, tmp_path / "absent", *list(contents)[1:]]):
        for path, content in contents.items():
            assert digests.sha256(path) == hashlib.sha256(content).hexdigest()
        with pytest.raises(FileNotFoundError):
            digests.sha256(tmp_path / "absent")
    path.write_bytes(b"changed")
    assert digests.sha256(path) == hashlib.sha256(b"changed").hexdigest()
