"""Whether a unit answers the stimulus."""

from playwright.sync_api import expect

from tests.samples import spike_file


def test_events_are_added_from_the_panel_and_drawn(user, tmp_path):
    spike_file(spikes := tmp_path / "task.npz", 1200, 1, 91)
    (table := tmp_path / "log.csv").write_text(
        "Time (ms);Type\n2000;tone\n5000;tone\n900000;tone\n"
    )
    user.drop(spikes)
    user.choose("The upper panel", "Responses")
    expect(user.page.locator("[data-chart=responses] .message")).to_contain_text("has no events")
    with user.page.expect_file_chooser() as dialog:
        user.press("Add events…")
    dialog.value.set_files(table)
    user.picture("responses")
    user.type("After the event", 100)
    assert user.caption("responses") == "2 trials in bins of 5 ms. Not wholly recorded: 1 more."
    assert b"Time from tone (ms)" in user.export("responses", "SVG drawing")
