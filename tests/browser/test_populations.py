import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import dashboard
from tests.browser.access import serious_violations
from tests.genetics.panels import child, draw, write_panel


def scores(user):
    return pd.read_csv(io.BytesIO(user.download(user.page.get_by_text("Scores as CSV"))))


def apply_filters(user):
    user.page.get_by_role("button", name="Apply and refit").click()
    expect(user.page.get_by_role("dialog")).to_be_hidden()
    user.picture()


def test_from_a_vcf_and_a_sheet_to_a_pdf(visit, server, public_data):
    user, folder = visit(server.link, theme="dark"), public_data / "genotypes/scrubjay_radseq"
    files = folder / "unlinked.filtered.recode.vcf.gz", folder / "retained.sampling.csv"
    user.drop(*files)
    assert "95 samples × 2,725 variants" in user.text(".sidebar")
    user.choose("Colour by", "decimallatitude")
    expect(user.page.locator(".colorbar")).to_contain_text("decimallatitude")
    user.choose("Colour by", "species")
    user.choose("Mark groups", "Both")
    user.choose("The middle panel", "Fst")
    user.picture("fst")
    assert serious_violations(user) == []

    user.press("Filters")
    user.picture("maf")
    assert serious_violations(user) == []
    user.field("Leave out regions").fill("nowhere:5-1")
    user.page.get_by_role("button", name="Apply and refit").click()
    expect(user.page.locator("#filter-problem")).to_contain_text("ends before it starts")
    user.field("Leave out regions").fill("")
    user.field("Sample call rate").fill("0.9")
    apply_filters(user)
    expected = dashboard.pca(files[0], sample_call_rate=0.9).scores
    table = scores(user)
    assert table["fitted"].tolist() == expected["fitted"].tolist()
    assert table["PC1"].abs().to_numpy() == pytest.approx(expected["PC1"].abs())
    assert user.text("#shapes").split() == ["projected", str((~expected["fitted"]).sum())]
    assert 'fill="none" stroke="currentColor"' in user.dots(), "projected samples are hollow"
    words = PdfReader(io.BytesIO(user.export("scores", "PDF"))).pages[0].extract_text()
    assert words.count(table["species"].mode()[0]) == 2, "at its centroid and in the legend"


def test_naming_refitting_and_undoing(user, tmp_path):
    counts = draw([40, 30, 20], 6000, fst=0.08, seed=3)
    counts[1] = child(np.random.default_rng(1), counts[0], counts[2])
    user.drop(*write_panel(tmp_path / "unlabelled", counts))
    first = scores(user)
    assert first["id"][~first["fitted"]].tolist() == ["S2"]
    user.press("Suggest clusters")
    expect(user.page.locator("#legend")).to_have_text(
        re.compile("Cluster 140Cluster 230Cluster 320")
    )
    user.picture()
    user.click(*first.loc[80, ["PC1", "PC2"]])
    user.type("Name for the selection", "=south")
    user.picture()
    assert user.status == "20 of 90 samples selected: named_group =south"
    user.choose("The middle panel", "Variants that differ")
    fst = float(re.search(r"Fst is ([\d.]+)", user.text("#contrast"))[1])
    assert fst == pytest.approx(0.06, abs=0.015)

    user.press("Refit without")
    user.picture()
    second = scores(user)
    assert second["fitted"].sum() == 69
    alike = np.corrcoef(second["PC1"][:70], first["PC1"][:70])[0, 1]
    assert alike > 0.9, "the axis keeps its sign"
    user.tab("Library")
    user.demo("Five populations")
    user.choose("Dataset", "unlabelled.bed")
    user.picture()
    assert scores(user)["fitted"].sum() == 69, "the menu returns to the refit"
    user.key("b")
    user.picture()
    assert scores(user)["PC1"].tolist() == first["PC1"].tolist()
    user.key("Control+z")
    expect(user.page.locator("#legend")).to_contain_text("Cluster 3")

    user.type("Find an id", "S7")
    assert user.status == "1 of 90 samples selected: sample S7"
    user.press("Pairs")
    x, y = first.loc[70:, ["PC1", "PC2"]].mean()
    user.drag([(x - 9, y - 9), (x + 9, y - 9), (x + 9, y + 9), (x - 9, y + 9), (x - 9, y - 7)])
    assert user.selected == 20


def test_an_inversion_that_is_kept_is_flagged_and_left_out_by_hand(visit, server, tmp_path):
    rng, counts = np.random.default_rng(2), draw([150], 4400, seed=5)
    arrangement = rng.binomial(2, 0.4, 150)[:, None]
    counts[:, 1050:1150] = rng.binomial(2, 0.2 + 0.3 * arrangement, (150, 100))
    user = visit(server.link, size=(1280, 720))
    user.drop(*write_panel(tmp_path / "inversion", counts))
    assert "No component" in user.caption("scree")
    user.press("Filters")
    user.page.get_by_label("Leave out regions that tell another story").uncheck()
    apply_filters(user)
    expect(user.page.locator("#causes")).to_contain_text("PC1 rests on one region")
    user.choose("The lower panel", "Loadings")
    user.picture("loadings")
    expect(user.field("Region")).to_have_value(re.compile(r"^6:\d+-\d+$"))
    user.drag([(10, 0), (150, 0.02)], chart="loadings")
    expect(user.field("Region")).to_have_value(re.compile(r"^1:\d+-\d+$"))
    user.page.get_by_role("button", name="Leave out", exact=True).click()
    user.page.wait_for_url("**exclude=1*")
    user.picture()
    user.press("Leave it out")
    expect(user.page.locator('[data-chart="scree"] + .caption')).to_contain_text("No component")
    assert re.search(r"exclude=1:[\d-]+,6:", user.page.url)


def test_the_names_of_116_populations_do_not_overlap(user, public_data):
    user.drop(public_data / "genotypes/smartpca_results/pca.WestEurasia.evec")
    user.choose("Mark groups", "Both")
    swatches = user.page.locator("#legend .swatch").evaluate_all("all => all.map(s => s.outerHTML)")
    assert len(set(swatches)) == 116
    boxes = user.page.locator(".annotation-text").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().toJSON())"
    )
    left, right, top, bottom = pd.DataFrame(boxes)[["left", "right", "top", "bottom"]].to_numpy().T
    meet = (left[:, None] < right - 2) & (top[:, None] < bottom - 2)
    assert len(boxes) > 25
    assert (meet & meet.T).sum() == len(boxes)


def test_the_flat_views_work_without_webgl(visit, server):
    user = visit(server.link, disposable=True)
    user.page.add_init_script(
        """const usual = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...more) {
            return kind.includes("webgl") ? null : usual.call(this, kind, ...more);
        };"""
    )
    user.page.reload()
    user.demo("Five populations")
    trace = user.figure()["data"][1]
    user.click(trace["x"][0], trace["y"][0])
    assert trace["name"] in user.status
    for chart in ("Density", "Pairs"):
        user.press(chart)
        assert user.page.locator(".no-webgl").count() == 0
    user.press("3D")
    expect(user.page.locator(".no-webgl")).to_be_visible()
