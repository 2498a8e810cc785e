"""Makes the README's pictures from the simulated demos: python -m docs.screenshots"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driving import Server, Visitor, launch


def save(user: Visitor, name: str) -> None:
    user.page.mouse.move(0, 0)
    user.settle()
    user.page.screenshot(path=Path(__file__).with_name(f"{name}.png"))


def main() -> None:
    with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
        server = Server(workspace)
        try:
            user = Visitor(launch(playwright), server.link)
            user.demo("Five populations")
            user.choose("Mark groups", "Names")
            save(user, "genotypes")
            user.tab("Library")
            user.demo("One electrode on two days")
            user.press("Auto-sort")
            user.page.get_by_role("checkbox", name="Unit 1").wait_for()
            user.page.get_by_role("alert").wait_for(state="hidden")
            user.picture("intervals")
            save(user, "spikes")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
