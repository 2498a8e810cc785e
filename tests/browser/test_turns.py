"""The workbench stays mounted, follows an outline live, and is right whatever answers cross."""

import io
import re
from functools import partial

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import dashboard
from tests.browser.test_same_state import _SHOWN, fresh_load
from tests.samples import centre, spike_file

CALLBACKS = "**/_dash-update-component*"


@pytest.fixture
def array(tmp_path):
    """Return a file of two electrodes, and the first one's waveforms, scores and neurons."""
    path, electrode = tmp_path / "turns.npz", np.repeat([1, 2], 900)
    waveforms, _, neurons = spike_file(path, count=1800, seed=31, electrode=electrode)
    scores = dashboard.pca(path, electrode=1).coordinates
    return path, waveforms[:900], scores, neurons[:900]


def box_around(scores, rows):
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return np.array(centre(scores, rows), float) + 14 * np.array(corners)


def causes_of(user, act):
    """Return what brought on each callback, but for the lookout's."""
    causes = []

    def note(request):
        if "_dash-update" in request.url:
            causes.append(request.post_data_json["changedPropIds"])

    user.page.on("request", note)
    act()
    user.page.remove_listener("request", note)
    return [cause for cause in causes if cause != ["look.data"]]


def hold(user, cause):
    """Keep back the answers to callbacks with this cause. Return a list that they come to."""
    held = []

    def handle(route):
        if cause in str(route.request.post_data_json["changedPropIds"]):
            return held.append(partial(route.fulfill, response=route.fetch()))
        return route.continue_()

    user.page.route(CALLBACKS, handle)
    return held


def answered(user, held):
    """Return a function that lets the first answer through, once the server has given it."""
    while not held:
        user.page.wait_for_timeout(20)
    return held[0]


def test_gestures_take_few_callbacks_on_a_page_that_stays(visit, own_server, array):
    path, waveforms, scores, neurons = array
    user = visit(own_server.link, disposable=True)
    user.drop(path)
    chart = user.page.locator('[data-chart="scores"] .js-plotly-plot').element_handle()
    scripts = user.page.evaluate(
        "performance.getEntriesByType('resource').map(one => one.toJSON())"
    )
    assert not any("dash_ag_grid" in one["name"] for one in scripts)
    assert 1e6 < sum(one["transferSize"] for one in scripts) < 3e6

    corners = box_around(scores, neurons == 1)
    inside = ((scores[:, :2] > corners[0]) & (scores[:, :2] < corners[2])).all(axis=1)
    user.drag(corners, release=False)
    user.settle()
    previewed = user.selected
    assert previewed == pytest.approx(inside.sum(), rel=0.05) and "selection=" not in user.page.url
    mean = np.array(user.figure("waveform")["data"][-1]["y"][:48], float)
    assert mean == pytest.approx(waveforms[inside].mean(axis=0), abs=0.5)
    user.page.mouse.up()
    user.settle()
    assert user.selected == previewed and "selection=" in user.page.url
    assert user.page.locator(".scatterlayer .point").count() < 30

    steps = [(user.key, key) for key in ("u", "Control+z", "n", "p")] + [(user.press, "Density")]
    for act, what in steps:
        assert 1 <= len(causes_of(user, partial(act, what))) <= 3, what
    user.drag(corners)
    user.key("f")
    user.picture()
    expect(user.page.get_by_role("button", name="Undo refit")).to_be_visible()
    assert chart.evaluate("chart => chart.isConnected")


def test_a_late_preview_does_not_paint_over_the_selection(user, array):
    path, _, scores, neurons = array
    user.drop(path)
    held = hold(user, "sketch")
    user.drag(corners := box_around(scores, neurons == 1), release=False)
    answer = answered(user, held)
    user.page.mouse.move(*user.pixel(*(corners[0] - 30)))
    user.page.mouse.up()
    user.settle()
    shown = user.page.evaluate(_SHOWN)
    answer()
    user.page.wait_for_timeout(300)
    assert user.selected > 50 and user.page.evaluate(_SHOWN) == shown


def test_dots_lie_under_their_labels_and_stay_dots_on_paper(user, array):
    path, _, scores, _ = array
    user.drop(path)
    screen = np.asarray(Image.open(io.BytesIO(user.page.screenshot())).convert("RGB"), int)
    for row in (*scores[:, :2].argmin(axis=0), *scores[:, :2].argmax(axis=0)):
        left, top = user.pixel(*scores[row, :2])
        assert np.ptp(screen[int(top), int(left)]) > 80, "a dot has a colour"
        user.page.mouse.move(left, top)
        expect(user.page.locator(".hovertext")).to_have_text(re.compile(rf"^{row + 1}$"))
    user.click(*scores[0, :2])
    for chart, least in (("scores", 900), ("waveform", 150)):
        drawing = user.export(chart, "SVG drawing")
        assert b"<image" not in drawing
        assert drawing.count(b"<use") + drawing.count(b"M ") > least


def test_an_answer_that_comes_late_is_mended(visit, server, array):
    path, _, scores, neurons = array
    user, mirror = visit(server.link), visit(server.link)
    user.drop(path)
    user.click(*centre(scores, neurons == 2))
    held = hold(user, "make")
    user.page.keyboard.press("u")
    answer = answered(user, held)
    user.page.get_by_text("Density", exact=True).click()
    user.page.locator('[data-chart="scores"] .heatmaplayer image').first.wait_for()
    answer()
    user.settle()
    mirror.context.add_cookies(user.context.cookies())
    assert user.page.evaluate(_SHOWN) == fresh_load(user, mirror)
    assert "unit 1" in user.text("#legend")
