"""Events in the library: dropped with their recording or later, through edits, over days."""

import numpy as np
import pandas as pd

from dashboard.analysis.selecting import Units
from dashboard.charts.named.response_charts import of_selection
from dashboard.spikes.simulate import simulate_day
from dashboard.web.compare.responses import over_the_days
from tests.hosting.labs import ready
from tests.samples import spike_file


def day_file(day, **more):
    _, times_s, neurons = simulate_day(day, 900, 90)
    spike_file(name := f"visit{day}.npz", 900, day, 90, unit=neurons, **more)
    return name, times_s, neurons


def table(name, onsets_s):
    pd.DataFrame({"onset": onsets_s, "event": "flash"}).to_csv(name, index=False)
    return name


def spikes_drawn(figure, trace, n_trials):
    return round(figure["data"][trace]["y"].sum() * n_trials * 0.01)


def spikes_near(train_s, onsets_s):
    lags_s = np.subtract.outer(train_s, onsets_s) + 1e-9
    return np.count_nonzero((lags_s >= -0.2) & (lags_s < 0.5))


def test_responses_follow_the_tables_the_days_and_the_edits(bench):
    (first, times_s, units), (second, later_s, later_units) = (
        day_file(day, electrode=np.full(900, 4 + day)) for day in (1, 2)
    )
    onsets = [2.0, 5.0, 9.0], [3.0, 7.0]
    view = bench.drop(first, table("stimuli.csv", onsets[0]))
    other = bench.drop(second)
    assert bench.shown(other).dataset.events is None
    assert bench.drop(table("later.csv", onsets[1]), onto=other.dataset) == other
    assert " --events stimuli.csv " in bench.script(view).text

    days = view.but(other=f"{other.dataset}:1", neuron=1)
    figure, caption = ready(over_the_days, bench.lab, days)
    assert caption.startswith("5 trials")
    assert spikes_drawn(figure, 0, 3) == spikes_near(times_s[units == 1], onsets[0])
    assert spikes_drawn(figure, 1, 2) == spikes_near(later_s[later_units == 1], onsets[1])

    bench.edit(view, "merge", Units((1, 2)))
    figure, _ = of_selection(bench.shown(view), view, None)
    drawn = {spikes_drawn(figure, trace, 3) for trace in (0, 1)}
    assert drawn == {spikes_near(times_s[rows], onsets[0]) for rows in (units < 3, units == 3)}
