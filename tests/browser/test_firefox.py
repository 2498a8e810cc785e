"""Firefox is driven by Marionette, as Playwright needs a build of its own or the very newest."""

import io
import re
import shutil
import socket

import numpy as np
import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from PIL import Image

from tests.browser.driving import _AT_REST, PATIENCE_MS
from tests.conftest import unavailable
from tests.samples import spike_file

# Marionette turns off updates and telemetry. Without names, the rest cannot call out either.
QUIET = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
}
_NOTE_FAULTS = """window.faults = [];
for (const type of ["error", "unhandledrejection"])
    addEventListener(type, (event) => faults.push(String(event.message ?? event.reason)));"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        self._wait = Wait(driver, PATIENCE_MS / 1000, 0.04)
        driver.timeout.implicit = PATIENCE_MS / 1000
        driver.set_window_rect(width=1440, height=985)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, label):
        self.driver.find_element(By.XPATH, f"(//a|//button)[normalize-space()='{label}']").click()

    def run(self, script):
        return self.driver.execute_script(script, sandbox=None)

    def until(self, look):
        return self._wait.until(lambda _: look())

    def settle(self):
        self.run("window.quietTurns = 0")
        self.until(lambda: self.run(f"return ({_AT_REST})()"))

    def picture(self):
        plot = self.find('[data-chart="scores"] .nsewdrag')
        self.settle()
        return plot

    def lasso(self, corners):
        """The corners are pixels from the middle of the main chart."""
        plot = self.picture()
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*corners[0], origin=plot).pointer_down()
        for corner in corners[1:]:
            mouse.pointer_move(*corner, duration=60, origin=plot)
        mouse.pointer_up().perform()
        self.settle()


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    saving["browser.download.alwaysOpenPanel"] = False
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(
        bin=path or unavailable("Firefox is not installed"),
        port=port,
        headless=True,
        prefs=QUIET | saving,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_upload_lasso_download_and_copy_link(firefox, server, tmp_path):
    spike_file(tmp_path / "fox.npz", 900, seed=7)
    firefox.driver.navigate(server.link)
    firefox.find(".library")
    firefox.run(_NOTE_FAULTS)
    firefox.find("#file-picker").send_keys(str(tmp_path / "fox.npz"))
    firefox.lasso([(-150, -100), (150, -100), (150, 100), (-150, 100)])
    status = firefox.find("#status").text
    count = int(re.match(r"(\d+) of 900", status)[1])
    assert count > 0
    shot = firefox.driver.screenshot(firefox.find('[data-chart="scores"]'), format="binary")
    coloured = np.ptp(np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")), axis=2) > 30
    assert 900 < coloured.sum() < 900 * 40, "the dots are drawn, and keep their size"

    firefox.press("Selection as CSV")
    saved = firefox.until(
        lambda: [
            path.read_text() for path in tmp_path.glob("*selection.csv") if path.stat().st_size
        ]
    )
    assert len(saved[0].splitlines()) == count + 1

    firefox.press("Share")
    firefox.until(lambda: firefox.find("#share-link").get_property("value"))
    firefox.press("Copy link")
    assert firefox.run("return faults") == []
    firefox.driver.navigate("data:text/html,<textarea></textarea>")
    (field := firefox.find("textarea")).send_keys(Keys.CONTROL, "v")
    firefox.driver.navigate(field.get_property("value"))
    firefox.picture()
    assert firefox.find("#status").text == status
