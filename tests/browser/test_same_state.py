"""After any gesture of two people, each one's page equals a fresh load of its address."""

import os
import random
from difflib import unified_diff

import numpy as np
import pytest

from tests.browser import gestures
from tests.genetics.panels import draw, write_panel
from tests.spikes.scenes import NARROW, WIDE, Source, array_of, poisson

GESTURES, SEED = int(os.environ.get("GESTURES", 6)), int(os.environ.get("SEED", 1))
# All that a user can read. Of a chart, that is what it draws, and not how it is framed or turned.
_SHOWN = """() => {
    const all = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
    const name = (one) => one.ariaLabel || one.id.replace(/^mantine-.*/, "") || one.innerText;
    const digest = (value) => [...JSON.stringify(value ?? [], (key, part) =>
        ["_inputArray", "uid", "meta"].includes(key) ? undefined : part
    )].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) | 0, 0);
    const words = [];
    const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const holder = texts.currentNode.parentElement;
        const isDrawn = holder.closest(".js-plotly-plot, .grid, details:has(.facts)");
        if (!isDrawn && holder.checkVisibility()) words.push(texts.currentNode.data);
    }
    const cell = (one) => `cell ${one.parentElement.ariaRowIndex}, ${one.ariaColIndex}`;
    const corner = all("[role=row] > [aria-colindex]").filter(
        (one) => one.parentElement.ariaRowIndex < 4 && one.ariaColIndex < 4
    );
    // A name that was refused stays in its box, to be mended.
    const fields = all("input:not([type=hidden], [type=radio], #group-name)");
    return [
        ...words,
        ...corner.map((one) => `${cell(one)}: ${one.innerText.trim()}`).sort(),
        ...fields.map((one) => `${name(one)} = ${one.value}`),
        ...all("input:checked").map((one) => `chosen: ${one.value}`),
        ...all("[aria-checked=true]").map((one) => `ticked: ${name(one)}`),
        ...all("button:disabled").map((one) => `disabled: ${name(one)}`),
        ...all(".js-plotly-plot").filter((plot) => plot.checkVisibility()).map((plot) => {
            const { images, shapes, xaxis, yaxis } = plot.layout;
            const parts = [plot.data, images, shapes, xaxis?.title, yaxis?.title].map(digest);
            return `chart ${plot.closest("[data-chart]").dataset.chart}: ${parts}`;
        }),
    ];
}"""


def genotypes(folder):
    counts = draw([30, 24, 16], 900, fst=0.1, seed=SEED)
    return write_panel(folder / "gestures", counts, ["north"] * 30 + ["south"] * 40)


def spikes(folder):
    rng = np.random.default_rng(SEED)
    shapes = (WIDE, 16), (NARROW, 11)
    sources = [[Source(one, poisson(rng, 4, 40), size) for one, size in shapes] for _ in range(2)]
    np.savez(folder / "gestures.npz", **array_of(sources)[0])
    return [folder / "gestures.npz"]


def fresh_load(person, mirror):
    """The mirror is a second tab of this person's browser, which has no state of its own."""
    mirror.page.evaluate("address => navigate(address, true)", person.page.url)
    mirror.settle()
    mirror.picture()
    return mirror.page.evaluate(_SHOWN)


def catch_up(person):
    """Do what the lookout does every few seconds."""
    person.settle()
    person.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    person.settle()


@pytest.mark.parametrize(
    ("files", "choices"),
    [(genotypes, gestures.ON_SAMPLES), (spikes, gestures.ON_SPIKES)],
    ids=["genotypes", "spikes"],
)
def test_a_page_equals_a_fresh_load_of_its_address(visit, server, tmp_path, files, choices):
    rng, people, done = random.Random(SEED), [visit(server.link), visit(server.link)], []
    people[0].drop(*files(tmp_path))
    people[1].page.evaluate("navigate", people[0].page.url)
    people[1].picture()
    mirror = visit(server.link)
    for _ in range(GESTURES):
        actor, gesture = rng.choice(people), rng.choice(choices)
        done.append(f"{'AB'[people.index(actor)]}: {gesture.__name__} {gesture(actor, rng) or ''}")
        for person in people:
            catch_up(person)
            mirror.context.add_cookies(person.context.cookies())
            shown, fresh = person.page.evaluate(_SHOWN), fresh_load(person, mirror)
            assert shown == fresh, "\n".join([*done, *unified_diff(shown, fresh, n=1)])
