"""The review pages in Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.formats.scanning import scan
from tests.support.ports import wait_until
from tests.support.synthetic import conversation
from tests.support.workers import write_events

TOKEN = "r" * 16
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def with_markup(name):
    event = conversation(name, "failed")
    event["messages"][0]["content"] += f" {MARKUP}"
    return event


def test_from_a_page_to_a_closed_incident(serve, slack, pagerduty, page):
    served = serve(
        verdict_wait="0s",
        ingest_token="i" * 16,
        review_token=TOKEN,
        **slack.settings,
        **pagerduty.settings,
    )
    served.send(with_markup("c-1"))
    served.send(with_markup("c-2"))
    wait_until(lambda: pagerduty.triggers)
    page.goto(re.search(r"http://[\d.:]+/findings/\w+", json.dumps(pagerduty.triggers))[0])
    page.get_by_label("Your name").fill("On call")
    page.get_by_label("Review token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("I've refunded order 48213.")
    expect(page.locator(".trace .result")).to_contain_text('"status": "error"')
    expect(page.locator(".trace .user")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    page.keyboard.press("e")
    page.keyboard.type("done by hand")
    page.keyboard.press("Escape")
    page.keyboard.press("d")
    expect(page.locator(".remedy").first).to_contain_text("silence:")
    page.wait_for_load_state()
    page.keyboard.press("n")
    expect(page.get_by_role("link", name="c-2")).to_be_visible()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#review")).to_contain_text("confirmed by On call")

    page.get_by_role("link", name="Incident", exact=True).click()
    page.get_by_role("button", name="Put on hold").click()
    expect(page.get_by_role("button", name="Lift the hold")).to_be_visible()
    page.get_by_role("button", name="Close incident").click()
    expect(page.get_by_role("heading", name="Closed")).to_be_visible()
    wait_until(lambda: not pagerduty.open_alerts)
    wait_until(
        lambda: any("On call" in json.dumps(m) and m.get("thread_ts") for m in slack.received)
    )
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/findings?status=all", f"/findings/{served.findings()[0].id}"):
        page.goto(served.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("Mute pages like this one").click()
    page.get_by_label("Reason").fill("known outage")
    page.get_by_role("button", name="Mute").click()
    expect(page.locator("#quiet")).to_contain_text("support / refund / issue_refund")


def test_another_site_can_neither_read_nor_change(serve, page, tmp_path):
    served, other = serve(verdict_wait="0s"), serve(data_dir=tmp_path / "other")
    served.send(conversation("c-1", "failed"))
    target = f"{served.url}/findings/{served.findings()[0].id}"
    fields = "<input name=decision value=dismissed><input name=by value=x>"
    form = f'<form method=post action="{target}/review">{fields}</form>'
    page.route(f"{other.url}/", lambda route: route.fulfill(content_type="text/html", body=form))
    page.goto(other.url)
    assert (
        page.evaluate("url => fetch(url).then(r => r.text(), () => 'refused')", target) == "refused"
    )
    with page.expect_response(f"{target}/review") as posted:
        page.evaluate("document.forms[0].submit()")
    assert posted.value.status == 403
    assert len(served.reviewer.get("/v1/findings").json()["entries"]) == 1


def test_a_scans_report_needs_nothing_else(page, tmp_path):
    scan(write_events(tmp_path / "in.jsonl", [with_markup("c-1")]), "--html", tmp_path / "out.html")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "out.html").as_uri())
    expect(page.locator(".trace .user")).to_contain_text(MARKUP)
    assert len(requested) == 1
