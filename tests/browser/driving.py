"""Starts a real server and drives the page as a user does. The benchmarks use this too."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import uniform_filter

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))
expect.set_options(timeout=PATIENCE_MS)

# Each window would spend a second on the address bar's pop-ups. This list replaces Playwright's,
# so it also names what would reach the internet or hold back the first paint.
_UNWANTED = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    *("AimEnabled", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "HttpsUpgrades", "PaintHolding"),
)

# Counted inside the page, where a busy machine holds up the count as much as the work.
_AT_REST = """() => {
    const { stored, ...stages } = window.dash_stores?.[0]?.getState().callbacks ?? { no: [0] };
    const busy = Object.values(stages).some((callbacks) => callbacks.length)
        || document.querySelector("[data-dash-is-loading=true], .dash-graph--pending, .job")
        || document.body.ariaBusy;
    window.quietTurns = busy ? 0 : (window.quietTurns ?? 0) + 1;
    return quietTurns > 4;
}"""


class Server:
    def __init__(self, workspace, command=(sys.executable, "-m", "dashboard"), cwd=CHECKOUT, **env):
        self.workspace, self.port = Path(workspace), 0
        self._command, self._cwd, self._env = command, cwd, env
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [*self._command, "serve", "--no-browser", "--port", str(self.port)],
            cwd=self._cwd,
            env=os.environ | {"EIGENLENS_WORKSPACE": str(self.workspace)} | self._env,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.link = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.port = urlsplit(self.link).port
        self.origin = f"http://127.0.0.1:{self.port}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def launch(playwright):
    """Use the system's Chromium where there is one, and otherwise install Playwright's."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    # Software WebGL, so that the 3D views also work on a machine without a GPU.
    flags = ["--enable-unsafe-swiftshader", f"--disable-features={','.join(_UNWANTED)}"]
    return playwright.chromium.launch(executable_path=path, args=flags)


def settle(page):
    """Wait until no callback is under way and every chart is drawn."""
    page.evaluate("window.quietTurns = 0")
    page.wait_for_function(_AT_REST, polling=40)


class Visitor:
    """A browser tab that notes every console error and every request to another host."""

    def __init__(self, browser, link, **look):
        self.context = browser.new_context()
        self.page = page = self.context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._note_request)
        self.arrive(link, **look)

    def arrive(self, link, size=(1440, 900), theme="light"):
        self.faults, self._origin = [], link.split("/?")[0]
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        self.page.goto(link)
        expect(self.page.locator(".page")).to_be_visible()

    def leave(self):
        """Forget the site, so that the next visit in this tab is a stranger's."""
        if self.page.url.startswith(self._origin):
            self.page.evaluate("localStorage.clear(); sessionStorage.clear()")
        self.page.goto("about:blank")
        self.page.unroute_all()
        self.context.clear_cookies()
        self.context.clear_permissions()

    def _note_request(self, request):
        if not request.url.startswith((self._origin, "data:", "blob:")):
            self.faults.append(f"outside request: {request.url}")

    def settle(self):
        settle(self.page)

    def miss_the_news(self):
        """Lose the lookout's requests, so that the next edit crosses a colleague's."""

        def handle(route):
            is_look = "look.data" in route.request.post_data_json["changedPropIds"]
            return route.fulfill(status=204) if is_look else route.continue_()

        self.page.route("**/_dash-update-component*", handle)

    def drop(self, *files, wait=True):
        before = self.page.locator(".page").element_handle()
        self.page.locator("#file-picker").set_input_files([str(file) for file in files])
        before.wait_for_element_state("hidden")
        if wait:
            self.picture()

    def demo(self, title):
        self.page.locator(".demo").filter(has_text=title).click()
        self.picture()

    def picture(self, chart="scores"):
        self.page.wait_for_function(f"{_plot(chart)}?.data?.length")
        self.settle()

    def tab(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        self.settle()

    def press(self, label):
        """Press a button, or a segment of a segmented control."""
        self.page.locator("main").get_by_text(label, exact=True).locator(
            "visible=true"
        ).first.click()
        self.settle()

    def key(self, name):
        self.page.keyboard.press(name)
        self.settle()

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def type(self, label, value):
        self.field(label).fill(str(value))
        self.page.keyboard.press("Enter")
        self.settle()

    def field(self, label):
        name = re.compile(rf"^{re.escape(label)}\b")
        return self.page.get_by_role("textbox", name=name).first

    def figure(self, chart="scores"):
        return self.page.evaluate(f"(({{data, layout}}) => ({{data, layout}}))({_plot(chart)})")

    def dots(self, chart="scores"):
        """Return the SVG document in which a chart's points are drawn."""
        source = self.figure(chart)["layout"]["images"][-1]["source"]
        return base64.b64decode(source.partition(",")[2]).decode()

    def points(self, chart="scores"):
        """Return (points, 2): the places that the pointer can find."""
        traces = [trace for trace in self.figure(chart)["data"] if trace.get("text")]
        return np.concatenate([np.transpose([trace["x"], trace["y"]]) for trace in traces])

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def caption(self, chart):
        return self.text(f'[data-chart="{chart}"] + .caption')

    @property
    def status(self):
        return self.text(".status-bar [role=status]")

    @property
    def selected(self):
        return int(re.match(r"[\d,]+", self.status)[0].replace(",", ""))

    def pixel(self, x, y, chart="scores"):
        return self.page.evaluate(
            f"""([x, y]) => {{
                const plot = {_plot(chart)}, box = plot.getBoundingClientRect();
                const {{xaxis, yaxis}} = plot._fullLayout;
                return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
            }}""",
            [float(x), float(y)],
        )

    def coloured_spot(self, chart="scores"):
        """Return a pixel amid the points of a 3D chart, found by looking at the screen."""
        area = self.page.locator(f'[data-chart="{chart}"]')
        picture = np.asarray(Image.open(io.BytesIO(area.screenshot())).convert("RGB"))
        colourful = uniform_filter(np.ptp(picture, axis=2).astype(float), 15)
        top, left = np.unravel_index(colourful.argmax(), colourful.shape)
        return area.bounding_box()["x"] + int(left), area.bounding_box()["y"] + int(top)

    def click(self, x, y, chart="scores"):
        self.click_pixel(*self.pixel(x, y, chart))

    def click_pixel(self, left, top):
        self.page.mouse.move(left - 1, top)
        self.page.mouse.move(left, top)
        self.page.wait_for_timeout(350)
        self.page.mouse.click(left, top)
        self.settle()

    def drag(self, corners, chart="scores", release=True):
        first, *others = (self.pixel(x, y, chart) for x, y in corners)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for corner in others:
            self.page.mouse.move(*corner, steps=4)
        if release:
            self.page.mouse.up()
            self.settle()

    def download(self, link):
        with self.page.expect_download() as download:
            link.click()
        return Path(download.value.path()).read_bytes()

    def export(self, chart, label):
        expect(self.page.get_by_role("menu")).to_have_count(0)
        self.page.get_by_label(f"Download the {chart} chart").click()
        return self.download(self.page.get_by_role("menuitem", name=label))


def _plot(chart):
    return f"document.querySelector('[data-chart=\"{chart}\"] .js-plotly-plot')"
