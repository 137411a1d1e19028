"""The page in a real browser. Its screenshots are left in the build folder's tests/site."""

import csv
import json
from urllib.parse import quote, unquote

from support.browser import DESKTOP, PHONE, Browser, needs_browser
from support.product import BUILD, run
from support.services import (
    SiteTest,
    call,
    free_port,
    needs_broker,
    needs_promtool,
    orchard,
    wait_for,
)

PAGES = ["Yield", "Cameras", "Drive", "Passes", "Blocks", "Video"]
AWKWARD = [
    "<script>",
    "=1+1",
    "a/#",
    "../x",
    '"; drop',
    "<img src=x onerror=alert(1)>",
    "..",
    "+\\é",
]


@needs_browser
class Page(SiteTest):
    def open(self, site, size):
        self.browser = Browser()
        self.addCleanup(self.browser.close)
        self.browser.resize(*size)
        self.browser.open(site.url)
        return self.browser

    def visit(self, page):
        self.browser.click(page, "//nav")
        wait_for(
            lambda: self.browser.evaluate("document.querySelector('h1').innerText") == page, page
        )

    def wait_until(self, expression):
        wait_for(lambda: self.browser.evaluate(expression), expression)

    def test_a_day_in_the_orchard(self):
        tractor = {"name": "Tractor", "mode": "moving", "fruit": "apple", "timeout": 60}
        site = self.run_site(
            tractor | {"source": orchard("is-live=true speed=0.4", rate=8)},
            name="Test Farm",
            recordings={"segment-seconds": 2},
        )
        browser = self.open(site, PHONE)
        browser.wait_for_text("No yield yet")

        self.visit("Drive")
        self.wait_until("document.querySelector('.picture img').naturalWidth == 320")
        browser.type("block", "North")
        browser.click("+")
        for side in "left", "right":
            browser.act(f"//option[. = '{side}']", "click")
            browser.click("Start pass")
            self.wait_until("Number(document.querySelector('.tally strong')?.innerText) > 20")
            site.wait_for_camera(lambda now: now["moved"])
            browser.click("End pass")
        browser.wait_for_text("Start pass")
        right, left = (each for each in site.api("passes") if each["row"])
        self.assertEqual((left["block"], left["row"], right["side"]), ("North", "1", "right"))
        for each in left, right:  # a busy machine may have held the camera up
            site.api(f"passes/{each['id']}", {"complete": True}, "PATCH")
        seen = left["total"] + right["total"]

        browser.resize(*DESKTOP)
        self.visit("Blocks")
        browser.click("Edit")
        browser.type("rows", "4")
        browser.type("grams", "500")
        browser.click("Save")
        browser.wait_for_text("500 g")
        browser.type("trees", "10")
        browser.type("all", "10")
        browser.type("counted", str(2 * seen))
        browser.click("Add hand count")
        browser.wait_for_text("One hand count gives no interval")

        self.visit("Yield")
        for text in f"{2 * seen}\n", f"{seen} kg", f"≈ {4 * seen} kg", "25% seen", "Extrapolated":
            self.assertIn(text, browser.text())
        export = call(browser.evaluate("document.querySelector('.heading a').href")).body
        (row,) = csv.DictReader(export.decode("utf-8-sig").splitlines())
        self.assertEqual((row["block"], int(row["fruit"])), ("North", 2 * seen))

        self.visit("Cameras")
        browser.click("Save still")
        browser.wait_for_text("Saved a still")
        self.visit("Video")
        self.wait_until("document.querySelector('.stills img').naturalWidth == 320")

        for name, size in ("desktop", DESKTOP), ("phone", PHONE):
            browser.resize(*size)
            for page in PAGES:
                self.visit(page)
                self.assertLessEqual(
                    browser.evaluate("document.documentElement.scrollWidth"), size[0]
                )
                browser.screenshot(BUILD / f"tests/site/{name}-{page.lower()}.png")

        self.visit("Passes")
        browser.click("View", "//tr[contains(., 'left')]")
        self.wait_until("document.querySelector('video').videoWidth == 320")
        browser.screenshot(BUILD / "tests/site/phone-pass.png")
        browser.type("row", "2", "//dialog")
        browser.click("Save")
        browser.wait_for_text("row\u00a02")
        browser.click("View", "//tr[contains(., 'right')]")
        browser.click("Discard")
        browser.wait_for_text("Discarded")
        self.visit("Yield")
        browser.click("1 row")
        browser.wait_for_text("Side missing")
        self.assertEqual(
            [(each["row"], each["seen"]) for each in site.api("yield/rows")], [("2", left["total"])]
        )
        self.assertEqual(browser.errors(), [])

        self.assertEqual(site.stop(), 0)
        browser.wait_for_text("The box is not answering")

    @needs_broker
    @needs_promtool
    def test_awkward_names_stay_text(self):
        port = free_port()
        self.start_broker(port)
        messages = self.subscribe(port)
        short = {"source": orchard("num-buffers=8 speed=1"), "mode": "moving"}
        cameras = [
            short | dict.fromkeys(["name", "block", "row", "side"], name) for name in AWKWARD
        ]
        site = self.run_site(
            *cameras,
            {"name": "away", "source": "/dev/video-none"},  # which keeps the site running
            name=AWKWARD[0],
            publish=["records.csv", f"mqtt://127.0.0.1:{port}"],
        )
        for index in range(len(AWKWARD)):
            site.wait_for_camera(lambda now: now["state"] == "finished", index)

        stored = self.query("SELECT source FROM passes WHERE source = block AND source = row")
        self.assertCountEqual([each["source"] for each in stored], AWKWARD)
        self.assertCountEqual(
            [unquote(path.parents[1].name) for path in self.recordings()], AWKWARD
        )

        def passes():
            ends = [message for message in messages() if message[0].endswith("/pass")]
            return len(ends) == len(AWKWARD) and ends

        for topic, payload in wait_for(passes, "every pass"):
            _, source, _ = topic.split("/")
            self.assertEqual(unquote(source), json.loads(payload)["source"])

        guarded = {f"'{name}" if name[0] in "=+" else name for name in AWKWARD}
        for text in (
            (self.folder / "records.csv").read_bytes(),
            call(f"{site.url}/api/passes.csv").body,
        ):
            rows = csv.DictReader(text.decode("utf-8-sig").splitlines())
            self.assertEqual({row["block"] for row in rows}, guarded)

        metrics = call(f"{site.url}/metrics").body.decode()
        run("promtool", "check", "metrics", input=metrics)
        for name in AWKWARD:
            self.assertIn(
                f"frames_total{{camera={json.dumps(name, ensure_ascii=False)}}} 8", metrics
            )
            still = site.api("stills", {"camera": name})["name"]
            self.assertEqual(call(f"{site.url}/api/stills/{quote(still)}").status, 200)

        browser = self.open(site, DESKTOP)
        for page in "Yield", "Cameras", "Passes", "Blocks", "Video":
            self.visit(page)
            for name in AWKWARD:
                self.assertIn(name, browser.text(), page)
            self.assertEqual(
                browser.evaluate("document.querySelectorAll('body script, [onerror]').length"), 0
            )
        self.assertEqual(browser.errors(), [])
