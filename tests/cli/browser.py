"""Headless Chromium, driven through chromedriver as a reader would drive it: by the pointer and by the keys."""
import base64
import json
import os
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

FLAGS = ["--headless", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--window-size=1400,1000"]
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "Escape": "\ue00c",
        "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011", "Left": "\ue012", "Up": "\ue013", "Right": "\ue014",
        "Down": "\ue015"}
VISIBLE = "[...document.querySelectorAll(arguments[0])].filter(node => node.checkVisibility())"


def expect(found, wanted):
    if found != wanted:
        raise AssertionError(f"found {found!r}, and not {wanted!r}")


def expect_match(text, pattern):
    if not re.search(pattern, text):
        raise AssertionError(f"found {text!r}, which lacks {pattern!r}")


class Browser:
    def __init__(self, flags=("--disable-gpu",)):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        port = next(filter(None, (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)))[1]
        self.url = f"http://127.0.0.1:{port}/session"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        arguments = [*FLAGS, *flags] + ["--no-sandbox"] * (os.geteuid() == 0)
        options = {"binary": shutil.which("chromium"), "args": arguments}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.ask("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        self.devtools("Performance.enable", timeDomain="threadTicks")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.ask("", method="DELETE")
        finally:
            self.driver.terminate()

    def ask(self, path, body=None, method=None):
        request = urllib.request.Request(self.url + path, body is not None and json.dumps(body).encode() or None)
        request.method = method or request.get_method()
        with self.opener.open(request, timeout=120) as answer:
            return json.load(answer)["value"]

    def run(self, script, *arguments):
        return self.ask("/execute/sync", {"script": script, "args": arguments})

    def devtools(self, command, **parameters):
        return self.ask("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def settle(self):
        """Until what has been done is on the screen."""
        self.ask("/execute/async", {"script": """const wait = () => requestAnimationFrame(() => requestAnimationFrame(
            document.body.ariaBusy === 'true' && !window.held ? wait : arguments[0])); wait()""", "args": []})

    def measure_steps(self, action):
        """The main thread's CPU time, in ms, for the action and for each step that the page has put off."""
        self.run("window.held = []; window.timer = setTimeout; setTimeout = step => held.push(step)")
        times = []
        while action:
            start = self.cpu_seconds("TaskDuration")
            action()
            self.settle()
            times.append(round(1000 * (self.cpu_seconds("TaskDuration") - start)))
            action = self.run("return held.length") and (lambda: self.run("timer.call(window, held.shift())"))
        self.run("setTimeout = timer; held = null")
        return times

    def open(self, path, address=""):
        self.ask("/url", {"url": Path(path).resolve().as_uri() + address})
        self.settle()

    def navigate(self, how):
        """By back, forward or refresh."""
        self.ask(f"/{how}", {})
        self.settle()

    def address(self):
        return self.run("return decodeURIComponent(location.hash)")

    def use_theme(self, theme):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        self.settle()

    def cpu_seconds(self, metric):
        """ProcessTime is of the page's whole process, and TaskDuration of its main thread. Neither counts waiting."""
        metrics = self.devtools("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == metric)

    def log(self):
        return [entry["message"] for entry in self.ask("/se/log", {"type": "browser"})]

    def photograph(self, path):
        Path(path).write_bytes(base64.b64decode(self.ask("/screenshot")))

    def texts(self, selector):
        """Of those that are shown."""
        return self.run(f"return {VISIBLE}.map(node => node.textContent)", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, selector):
        """Of a table, each by its columns' titles."""
        titles = self.texts(f"{selector} th")
        cells = self.texts(f"{selector} td")
        return [dict(zip(titles, cells[at:at + len(titles)])) for at in range(0, len(cells), len(titles) or 1)]

    def point(self, selector, text="", across=0.5):
        """Scroll to the first that has the text, and give a point in it."""
        return self.run(f"""const node = {VISIBLE}.find(node => node.textContent.includes(arguments[1]));
            const before = node.getBoundingClientRect();
            if (before.top < 60 || before.bottom > innerHeight || node.closest('tr'))
                node.scrollIntoView({{block: 'center'}});
            const box = node.getBoundingClientRect();
            return {{x: box.left + box.width * arguments[2], y: box.top + box.height / 2}}""", selector, text, across)

    def mouse(self, kind, point):
        button = {} if kind == "mouseMoved" else {"button": "left", "clickCount": 1}
        self.devtools("Input.dispatchMouseEvent", type=kind, **button, **point)

    def hover(self, point):
        self.mouse("mouseMoved", point)
        self.settle()

    def drag(self, start, end):
        self.mouse("mousePressed", start)
        self.devtools("Input.dispatchMouseEvent", type="mouseMoved", button="left", buttons=1, **end)
        self.mouse("mouseReleased", end)
        self.settle()

    def click(self, selector, text=""):
        point = self.point(selector, text)
        self.drag(point, point)

    def press(self, *keys):
        """Each is a character, a key's name, or such as Shift+Right."""
        steps = []
        for chord in keys:
            values = [KEYS.get(name, name) for name in chord.split("+")]
            steps += [{"type": "keyDown", "value": value} for value in values]
            steps += [{"type": "keyUp", "value": value} for value in reversed(values)]
        self.ask("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": steps}]})
        self.settle()

    def tab_to(self, selector, text=""):
        for _ in range(200):
            if self.run("const node = document.activeElement;"
                        "return node.matches(arguments[0]) && node.textContent.includes(arguments[1])", selector, text):
                return
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {selector} {text}")
