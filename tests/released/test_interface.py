"""The options, functions and addresses of each release keep their meaning."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest

from dashboard.analysis.view import View
from tests.released.freeze import RELEASED, interface

RELEASES = [json.loads(path.read_text()) for path in RELEASED.glob("*/interface.json")]
# Every key that a saved view can hold, each with a value that is not its default.
ADDRESS = (
    "job=j1&dataset=67435ea99b3d&recording=2&electrode=all&components=4&scale=standard"
    "&filters=none&chromosomes=1-22&exclude=6:1-9,23&drop_sex_contigs=False&drop_failed=True"
    "&variant_call_rate=0.9&sample_call_rate=0.8&maf=0.05&prune_r2=0.3&kinship=0.2&outlier_sd=6.0"
    "&alignment=refined&subset=4adf0e14d4cc&earlier=subset%3D%7Cmaf%3D0.1&other=8e7839f6e3e3:1"
    "&days=a1:1,b2:2&section=pairs&neuron=3&pair=1,1,2,2,3&verdicts=unsure&chart=pairs&x=2&y=3&z=4"
    "&colour=site&shape=lane&marks=both&scales=stretched&bins=40&counts=log&drag=pan&click=point"
    "&refractory_ms=2.0&longest_ms=80.0&rebuilt_from=5&measure=2&component=2&against=north"
    "&upper=history&middle=fst&lower=loadings&queue=3,1,2&selected_in=own"
)
POLYGON = {"axes": [1, 2], "x": [0.0, 1.0, 1.0], "y": [0.0, 0.0, 1.0], "rule": "polygon"}
SELECTIONS = [
    POLYGON,
    {"axes": [1, 3], "centre": [0.5, 1.0], "radius": 2.0, "rule": "circle"},
    {"axes": [1, 2, 3], "point": [0.5, 1.0, 2.0], "rule": "dense"},
    {"annotation": "site", "label": "Île", "rule": "group"},
    {"row": 4, "rule": "point"},
    {"rows": [4, 5], "rule": "rows"},
    {"text": "S1", "rule": "search"},
    {"units": [1, 3], "rule": "units"},
    {"x": [0.1, 0.2], "y": [-9.0, 3.0], "among": POLYGON, "rule": "waveform box"},
    {"measure": 1, "outline": POLYGON, "rule": "time outline"},
    {"source": POLYGON, "threshold": 40.0, "rule": "template"},
]


@pytest.fixture(scope="module")
def present():
    return json.loads(json.dumps(interface()))


@pytest.mark.parametrize("released", RELEASES)
def test_every_option_is_there_with_its_default_and_choices(released, present):
    for command, options in released["options"].items():
        for flag, was in options.items():
            now = present["options"][command][flag]
            assert set(now["choices"]) >= set(was["choices"]), (command, flag)
            assert now | {"choices": []} == was | {"choices": []}, (command, flag)


@pytest.mark.parametrize("released", RELEASES)
def test_every_function_takes_what_it_took(released, present):
    for name, parameters in released["functions"].items():
        now = present["functions"][name]
        placed = [one for one in parameters if one[1] != "KEYWORD_ONLY"]
        assert now[: len(placed)] == placed, name
        assert [one for one in parameters if one not in now] == [], name
        assert [one for one in now if one[2] == "required" and one not in parameters] == [], name


@pytest.mark.parametrize("selection", SELECTIONS, ids=lambda rule: rule["rule"])
def test_an_address_keeps_every_key(selection):
    view = View.from_query(f"{ADDRESS}&{urlencode({'selection': json.dumps(selection)})}")
    kept = dict(parse_qsl(view.query()[1:]))
    assert json.loads(kept.pop("selection")) == selection
    assert kept == dict(parse_qsl(ADDRESS))
    assert (view.fit_options.maf, view.fit_options.drop_sex_contigs) == (0.05, False)
    assert view.before_refit().fit_options.maf == 0.1
