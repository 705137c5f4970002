#!/usr/bin/python3
"""viewers.py VIEWER FILE: have a real viewer open an export, and print what it shows, as JSON.

Both give "functions", with each name's [self, total] over all tracks: in samples for firefox, and in ms for speedscope.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.dont_write_bytecode = True
from browser import Browser, expect  # noqa: E402

MODULES = Path(__file__).resolve().parents[2] / "build/viewers/node_modules"
SANDWICH_ROWS = """return [...document.querySelectorAll('tr')].map(row => [...row.cells].map(cell => cell.textContent))
    .filter(cells => cells[0].endsWith('%)'))"""


def ask_firefox(*arguments):
    command = [MODULES / ".bin/profiler-cli", *arguments, "--json"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout


def describe_thread(thread, functions):
    def ask(what, *more):
        return json.loads(ask_firefox("thread", what, "--thread", thread["threadHandle"], *more))

    for function in ask("functions", "--limit", "0")["functions"]:
        functions[function["name"]][0] += function["selfSamples"]
        functions[function["name"]][1] += function["totalSamples"]
    categories = ask("samples")["categoryBreakdown"]["categories"]
    markers = ask("markers")["byType"]
    return {"categories": {each["name"]: each["samples"] for each in categories},
            "markers": {each["markerName"]: round(each["count"] * each["durationStats"]["avg"]) for each in markers}}


def firefox(path):
    """Each thread has its samples by category, and the ms of its markers by name."""
    functions = defaultdict(lambda: [0, 0])
    with tempfile.TemporaryDirectory() as sessions:
        os.environ["PROFILER_CLI_SESSION_DIR"] = sessions
        # An export needs no symbols. Without this option, the viewer would know of Mozilla's server.
        ask_firefox("load", "--symbol-server", Path(sessions).as_uri(), path)
        try:
            threads = {f"{thread['processName']}/{thread['name']}": describe_thread(thread, functions)
                       for thread in json.loads(ask_firefox("thread", "list"))["threads"]}
        finally:
            ask_firefox("stop", "--all")
    return {"functions": functions, "threads": threads}


def milliseconds(text):
    value, unit = re.match(r"([\d.,]+)(\w*)", text).groups()
    return float(value.replace(",", "")) * {"ns": 1e-6, "µs": 1e-3, "ms": 1, "s": 1000, "": 1}[unit]


def wait_for(page, condition):
    script = f"const wait = () => {condition} ? arguments[0]() : setTimeout(wait, 20); wait()"
    page.ask("/execute/async", {"script": script, "args": []})


def speedscope(path):
    """From the table of its sandwich view, in a window that is high enough for all rows. A count is given as ms."""
    functions = defaultdict(lambda: [0, 0])
    with Browser(["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--window-size=900,1600"]) as page:
        page.ask("/timeouts", {"script": 100000})
        page.open(MODULES / "speedscope/dist/release/index.html")
        field = page.run("return document.querySelector('input[type=file]')")
        page.ask(f"/element/{next(iter(field.values()))}/value", {"text": str(Path(path).resolve())})
        wait_for(page, "document.body.innerText.includes('Sandwich')")
        page.press("3")
        profiles = re.search(r"\(\d+/(\d+)\)", page.run("return document.body.innerText"))
        for _ in range(int(profiles[1]) if profiles else 1):
            page.settle()
            for total, own, name in page.run(SANDWICH_ROWS):
                functions[name][0] += round(milliseconds(own), 3)
                functions[name][1] += round(milliseconds(total), 3)
            page.press("n")
        expect([line for line in page.log() if re.search("Tried to end|still open|Ignoring", line)], [])
    return {"functions": functions}


json.dump({"firefox": firefox, "speedscope": speedscope}[sys.argv[1]](sys.argv[2]), sys.stdout)
