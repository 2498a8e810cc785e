"""The genome's track, assignment, and the groups that a picture is made of."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.access import serious_violations
from tests.genetics.panels import draw, with_inversion, write_panel

NAMES = np.repeat(["coast", "hills", "lake", "plain"], 24)


def legend_line(user, name):
    return user.page.locator("#legend button").filter(has_text=name)


def drawn(user, chart, name):
    """Return the points of a trace, which Plotly has unpacked."""
    return user.page.evaluate(
        """([chart, name]) => {
            const plot = document.querySelector(`[data-chart="${chart}"] .js-plotly-plot`);
            const trace = plot._fullData.findLast((one) => one.name === name);
            return Array.from(trace.x, (x, place) => [x, trace.y[place]]);
        }""",
        [chart, name],
    )


def test_from_the_track_to_karyotypes_and_on_to_an_assignment(visit, server, tmp_path):
    counts = draw([24] * 4, 6600, fst=0.08, seed=7)
    copies = with_inversion(np.random.default_rng(0), counts, 620, 200)
    user = visit(server.link)
    user.drop(*write_panel(tmp_path / "ecotypes", counts, NAMES))
    user.picture("region")
    user.click(*drawn(user, "region", "AB")[0], chart="region")
    assert user.selected == (copies == 1).sum() and "karyotype AB at 3:" in user.status
    assert serious_violations(user) == []

    end = user.figure("genome")["layout"]["xaxis"]["range"][1]
    user.click(0.98 * end, 5, chart="genome")
    assert re.match(r"22:\d+-\d+, \d+ variants.$", user.caption("region"))
    # An answer of the server that arrives amid the scrolling takes a few turns back.
    track = user.page.locator('[data-chart="genome"]')
    for _ in range(5):
        for _ in range(20):
            user.page.mouse.wheel(0, -300)
        if "Chromosome:Mb" in track.text_content():
            break
    expect(track).to_contain_text("Chromosome:Mb")
    expect(user.page.get_by_text("Reset zoom")).to_be_hidden()
    user.press("Whole genome")
    assert user.figure("genome")["layout"]["xaxis"]["range"] == [0, end]

    legend_line(user, "coast").click()
    user.settle()
    for name, key, count in (
        ("lake", "Shift", 48),
        ("hills", "Control", 72),
        ("hills", "Shift", 48),
    ):
        legend_line(user, name).click(modifiers=[key])
        expect(user.page.locator("#status")).to_contain_text(f"{count} of 96")
    assert user.status.endswith("coast and lake")
    user.press("Ignore")
    expect(user.page.locator("#status")).to_contain_text("All 48 samples, besides 48 ignored")
    user.press("Undo refit")
    expect(user.page.locator("#status")).to_contain_text("All 96 samples")

    user.press("Ancestry")
    user.field("Assign by").click()
    user.page.get_by_role("option").first.click()
    user.picture("ancestry")
    user.drag([(24.5, 0.4), (47.5, 0.6)], chart="ancestry")
    assert user.selected == 24
    expect(legend_line(user, "hills")).not_to_have_class(re.compile("faint"))
    colleague = visit(server.link, theme="dark")
    colleague.page.goto(user.page.url)
    colleague.picture("confusion")
    assert colleague.status == user.status
    assert serious_violations(colleague) == []


def test_new_samples_are_coloured_by_their_assignment(visit, own_server, tmp_path):
    counts = draw([30] * 4, 4400, fst=0.1, seed=8)
    names, is_new = np.repeat(["coast", "hills", "lake", "far"], 30), np.arange(120) % 5 == 0
    user, known = visit(own_server.link), ~is_new & (names != "far")
    user.drop(*write_panel(tmp_path / "new", counts[is_new]))
    user.drop(*write_panel(tmp_path / "panel", counts[known], names[known]))
    user.tab("Compare")
    user.picture("placed")
    user.field("Assign by").click()
    user.page.get_by_role("option").first.click()
    user.picture("placed-ancestry")
    assert "18 of 24 samples. No group fits 6" in user.caption("placed-ancestry")
    drawn = [one for one in user.figure("placed")["data"] if "marker" in one]
    behind, front = (one for one in drawn if one.get("name") == "lake")
    assert behind["marker"]["color"] == front["marker"]["color"]
    assert behind["opacity"] < 0.5 and front["marker"]["symbol"] == "diamond"
    user.click(8.5, 0.5, chart="placed-ancestry")
    expect(user.page.locator(".ag-row-selected").first).to_contain_text("hills")
    user.press("Export groups")
    table = user.download(user.page.get_by_role("menuitem", name="Groups and shares as CSV"))
    assert pd.read_csv(io.BytesIO(table))["group"].fillna("far").tolist() == [*names[is_new]]
