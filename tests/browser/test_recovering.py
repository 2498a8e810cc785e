import signal
from itertools import cycle

from playwright.sync_api import expect

from dashboard.web.resending import ID
from tests.hosting.serving import Host
from tests.samples import spike_file


def lose_each_first_try(page):
    """In turn, the request is lost, its answer is lost, and a proxy answers with an error."""

    def lose_answer(route):
        route.fetch()
        route.abort()

    seen = set()
    losses = cycle(
        [lambda route: route.abort(), lose_answer, lambda route: route.fulfill(status=502)]
    )

    def handle(route):
        if (request_id := route.request.headers[ID.lower()]) in seen:
            return route.continue_()
        seen.add(request_id)
        is_edit = "undo.n_clicks" in route.request.post_data_json["changedPropIds"]
        return (lose_answer if is_edit else next(losses))(route)

    page.route("**/_dash-update-component*", handle)


def test_the_page_outlasts_lost_requests_and_a_restart(visit, tmp_path):
    spike_file(tmp_path / "day.npz", 600)
    with Host(tmp_path / "workspace") as host:
        user = visit(host.link)
        page, units = user.page, user.page.get_by_role("checkbox", name="Unit")
        lose_each_first_try(page)
        user.drop(tmp_path / "day.npz")
        left, right = user.figure()["layout"]["xaxis"]["range"]
        low, high = user.figure()["layout"]["yaxis"]["range"]
        user.drag(
            [(left / 2, low / 2), (right / 2, low / 2), (right / 2, high / 2), (left / 2, high / 2)]
        )
        user.key("u")
        user.key("s")
        expect(units).to_have_count(2)
        user.press("Undo")
        expect(units).to_have_count(1)
        page.unroute_all(behavior="wait")

        # The link is sent to a fit that nobody has asked for yet, and that cannot end.
        host.signal_workers(signal.SIGSTOP)
        page.route("**/download/*", lambda to: to.continue_(url=f"{to.request.url}&components=3"))
        with page.expect_download() as download:
            page.get_by_role("link", name="Scores as CSV").click()
            expect(page.get_by_text("Preparing the file")).to_be_visible()
            page.get_by_role("button", name="Export", exact=True).click()
            page.get_by_role("menuitem", name="Figure as PDF").hover()  # no card covers it
            page.keyboard.press("Escape")
            host.signal_workers(signal.SIGCONT)
        assert len(download.value.path().read_text().splitlines()) == 601

        user.tab("Array")
        host.signal_workers(signal.SIGSTOP)
        page.get_by_role("button", name="Sort all electrodes").click()
        expect(page.locator(".job")).to_contain_text("Sorting")
        host.kill()
        expect(page.get_by_text("The server does not answer")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        host.start()
        expect(page.get_by_text("may have missed your last step")).to_be_visible()
        expect(page.get_by_text("A restart of the server cut short “Sorting")).to_be_visible()
        expect(page.locator(".tile")).to_contain_text("1 unit")
        expect(page.get_by_text("The server does not answer")).to_be_hidden()
        page.goto("about:blank")
    user.faults[:] = [fault for fault in user.faults if "Failed to load resource" not in fault]
