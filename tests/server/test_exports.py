"""What leaves the page is what was done."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from dashboard.analysis.edits import NAMED, Edit, How, Method
from dashboard.analysis.selecting import Units, describe
from dashboard.charts.export.numbers import numbers_of
from dashboard.charts.named import placements
from dashboard.charts.style import GREY
from dashboard.core.selection import Circle, Group
from dashboard.errors import EigenlensError
from dashboard.genetics.simulate import Populations
from dashboard.server import auto_sorting, comparing, editing
from dashboard.server.exporting import Screen
from dashboard.spikes.editing import Sort
from dashboard.spikes.simulate import simulate_day
from tests.hosting.labs import current, ready
from tests.samples import spike_file, teaching_file
from tests.server.bench import tables_of

EVERYTHING = Circle((1, 2), (0, 0), 1e9)


def with_units(bench, name, seed, **more):
    neurons = simulate_day(1, 1200, seed)[2]
    spike_file(name, 1200, 1, seed, **{"unit": neurons} | more)
    return bench.drop(name), neurons


def traces(report, letter):
    return report.figure.lettered[letter].figure["data"]


def downloaded(bench, name, view):
    return pd.read_csv(io.BytesIO(bench.get(f"download/{name}{view.query()}").data))


def test_a_repeat_is_told_as_a_repeat(bench):
    first, _ = with_units(bench, "monday.npz", 70)
    spike_file("tuesday.npz", 1200, 2, 70)
    second = bench.drop("tuesday.npz")
    days = [bench.lab.whole(view.dataset, 1) for view in (first, second)]
    bench.run(auto_sorting.repeat_sort, ("monday.npz", "tuesday.npz"), *days, False)
    for report in bench.repeat(second)[1:]:
        assert "repeating the sort of monday.npz with fixed templates" in report.record["methods"]
        assert "automatically" not in report.record["methods"]
    bench.run(auto_sorting.sort_automatically, bench.lab.request(second), False)
    assert "repeat" not in bench.report(second).record["methods"]


def test_a_repeat_that_the_first_release_stored_is_told_in_its_own_words(bench):
    view, neurons = with_units(bench, "stored.npz", 71)
    log = bench.shown(view).labelling
    log.save(Sort.of(neurons), "Repeated the sort of a.npz", How(Method("automatic together")))
    assert bench.shown(view).labelling.history.done[-1].how == Edit(How(Method.ARRAY_OR_REPEAT)).how
    assert "Repeated the sort of a.npz." in bench.report(view).record["methods"]


def test_a_refit_without_a_group_tells_of_the_group_and_of_its_multiplied_scores(bench, tmp_path):
    bed = Populations(80, 1500, (0.03, 0.03), admixed=0).write_plink(tmp_path / "drift")
    view = bench.drop(*(bed.with_suffix(end).name for end in (".bed", ".bim", ".fam")))
    assert "shrinkage" not in bench.report(view).record["methods"]
    bench.name(view, outside := np.arange(80) < 12, "islanders")
    refit = bench.lab.refit(view, ~outside)
    factor = 1 / bench.shown(refit).outcome.model.shrinkage[0]
    assert factor > 1.05
    for methods in (report.record["methods"] for report in bench.repeat(refit)[1:]):
        assert "scores of 12 projected samples" in methods and f"PC1 × {factor:.2f}" in methods
        assert "named by hand" in methods and "“islanders” (12 samples)" in methods
        assert f"12 not chosen ({NAMED} islanders)" in methods
    part = bench.lab.refit(view, np.arange(80) >= 6)
    assert "6 not chosen." in bench.report(part).record["methods"]


def test_after_a_refit_on_some_units_every_table_has_every_spike(bench):
    view, neurons = with_units(bench, "refit.npz", 72)
    refit = bench.lab.refit(view, neurons != 2)
    assert len(bench.shown(refit).dataset) == (neurons != 2).sum()
    for report in bench.repeat(refit)[1:]:
        found = tables_of(report)
        assert found["scores.csv"]["unit"].tolist() == neurons.tolist()
        assert found["labels.csv"]["unit"].tolist() == neurons.tolist()
        assert found["scores.csv"]["fitted"].tolist() == (neurons != 2).tolist()
        assert len(report.tables["units"]) == 3 and "3 units" in report.record["methods"]
        assert f"the {(neurons == 2).sum()} spikes left out of the fit" in report.figure.caption
    assert len(downloaded(bench, "scores.csv", refit)) == 1200


def test_units_of_several_electrodes_are_counted_and_averaged_apart(bench):
    electrode = np.arange(1200) % 2 + 4
    waveforms, times_s, neurons = simulate_day(1, 1200, 73)
    waveforms = waveforms * np.where(electrode == 4, 1, 3)[:, None]
    np.savez("both.npz", waveforms=waveforms, times=times_s, unit=neurons, electrode=electrode)
    view = bench.drop("both.npz").but(electrode="all", colour="unit")
    for report in bench.repeat(view)[1:]:
        assert "6 units" in report.record["methods"] and len(report.tables["units"]) == 6
        means = {one["name"]: one["y"][:-1] for one in traces(report, "b") if one.get("name")}
        assert len(means) == 6
        own = waveforms[(electrode == 5) & (neurons == 1)].mean(axis=0)
        assert means["electrode 5 unit 1"] == pytest.approx(own, abs=0.01)


@pytest.mark.parametrize("graded", [False, True])
def test_noise_is_grey_and_0_everywhere(bench, graded):
    view, neurons = with_units(bench, "noisy.npz", 74 + graded)
    if graded:
        editing.describe_unit(bench.shown(view), current(bench.lab, view), 2, "grade", "noise")
    else:
        bench.edit(view, "noise", Group("unit", "2"))
    expected = np.where(neurons == 2, 0, neurons).tolist()
    for name in ("scores.csv", "units.csv"):
        assert downloaded(bench, name, view)["unit"].tolist() == expected
    for report in bench.repeat(view)[1:]:
        found = tables_of(report)
        assert [found[name]["unit"].tolist() for name in ("scores.csv", "labels.csv")] == [
            expected
        ] * 2
        assert found["units.csv"]["unit"].tolist() == [1, 3]
        colours = {
            one["name"]: one["marker"]["color"] for one in traces(report, "a") if "name" in one
        }
        assert (
            colours.keys() == {"in no unit", "unit 1", "unit 3"} and colours["in no unit"] == GREY
        )
        assert f"in no unit: {(neurons == 2).sum()} spikes" in report.record["methods"]
    (noise,) = bench.shown(view).sort.noise_units
    assert describe(bench.shown(view), Units((noise,))).endswith("selected: noise")


def test_an_outline_around_units_and_noise_leaves_the_noise_alone(bench):
    view, neurons = with_units(bench, "kept.npz", 76)
    bench.edit(view, "noise", Group("unit", "2"))
    with pytest.raises(EigenlensError, match="Select a unit"):
        bench.edit(view, "split", Units((4,)))
    bench.edit(view, "merge", EVERYTHING)
    bench.edit(view, "grade", EVERYTHING, "multi")
    assert ((bench.shown(view).scores["unit"] == 0) == (neurons == 2)).all()
    bench.edit(view, "make", Units((4,)))
    assert ((bench.shown(view).scores["unit"] == 5) == (neurons == 2)).all()


def test_files_are_named_for_the_electrode_and_the_day_that_they_hold(bench):
    array, _ = with_units(bench, "grid.npz", 77, electrode=np.arange(1200) % 2 + 11)
    teaching_file("days.mat", 300)
    days = bench.drop("days.mat")
    days = days.but(other=f"{days.dataset}:2")
    for name, view, expected in (
        ("scores.csv", array, "grid-electrode-11-scores.csv"),
        ("scores.csv", array.but(electrode=12), "grid-electrode-12-scores.csv"),
        ("units.csv", array, "grid-units.csv"),
        ("projected.csv", days, "days-2-on-days-1-projected.csv"),
    ):
        bench.report(view, "compare" if view.other else "explore")
        header = bench.get(f"download/{name}{view.query()}").headers["Content-Disposition"]
        assert re.search("filename=(.*)", header)[1] == expected
    screen = Screen(bench.lab, "compare", days)
    names = [ready(screen.file_name, "a.png", chart) for chart in ("reference", "own")]
    assert names == ["days-1-a.png", "days-2-a.png"]


def test_placed_samples_are_exported_on_their_own_axes_whatever_explore_shows(bench, tmp_path):
    # So many that the reference is drawn as a picture.
    for name, count in (("panel", 5200), ("new", 20)):
        Populations(count, 300, seed=count).write_plink(tmp_path / name)
    panel, new = (bench.drop(*sorted(tmp_path.glob(f"{name}.*"))) for name in ("panel", "new"))
    view = panel.but(other=f"{new.dataset}:1", chart="pairs", x=3, y=4, filters="none")
    comparison = ready(lambda: comparing.compare(bench.lab, view))
    figure = placements.chart(comparison, view)[0]
    exported = Screen(bench.lab, "compare", view).chart("placed", figure)
    numbers = numbers_of(exported.lettered["a"].figure)
    across = numbers[next(name for name in numbers if name.startswith("PC3"))]
    expected = np.sort(comparison.reference.coordinates[:, 2])
    assert np.sort(across[:5200]) == pytest.approx(expected, abs=1e-4)
