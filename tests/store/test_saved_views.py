from dashboard.store.saved_views import remove_view, save_view, saved_views


def test_saved_views_keep_any_name_within_their_folder(tmp_path):
    names = ["../../up", "CON", "a/b", "A/B"]
    for name in names:
        save_view(tmp_path, name, f"explore?x={len(name)}")
    assert {path.parent for path in tmp_path.rglob("*.json")} == {tmp_path / "views"}
    assert all('"format": 1' in path.read_text() for path in tmp_path.rglob("*.json"))
    remove_view(tmp_path, next(view.key for view in saved_views(tmp_path) if view.name == "CON"))
    assert {view.name for view in saved_views(tmp_path)} == set(names) - {"CON"}
