import io

import numpy as np
import pytest
from PIL import Image

import dashboard
from dashboard.spikes.simulate import simulate_day
from tests.samples import centre

_IN_SECOND_CELL = """([x, y]) => {
    const plot = document.querySelector('[data-chart="scores"] .js-plotly-plot');
    const box = plot.getBoundingClientRect(), {xaxis2: across, yaxis2: up} = plot._fullLayout;
    return [box.x + across._offset + across.d2p(x), box.y + up._offset + up.d2p(y)];
}"""


def ink(user):
    """Return how many pixels' worth of colour the chart has, and the mean of its fullest."""
    png = user.page.locator('[data-chart="scores"]').screenshot()
    picture = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), float)
    colourful = np.ptp(picture, axis=2)
    return colourful[colourful > 25].sum(), picture[colourful > 140].mean(axis=0)


def test_a_picture_looks_like_markers_and_takes_clicks_and_circles_in_pairs(user, tmp_path):
    waveforms, _, neurons = simulate_day(1, 5100)
    user.page.set_viewport_size({"width": 1700, "height": 1100})
    looks = []
    for count in (4900, 5100):
        np.savez(path := tmp_path / f"{count}.npz", waveforms=waveforms[:count])
        user.drop(path)
        looks.append(ink(user))
    (few, their_colour), (many, its_colour) = looks
    assert user.figure()["layout"]["images"]
    assert many == pytest.approx(few, rel=0.1)
    assert its_colour == pytest.approx(their_colour, abs=6)

    scores = dashboard.pca(path).coordinates[:, [0, 2]]
    user.press("Pairs")
    middle = np.array(centre(scores, neurons == 2), float)
    press, step = (user.page.evaluate(_IN_SECOND_CELL, (middle + by).tolist()) for by in (0, 1))
    user.click_pixel(*press)
    assert user.selected == pytest.approx((neurons == 2).sum(), rel=0.02)

    user.press("Circle")
    preview = user.page.locator(".outline path")
    user.page.mouse.move(*press)
    user.page.mouse.down()
    user.page.mouse.move(press[0] + 24, press[1] + 7, steps=3)
    box = preview.evaluate("ring => ring.getBoundingClientRect().toJSON()")
    user.page.mouse.up()
    user.settle()
    assert (box["width"], box["height"]) == pytest.approx((50, 50), abs=3)
    on_screen = press + (scores - middle) * np.subtract(step, press)
    away = np.hypot(*(on_screen - [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]).T)
    assert user.selected == pytest.approx((away <= box["width"] / 2).sum(), rel=0.03)
    assert preview.count() == 0
