"""Runs the manual's commands and programs on simulated files with the names that it uses."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.cli import main
from dashboard.spikes.simulate import RATE_HZ, simulate_day
from tests.genetics.panels import draw, variants

CHECKOUT = Path(__file__).resolve().parents[1]
# The tutorials come first, as other pages use their result folders.
PAGES = sorted(
    [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")],
    key=lambda page: page.stem not in ("genotypes", "spikes"),
)


def blocks():
    return [
        found
        for page in PAGES
        for found in re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.S)
    ]


def write_vcf(path, counts, ids):
    calls = pd.DataFrame(np.array(["0/0", "0/1", "1/1"])[counts.T.astype(int)], columns=ids)
    sites = variants(len(calls)).set_axis(["#CHROM", "POS", "ID", "ALT", "REF"], axis=1)
    sites = sites[["#CHROM", "POS", "ID", "REF", "ALT"]].assign(QUAL=".", FILTER=".", INFO=".")
    rows = sites.assign(FORMAT="GT").join(calls).to_csv(sep="\t", index=False)
    path.write_text(f"##fileformat=VCFv4.2\n{rows}")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts, ids = draw([20, 22], 1500, fst=0.1), [f"S{row}" for row in range(42)]
    write_vcf(tmp_path / "cohort.vcf", counts[:40], ids[:40])
    write_vcf(tmp_path / "ancient.vcf", counts[40:], ids[40:])
    sheet = pd.DataFrame({"id": ids[:40], "population": np.repeat(["north", "south"], 20)})
    sheet.to_csv("samples.csv", index=False)
    Path("stimuli.csv").write_text("time_s,event\n10.52,tone\n14.07,light\n")
    for day in (1, 2):
        waveforms, times_s, _ = simulate_day(day, 2000)
        arrays = {"waveforms": waveforms, "times": times_s, "electrode": np.full(2000, 12)}
        np.savez(f"day{day}.npz", sampling_rate=RATE_HZ, **arrays)


def test_the_commands_run(files):
    lines = [line for _, code in blocks() for line in code.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("eigenlens ")
    ]
    assert len(commands) > 10
    for name, *arguments in commands:
        if name == "serve":
            main.commands[name].make_context(name, arguments)
            continue
        result = CliRunner().invoke(main, [name, *arguments], catch_exceptions=False)
        assert result.exit_code == 0, f"{name} {arguments}: {result.output}"
        assert "--out" not in arguments or Path(arguments[arguments.index("--out") + 1]).exists()


def test_the_programs_run(files, capsys):
    for code in (code for language, code in blocks() if language == "python"):
        exec(code, {})
    assert "There is structure" in capsys.readouterr().out


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    targets = {
        page: {
            (page.parent / link).resolve()
            for link in re.findall(r"]\((?!http)([^)#]+)", page.read_text())
        }
        for page in PAGES
    }
    assert [link for links in targets.values() for link in links if not link.exists()] == []
    assert targets[CHECKOUT / "README.md"] >= set(CHECKOUT.glob("docs/*.md"))
