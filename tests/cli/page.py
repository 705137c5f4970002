#!/usr/bin/python3
"""page.py STEP PAGE [PICTURE]: use a report's page in headless Chromium, and fail if it answers wrongly."""
import base64
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path


class Browser:
    def __init__(self):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        port = next(filter(None, (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)))[1]
        self.url = f"http://127.0.0.1:{port}/session"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--window-size=1280,1300"]
        options = {"binary": shutil.which("chromium"), "args": flags + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.ask("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def ask(self, path, body=None, method=None):
        request = urllib.request.Request(self.url + path, body is not None and json.dumps(body).encode() or None)
        request.method = method or request.get_method()
        with self.opener.open(request, timeout=120) as answer:
            return json.load(answer)["value"]

    def run(self, script, *arguments):
        return self.ask("/execute/sync", {"script": script, "args": arguments})

    def devtools(self, command, **parameters):
        return self.ask("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def cpu_seconds(self):
        """Of the process that parses, runs and lays out the page. Unlike the time that passes, load leaves it alone."""
        metrics = self.devtools("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)

    def find(self, selector, text=""):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".find(node => node.textContent.includes(arguments[1]))", selector, text)

    def act(self, selector, label, action, **body):
        self.ask(f"/element/{next(iter(self.find(selector, label).values()))}/{action}", body)

    def click(self, selector, text=""):
        self.act(selector, text, "click")

    def drag(self, selector, start, end):
        """Between two shares of its width."""
        target = self.find(selector)
        width = self.run("return arguments[0].clientWidth", target)
        moves = [{"type": "pointerMove", "origin": target, "x": int((x - 0.5) * width), "y": 0} for x in (start, end)]
        steps = [moves[0], {"type": "pointerDown", "button": 0}, moves[1], {"type": "pointerUp", "button": 0}]
        self.ask("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def close(self):
        try:
            self.ask("", method="DELETE")
        finally:
            self.driver.terminate()


def expect(found, wanted):
    if found != wanted:
        raise AssertionError(f"found {found}, and not {wanted}")


def clicks(page):
    """For tests/data/samples.txt."""
    functions = "#functions td:nth-child(4)"
    expect(page.texts("#domains td:nth-child(3)"), ["80.0%", "20.0%"])
    expect(page.texts(functions)[0], "tcp_sendmsg")
    expect(page.texts("#flames .xen"), ["do_mmu_update"])

    page.click("#flames div", "sock_sendto")
    expect(page.texts("#flames div:not(.outer)"), ["sock_sendto", "tcp_sendmsg"])
    page.click("#unzoom")
    expect(page.texts("#flames .outer"), [])

    page.click("#functions th", "Function")
    expect(page.texts(functions), sorted(page.texts(functions)))
    page.act("#search", "", "value", text="SENDMSG")
    expect(page.texts("#matched"), ["60.0% match"])
    expect(set(page.texts("#flames .match")), {"tcp_sendmsg"})
    page.act("#search", "", "value", text="\ue003" * 7)

    page.drag("#plot", 0.01, 0.5)
    expect(page.texts("#domains td:nth-child(2)"), ["2"])
    expect(page.texts("#flames .xen"), [])
    page.click("#whole-run")
    expect(page.texts("#domains td:nth-child(2)"), ["4", "1"])


def hostile(page):
    expect(page.texts("#functions td:nth-child(4)")[0], "</script><img/src=x/onerror=alert(1)>")
    expect(page.texts("img"), [])


def large(page):
    expect(sum(int(text.replace(",", "")) for text in page.texts("#domains td:nth-child(2)")), 10**6)
    expect(0 < page.seconds < 2, True)


def exits(page):
    expect("VMMCALL" in page.texts("#exit-reasons td"), True)


def main(step, path, picture=None):
    page = Browser()
    try:
        page.devtools("Performance.enable", timeDomain="threadTicks")
        page.ask("/url", {"url": Path(path).resolve().as_uri()})
        page.ask("/execute/async", {"script": "requestAnimationFrame(() => setTimeout(arguments[0]))", "args": []})
        page.seconds = page.cpu_seconds()
        print(f"opened in {page.seconds:.2f} s of CPU time")
        if picture:
            Path(picture).write_bytes(base64.b64decode(page.ask("/screenshot")))
        {"clicks": clicks, "hostile": hostile, "large": large, "exits": exits}[step](page)
        expect(page.ask("/se/log", {"type": "browser"}), [])
    finally:
        page.close()


main(*sys.argv[1:])
