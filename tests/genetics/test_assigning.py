"""Who a sample is, against a known truth."""

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.errors import EigenlensError
from tests.genetics import panels
from tests.genetics.panels import frequencies, masked, plink2, write_panel

NAMES = np.array(["north", "south", "west"])
GROUPS = np.arange(120) // 40


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """New samples: 30 of the groups, 15 admixed, and 10 of a population that the panel lacks."""
    rng, home = np.random.default_rng(0), tmp_path_factory.mktemp("study")
    chances = frequencies(rng, [1] * 4, 8000, 0.06)
    bed, *_ = write_panel(home / "panel", rng.binomial(2, chances[GROUPS]), NAMES[GROUPS])
    dashboard.pca(bed, home / "fit")
    shares = np.vstack([np.eye(3)[GROUPS[::4]], rng.dirichlet([4, 4, 4], 15)])
    new = rng.binomial(2, np.vstack([shares @ chances[:3], chances[[3] * 10]]))
    bed, *_ = write_panel(home / "new", masked(new, rng.uniform(0, 0.7, (55, 1))))
    column = dashboard.info(home / "panel.bed")["annotations"][0]
    return home, column, shares, dashboard.project(bed, home / "fit", home / "out", assign=column)


def test_members_get_their_group_and_strangers_none(study):
    *_, shares, placed = study
    table = placed.ancestry
    assert table["group"][:30].tolist() == NAMES[GROUPS[::4]].tolist()
    assert table["probability"][:30].min() > 0.8
    assert table["group"][45:].isna().all() and table["group"][30:45].isna().mean() > 0.9
    np.testing.assert_allclose(table.filter(like="share_")[:45], shares, atol=0.1)
    assert not table["poorly_explained"][:45].any()
    assert np.trace(placed.confusion) >= 119


def test_a_distant_stranger_is_said_to_be_explained_badly(study):
    home, column, *_ = study
    rng = np.random.default_rng(1)
    bed, *_ = write_panel(home / "far", rng.binomial(2, rng.uniform(0.05, 0.95, 8000), (3, 8000)))
    table = dashboard.project(bed, home / "fit", assign=column).ancestry
    assert table["poorly_explained"].all() and table["group"].isna().all()


def test_plink2_takes_a_group_as_a_keep_file(study, program, tmp_path):
    home = study[0]
    keep = "--keep", home / "out/keep-south.txt", "--write-samples"
    plink2(program, home / "new.bed", tmp_path / "kept", *keep)
    kept = pd.read_table(tmp_path / "kept.id")["IID"]
    assert kept.tolist() == [f"S{number}" for number in range(11, 21)]


@pytest.mark.parametrize(("chart", "word"), [("ancestry", "no group"), ("confusion", "west (3)")])
def test_a_folder_draws_the_bars_and_the_confusion(study, tmp_path, chart, word):
    dashboard.figure(study[0] / "out", tmp_path / "a.svg", chart=chart)
    assert f">{word}<" in (tmp_path / "a.svg").read_text()


def test_unlabelled_samples_of_one_file_are_assigned_and_a_wrong_label_shows(study, tmp_path):
    labels = np.where(np.arange(120) % 10 == 0, "", NAMES[GROUPS])
    labels[1] = "west"
    sheet = pd.DataFrame({"id": [f"S{n + 1}" for n in range(120)], "site": labels})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    analysis = dashboard.pca(study[0] / "panel.bed", labels=tmp_path / "sheet.csv", assign="site")
    assert (analysis.ancestry["group"] == NAMES[GROUPS]).mean() > 0.98
    assert analysis.confusion.loc["west", "north"] == 1
    assert analysis.scores["assigned_group"][:2].tolist() == ["north", "west"]
    assert not [flag for flag in analysis.flags if flag.subject == "assigned_group"]


