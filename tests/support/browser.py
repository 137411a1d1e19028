"""Headless Chromium, driven through WebDriver."""

import base64
import shutil
import subprocess

from support.product import needs
from support.services import call, free_port, wait_for

needs_browser = needs(shutil.which("chromedriver"), "chromium and chromium-driver")

DESKTOP = (1440, 900)
PHONE = (390, 844)


class Browser:
    def __init__(self):
        port = free_port()
        self.driver = subprocess.Popen(["chromedriver", f"--port={port}", "--silent"])
        self.url = f"http://127.0.0.1:{port}"
        wait_for(lambda: call(f"{self.url}/status"), "chromedriver")
        arguments = [
            "--headless=new",
            "--no-sandbox",  # which root cannot have
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--lang=en-US",
            # No name resolves, so the page has to work offline.
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
        ]
        wishes = {
            "goog:chromeOptions": {"args": arguments},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        session = self.command("session", capabilities={"alwaysMatch": wishes})
        self.url += f"/session/{session['sessionId']}"

    def close(self):
        call(self.url, method="DELETE")
        self.driver.terminate()
        self.driver.wait()

    def command(self, path, **values):
        reply = call(f"{self.url}/{path}", values)
        assert reply.status == 200, reply.json["value"]["message"]
        return reply.json["value"]

    def devtools(self, method, **parameters):
        return self.command("goog/cdp/execute", cmd=method, params=parameters)

    def evaluate(self, expression):
        return self.command("execute/sync", script=f"return {expression}", args=[])

    def resize(self, width, height):
        metrics = {"deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, **metrics)

    def open(self, url):
        self.command("url", url=url)

    def act(self, xpath, verb, **values):
        """Waits until the element is there, since the page redraws itself."""

        def attempt():
            found = self.command("element", using="xpath", value=xpath)
            (element,) = found.values()
            centre = "arguments[0].scrollIntoView({block: 'center'})"
            self.command("execute/sync", script=centre, args=[found])
            self.command(f"element/{element}/{verb}", **values)
            return True

        wait_for(attempt, xpath)

    def click(self, text, within=""):
        clickable = "self::a or self::button or self::summary"
        self.act(f"{within}//*[{clickable}][normalize-space() = '{text}']", "click")

    def type(self, name, text, within=""):
        self.act(f"{within}//input[@name = '{name}']", "clear")
        self.act(f"{within}//input[@name = '{name}']", "value", text=text)

    def text(self):
        return self.evaluate("document.body.innerText")

    def wait_for_text(self, text):
        wait_for(lambda: text in self.text(), lambda: f"{text!r} in {self.text()!r}")

    def errors(self):
        entries = self.command("se/log", type="browser")
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE"]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))
