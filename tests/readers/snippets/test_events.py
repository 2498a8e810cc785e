"""Events in the files of acquisition systems, against neo, pynwb and known contents."""

import shutil
import struct
from collections import Counter

import h5py
import numpy as np
import pytest
from neo.rawio import BlackrockRawIO, NeuralynxRawIO, PlexonRawIO
from pynwb import TimeSeries
from pynwb.behavior import BehavioralEvents
from pynwb.misc import IntervalSeries

import dashboard
from dashboard.readers.contract import ReadOptions
from dashboard.readers.drops import read_drop
from dashboard.readers.formats import recognise
from tests.readers.snippets import writers
from tests.readers.snippets.checks import only, recordings
from tests.readers.snippets.test_nwb import TRUTH, add_series, new_file

SPIKES = writers.simulate(30)


def pairs(dataset):
    return [(round(time_s, 6), name) for time_s, name in dataset.events.to_numpy().tolist()]


def nev_with(path, packets, version=(2, 3)):
    """A packet is ticks, id, reason or character set, and data. Id 1 is a spike."""
    writers.nev(path, SPIKES, version)
    start, size = struct.unpack_from("<II", content := path.read_bytes(), 12)
    form = "<QHBx" if version >= (3, 0) else "<IHBx"
    data = [(struct.pack(form, *packet) + rest).ljust(size, b"\0") for *packet, rest in packets]
    path.write_bytes(content[:start] + b"".join(data))
    return path


def neuralynx_events(path, times_us, texts):
    header = b"######## Neuralynx Data File Header\r\n-FileType Event\r\n-RecordSize 184\r\n"
    records = (struct.pack("<6xQ42x128s", *row) for row in zip(times_us, texts, strict=True))
    path.write_bytes(header.ljust(16_384, b"\0") + b"".join(records))
    return path


@pytest.mark.parametrize("version", [(2, 3), (3, 0)])
def test_nev_has_digital_words_serial_bytes_and_comments(version, tmp_path):
    packets = [
        (100, 1, 0, b""),
        (3000, 0, 1, struct.pack("<H", 40_000)),
        (6000, 0, 129, b"A"),
        (7000, 0, 64, b"\7"),  # a periodic sample of the inputs
        (9000, 0xFFFF, 0, b"\1\2\3\4reward\0left over"),
        (12_000, 0xFFFF, 1, b"\1\2\3\4" + "Töne".encode("utf-16-le")),
        (15_000, 1, 0, b""),
    ]
    dataset = only(nev_with(tmp_path / "a.nev", packets, version))
    expected = [(0.1, "digital 40000"), (0.2, "serial 65"), (0.3, "reward"), (0.4, "Töne")]
    assert (len(dataset), pairs(dataset)) == (2, expected)


def test_events_stay_with_their_run_of_the_clock(tmp_path):
    packets = [(900_000, 1, 0, b""), (930_000, 0, 1, b"\1"), (3000, 0xFFFF, 0, b"....again")]
    packets += [(6000, 1, 0, b""), (9000, 0, 1, b"\2"), (30_000, 1, 0, b"")]
    first, second = recordings(nev_with(tmp_path / "a.nev", packets))
    assert pairs(first) == [(31.0, "digital 1")]
    assert pairs(second) == [(0.1, "again"), (0.3, "digital 2")]


def test_real_digital_packets_agree_with_neo(public_data, tmp_path):
    real = (public_data / "spikes/blackrock_limblab/datafile001.nev").read_bytes()
    (tmp_path / "a.nev").write_bytes(real + struct.pack("<IH98x", 300_000, 1))
    events = only(tmp_path / "a.nev").events
    oracle = BlackrockRawIO(str(tmp_path / "a"))
    oracle.parse_header()
    channel = list(oracle.header["event_channels"]["name"]).index("digital_input_port")
    ticks, _, labels = oracle.get_event_timestamps(0, 0, channel)
    assert len(events) == len(ticks) == 39_139
    np.testing.assert_allclose(events["time_s"], ticks / 30_000)
    assert events["event"].tolist() == [f"digital {label}" for label in labels]


def test_plx_channels_and_strobed_words_agree_with_neo(public_data, tmp_path):
    real = (public_data / "spikes/plexon_jaga/Sample_JAGA_acquisition.plx").read_bytes()
    added = [(54_236, 3, 0), (108_472, 257, 12), (162_708, 257, 40_000), (216_944, 3, 0)]
    blocks = b"".join(struct.pack("<HHIHH4x", 4, 0, *block) for block in added)
    (tmp_path / "a.plx").write_bytes(real + blocks)
    expected = [(1, "Event3"), (2, "StimOnset 12"), (3, "StimOnset 40000"), (4, "Event3")]
    assert pairs(only(tmp_path / "a.plx")) == expected
    oracle = PlexonRawIO(str(writers.plx(tmp_path / "b.plx", SPIKES)), progress_bar=False)
    oracle.parse_header()
    times_s = oracle.rescale_event_timestamp(oracle.get_event_timestamps(0, 0, 0)[0], "float64")
    assert pairs(only(tmp_path / "b.plx")) == [(round(time_s, 6), "Event1") for time_s in times_s]


def test_plx_events_follow_a_reset(tmp_path):
    ticks = np.r_[SPIKES.ticks[:20] + 10**6, SPIKES.ticks[:10]]
    for part in recordings(writers.plx(tmp_path / "a.plx", SPIKES.but(ticks=ticks))):
        np.testing.assert_array_equal(part.events["time_s"], part.times_s)


