"""What a click or a circle on a main chart selects."""

import numpy as np
import pytest

import dashboard
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.pipeline import as_shown
from dashboard.analysis.selecting import describe, selected
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.core.selection import Circle, Group, Hill
from dashboard.spikes.simulate import simulate_day
from dashboard.web.gestures import rule_of


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Return a sort in which two units share the first neuron's cluster, and the neurons."""
    path = tmp_path_factory.mktemp("day") / "day.npz"
    waveforms, _, neurons = simulate_day(1, 1500)
    units = np.where((neurons == 1) & (np.arange(1500) % 2 == 0), 4, neurons)
    np.savez(path, waveforms=waveforms, unit=units)
    return as_shown(dashboard.pca(path)), neurons


@pytest.fixture(scope="module")
def europe(public_data):
    folder = public_data / "genotypes/hgdp_europe"
    bed, sheet = folder / "H938_Euro.LDprune.bed", folder / "H938.clst.txt"
    return as_shown(dashboard.pca(bed, labels=sheet, filters="none"))


def click_on(analysis, rows, **looks):
    at = np.median(analysis.coordinates[rows, :3], axis=0).tolist()
    return rule_of({"click": at, "xref": "x"}, analysis, View(**looks))


@pytest.mark.parametrize("chart", ["density", "surface"])
def test_a_histogram_gives_the_hill_whatever_its_units(day, chart):
    analysis, neurons = day
    for neuron in (1, 2):
        rule = click_on(analysis, neurons == neuron, chart=chart)
        assert isinstance(rule, Hill)
        assert (selected(analysis, rule) == (neurons == neuron)).mean() > 0.99


@pytest.mark.parametrize("chart", ["scatter", "scatter3d", "pairs"])
def test_a_scatter_gives_the_unit_only_where_that_is_the_cluster(day, chart):
    analysis, neurons = day
    assert click_on(analysis, neurons == 2, chart=chart) == Group("unit", "2")
    assert isinstance(click_on(analysis, neurons == 2, chart=chart, colour=NO_COLOUR), Hill)
    shared = click_on(analysis, neurons == 1, chart=chart)
    assert (selected(analysis, shared) == (neurons == 1)).mean() > 0.99


def test_a_hill_is_described_and_kept_in_the_address(day):
    analysis, neurons = day
    rule = click_on(analysis, neurons == 1)
    assert describe(analysis, rule).endswith("the dense region around the click")
    query = View(selection=rule).query()
    assert View.from_query(query).selection == rule
    assert View.from_query(query.replace("grain%22:%5B", "grain%22:%5B-")).selection is None


def test_a_hill_stands_for_the_other_day_s_hill(day):
    analysis, neurons = day
    view = View(chart="density", selection=click_on(analysis, neurons == 1, chart="density"))
    touched, other = Comparison(("a", "b"), analysis, analysis, None).masks(view)
    assert (touched == other).mean() > 0.99


def test_coloured_by_sex_a_click_on_the_sardinians_gets_them(europe):
    sardinians = (europe.dataset.annotations["group"] == "Sardinian").to_numpy()
    assert (selected(europe, click_on(europe, sardinians, colour="sex")) == sardinians).all()
    assert click_on(europe, sardinians) == Group("group", "Sardinian")


@pytest.mark.parametrize("aspect", [1, 0.4])
def test_a_circle_is_round_on_screen_at_any_scales(day, aspect):
    analysis, neurons = day
    x, y = np.median(analysis.coordinates[neurons == 2, :2], axis=0)
    across, up = 12, 9 * aspect  # released 15 from the press
    drawn = {"type": "circle", "x0": x, "x1": x + across, "y0": y, "y1": y + up}
    rule = rule_of({"drawn": drawn, "aspect": aspect}, analysis, View(scales="stretched"))
    mask = selected(analysis, rule)
    away = np.hypot(analysis.along(1) - x, (analysis.along(2) - y) / aspect)
    assert mask[away < 14.9].all() and not mask[away > 15.1].any()
    assert isinstance(rule, Circle) == (aspect == 1)