def test_groups_that_cannot_be_told_apart_are_confused_and_get_no_certainty(study, tmp_path):
    labels = np.where((GROUPS == 0) & (np.arange(120) % 2 == 0), "twin", NAMES[GROUPS])
    sheet = pd.DataFrame({"id": [f"S{n + 1}" for n in range(120)], "site": labels})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    analysis = dashboard.pca(study[0] / "panel.bed", labels=tmp_path / "sheet.csv", assign="site")
    twins = analysis.confusion.loc[["north", "twin"], ["north", "twin"]].to_numpy()
    assert twins.sum() >= 39 and np.trace(twins) < 28
    assert analysis.ancestry["probability"][:40].median() < 0.7


def test_a_wrong_column_is_refused_with_the_right_ones(study):
    home, column, *_ = study
    with pytest.raises(EigenlensError, match=f"no groups called 'site'.*Choose from {column}"):
        dashboard.project(home / "new.bed", home / "fit", assign="site")


def test_held_out_europeans_get_their_population_and_absent_russians_none(public_data):
    bed = public_data / panels.HGDP
    given = {"labels": bed.with_name("H938.clst.txt"), "assign": "group"}
    truth = dashboard.pca(bed, **given).scores
    russian, held = truth["group"] == "Russian", np.arange(156) % 5 == 0
    found = dashboard.pca(bed, remove=[*truth["id"][held], "Russian"], **given).ancestry["group"]
    assert (found.astype(str) == truth["group"].astype(str))[held & ~russian].mean() > 0.9
    assert found[russian].isna().mean() > 0.8


def test_a_sample_with_hardly_a_call_gets_no_group(study):
    home, column, *_ = study
    counts = panels.read(home / "new.bed").matrix.block()[:3]
    counts[0, 40:] = np.nan
    table = dashboard.project(
        write_panel(home / "thin", counts)[0], home / "fit", assign=column
    ).ancestry
    assert table["too_few_calls"].tolist() == table["group"].isna().tolist() == [True, False, False]


def test_a_small_reference_knows_its_own_or_says_that_it_is_too_small(tmp_path):
    counts = panels.draw([16] * 3, 5000, fst=0.1, seed=1)
    names, places = NAMES.repeat(16), np.arange(48) % 16
    new = write_panel(tmp_path / "new", counts[places >= 6])[0]

    def assign(size):
        known = places < size
        panel = dashboard.pca(
            write_panel(tmp_path / f"panel{size}", counts[known], names[known])[0]
        )
        return dashboard.project(new, panel, assign=panel.dataset.group).ancestry["group"]

    assert (assign(6) == names[places >= 6]).mean() > 0.9
    with pytest.raises(EigenlensError, match="too small to test"):
        assign(3)


@pytest.mark.parametrize(("share", "is_absent"), [(1.0, True), (0.85, False), (0.3, False)])
def test_a_crowd_at_the_end_of_an_admixed_group_is_another_population(tmp_path, share, is_absent):
    """The panel lacks one source of its admixed group, whose members have up to 0.92 of it."""
    rng = np.random.default_rng(3)
    chances = frequencies(rng, [1] * 4, 8000, 0.2)
    mixed = lambda part: np.outer(part, chances[2]) + np.outer(1 - part, chances[3])  # noqa: E731
    panel = np.vstack([chances[GROUPS[:80]], mixed(rng.uniform(0.2, 0.92, 120))])
    names = np.append(NAMES[GROUPS[:80]], ["mixed"] * 120)
    bed, *_ = write_panel(tmp_path / "panel", rng.binomial(2, panel), names)
    reference = dashboard.pca(bed)
    new = mixed(np.append(np.full(40, share), rng.uniform(0.25, 0.75, 20)))
    bed, *_ = write_panel(tmp_path / "new", rng.binomial(2, new))
    groups = dashboard.project(bed, reference, assign=reference.dataset.group).ancestry["group"]
    assert (groups[:40].isna() if is_absent else groups[:40] == "mixed").mean() > 0.9
    assert (groups[40:] == "mixed").mean() >= 0.9