def test_real_neuralynx_events_agree_with_neo(public_data, tmp_path):
    shutil.copy(public_data / "spikes/neuralynx_nse/Events.nev", tmp_path)
    oracle = NeuralynxRawIO(str(tmp_path))
    oracle.parse_header()
    channels = range(oracle.event_channels_count())
    stamps = {
        oracle.internal_event_ids[n]: oracle.get_event_timestamps(0, 0, n)[0] for n in channels
    }
    truth = SPIKES.but(ticks=SPIKES.ticks * 1000 + 22 * 10**9)
    events = only(writers.neuralynx(tmp_path / "SE1.nse", truth)).events
    assert len(events) == sum(map(len, stamps.values())) == 5409
    sixes = events["time_s"][events["event"] == "TTL input, port 1: 6"]
    np.testing.assert_allclose(sixes, stamps[11, 6] / 1e6, rtol=0, atol=1e-7)


def test_another_sessions_events_are_named_and_left_out(public_data):
    about = dashboard.info(public_data / "spikes/neuralynx_nse")
    assert "events" not in about
    assert "Events.nev has none between" in about["facts"]["Events left out"]


def test_each_neuralynx_file_takes_the_events_of_its_own_number(tmp_path):
    for serial, text in {"": b"first", "_0001": b"second"}.items():
        neuralynx_events(tmp_path / f"Events{serial}.nev", [4000], [text])
        writers.neuralynx(tmp_path / f"SE1{serial}.nse", SPIKES)
    given = sorted(tmp_path.iterdir())
    drop = read_drop(given, ReadOptions())
    assert [pairs(one.first) for one in drop.found] == [[(0.004, "first")], [(0.004, "second")]]
    assert not drop.refused
    # To `match`, an event file is a partner and no day.
    assert recognise(given[0]).gather(given[0], given) == (given[2], given[0])


def test_neuralynx_events_from_elsewhere_join_the_spikes(tmp_path):
    (tmp_path / "other").mkdir()
    events = neuralynx_events(tmp_path / "other/Events.nev", [4000, 5000], [b"go"] * 2)
    spikes = writers.neuralynx(tmp_path / "SE1.nse", SPIKES)
    assert dashboard.info([spikes, events])["events"] == {"go": 2}
    assert dashboard.info(spikes, events=events)["events"] == {"go": 2}
    assert read_drop([events], ReadOptions(), [only(spikes)]).sheets_for_open == [events]


@pytest.mark.parametrize(("kept", "count"), [(16_384 + 200, 1), (100, 0)])
def test_cut_neuralynx_events_leave_the_spikes_whole(kept, count, tmp_path):
    events = neuralynx_events(tmp_path / "Events.nev", [4000, 5000], [b"go"] * 2)
    events.write_bytes(events.read_bytes()[:kept])
    about = dashboard.info([writers.neuralynx(tmp_path / "SE1.nse", SPIKES), events])
    assert (about["observations"], about.get("events", {}).get("go", 0)) == (30, count)
    assert ("Events left out" in about["facts"]) == (not count)


@pytest.mark.filterwarnings("ignore:BehavioralEvents is deprecated")
def test_nwb_has_trials_by_condition_and_series_and_survives_damage(tmp_path):
    with new_file(path := tmp_path / "a.nwb") as file:
        add_series(file, "a", [0, 1, 2, 3], TRUTH.steps * 1e-6)
        for name in ("side", "contrast", "cue_time", "number", "reaction_time"):
            file.add_trial_column(name, name)
        for n in range(6):
            cue_s = n + 0.25 if n else np.nan
            more = {"side": "LR"[n % 2], "contrast": [0.1, 0.5][n // 4], "reaction_time": n / 9}
            file.add_trial(float(n), n + 0.5, cue_time=cue_s, number=n, **more)
        file.add_epoch(0.0, 9.0, tags=["sleep", "dark"])
        licks = TimeSeries(name="licks", data=[1, 1, 1], unit="n", timestamps=[0.1, 0.2, 0.3])
        file.add_acquisition(BehavioralEvents(licks))
        file.add_acquisition(TimeSeries(name="speed", data=[1, 2], unit="m", timestamps=[0.1, 0.2]))
        file.add_stimulus(
            IntervalSeries(name="laser", data=[1, -1, 1, -1], timestamps=[1.0, 1.5, 3.0, 3.5])
        )
        rewards = file.create_events_table(name="rewards", description="drops")
        rewards.add_row(timestamp=2.5)
    dataset = only(path)
    assert Counter(dataset.events["event"]) == {
        **{"trials": 6, "trials: side L": 3, "trials: side R": 3, "trials: contrast 0.1": 4},
        **{"trials: contrast 0.5": 2, "trials: stop_time": 6, "trials: cue_time": 5},
        **{"epochs": 1, "epochs: stop_time": 1, "licks": 3, "laser start": 2, "laser stop": 2},
        "rewards": 1,
    }
    assert [time_s for time_s, name in pairs(dataset) if name == "trials: side R"] == [1, 3, 5]
    assert dataset.events["event"].cat.categories[0] == "trials"
    assert dataset.started == "2020-01-01T00:00:00+00:00"
    with h5py.File(path, "a") as file:
        del file["intervals/trials/start_time"]
        file["intervals/trials/start_time"] = [b"soon"] * 6
    damaged = only(path)
    assert damaged.facts["Events left out"] == "/intervals/trials is damaged"
    assert (len(damaged), len(damaged.events)) == (40, 10)
