#!/usr/bin/python3
"""page.py STEP NAME [OPTION]...: use the page NAME.html in Chromium, and fail if it answers wrongly.

Some steps compare it with xenoprof's own answers for NAME.data and the options. NAME-STEP.png is the screen at the end.
"""
import json
import random
import re
import subprocess
import sys
from itertools import dropwhile, groupby, takewhile
from pathlib import Path

sys.dont_write_bytecode = True
from browser import Browser, expect, expect_match  # noqa: E402

STEP, NAME, *OPTIONS = sys.argv[1:]
TRACK_NAMES = 160  # their width


def xenoprof(*arguments):
    done = subprocess.run(["xenoprof", *arguments, *OPTIONS, "--format", "json"], check=True, capture_output=True)
    return json.loads(done.stdout)


def report(*arguments):
    return xenoprof("report", "-i", f"{NAME}.data", *arguments)


def number(text):
    return int(text.replace(",", ""))


def counts(page, table, name="Function"):
    return {row[name]: number(row["Samples"]) for row in page.rows(table)}


def on_track(page, tracks, name, across):
    """A point so far along the run."""
    y = page.point(f"{tracks} .track", name)["y"]
    box = page.run("return document.querySelector(arguments[0]).getBoundingClientRect()", f"{tracks} .content")
    return {"x": box["left"] + TRACK_NAMES + across * (box["width"] - TRACK_NAMES), "y": y}


def tooltip_of(page, tracks, name, across):
    page.hover(on_track(page, tracks, name, across))
    return page.text("#tooltip")


def pixel_at(page, selector, point):
    return page.run("""const canvas = document.querySelector(arguments[0]), box = canvas.getBoundingClientRect();
        return [...canvas.getContext('2d').getImageData(arguments[1] - box.left, arguments[2] - box.top, 1, 1).data]""",
                    f"{selector} canvas", point["x"], point["y"])


def like_report(page):
    """For any recording: the page has the figures of the table, of --children and of --callers."""
    whole = report("--children", "--by", "domain,image,symbol")
    busy = whole["events"][0]["busy"]
    expect_match(page.text("#shown"), f"^{busy:,} busy sample")
    for row in [row for row in page.rows("#functions") if not row["Function"].startswith("[")][:10]:
        ours = next(each for each in whole["rows"] if each["symbol"] == row["Function"] and not each["inlined"]
                    and each["image"] == row["Image"] and f"{each['domain']}" == row.get("Domain", "0").split()[0])
        expect(number(row["Samples"]), ours["samples"])
        expect(abs(float(row["Total"].strip("<%")) - ours["total_percent"]) < 0.1, True)

    # Each row is marked in the graph, however thin it is there.
    for index in range(len(page.rows("#functions"))):
        page.click(f"#functions tbody tr:nth-child({index + 1})")
        expect(page.text("#panel h2"), page.rows("#functions")[index]["Function"])
        expect_match(page.text("#marks"), r"^The chosen function: [\d,]+ sample")


def like_folded(page):
    """For one event: wherever a seeded walk zooms, in each kind of graph, the box has the folded stacks' count."""
    text = subprocess.run(["xenoprof", "report", "-i", f"{NAME}.data", "--format", "folded", *OPTIONS], check=True,
                          capture_output=True, text=True).stdout
    stacks = []
    for names, samples in (line.rsplit(" ", 1) for line in text.splitlines()):
        runs = groupby(names.split(";"))
        stacks.append(([each for name, run in runs for each in ([name] if name[0] == "[" else run)], int(samples)))

    page.run("document.getElementById('flames').style.height = '850px'")
    root = page.text("#panel h2")
    graphs = {
        "Top down": lambda path: path,
        "Inverted": lambda path: list(dropwhile(lambda name: name.endswith(" (inlined)"), path[::-1])),
        "Graph its callers": lambda path: list(dropwhile(lambda name: name != root, path[::-1])),
        "Graph its callees": lambda path: list(dropwhile(lambda name: name != root, path)),
    }
    choose = random.Random(1).choice
    for title, arrange in graphs.items():
        page.click("#reset")
        if "In all domains" in page.texts("button"):
            page.click("button", "In all domains")
        page.click("button", title)
        for _ in range(8):
            page.click("#flames .frame", choose(page.texts("#flames .frame")[:40]))
            depth = len(page.texts("#flames .outer"))
            path = page.texts("#flames .frame")[1:depth + 1]
            page.hover(page.point("#flames .frame:not(.outer)"))
            wanted = sum(samples for stack, samples in stacks if arrange(stack) and arrange(stack)[:depth] == path)
            expect_match(page.text("#tooltip div:last-child"), f"^{wanted:,} sample")


def callers(page):
    """Those of _spin_unlock_irq in pv-forks, of which the most come by ways that are too thin to draw."""
    page.click("#domains tr", "pv-forks")
    expect({row["Domain"] for row in page.rows("#functions")}, {"1 pv-forks"})
    page.click("#functions tr", "_spin_unlock_irq")
    expect(counts(page, "#callers", "Called by"), {"process_softirqs": 114, "do_mmu_update": 50})
    expect(counts(page, "#callers", "Called by"),
           {row["symbol"]: row["samples"] for row in report("--callers", "_spin_unlock_irq", "--domain", "1")["rows"]})
    expect_match(page.text("#marks"), "164 samples, .*; 114 in frames too thin to draw")
    expect(page.texts("#flames .chosen"), ["_spin_unlock_irq"])
    expect(page.rows("#functions")[1]["Late"], "69.5%")

    page.click("button", "Inverted")
    page.click("#flames .frame", "_spin_unlock_irq")
    expect(page.texts("#flames .frame")[:4], ["all", "_spin_unlock_irq", "process_softirqs", "do_mmu_update"])
    page.hover(page.point("#flames .frame", "process_softirqs"))
    expect_match(page.text("#tooltip"), "114 samples")

    page.click("#callers tr", "process_softirqs")
    expect(counts(page, "#callees", "Calls"), {"_spin_unlock_irq": 114})
    page.click("button", "Graph its callees")
    expect(page.texts("#flames .frame"), ["all", "process_softirqs", "_spin_unlock_irq"])


def one_function(page):
    """A row is one function in one domain, and no search."""
    page.click("#functions tr", "_spin_unlock_irq")
    expect(page.text("#panel .where"), "xen.map · domain 17 db")
    expect(page.run("return document.getElementById('search').value"), "")
    expect_match(page.text("#marks"), "300 samples")
    page.click("button", "In all domains")
    expect_match(page.text("#panel .figures"), "Self 464 samples")

    # A recursion counts once.
    page.click("#functions tr", "walk")
    expect_match(page.text("#panel .figures"), "Self 200 samples.*Total 200 samples")
    expect(counts(page, "#callers", "Called by"), {"walk": 200, "start": 200})

    page.press("/", *"SPIN_UN")
    expect_match(page.text("#marks .match"), "514 samples")
    expect({row["Function"] for row in page.rows("#functions")}, {"_spin_unlock_irq", "_spin_unlock_irqrestore"})
    page.press(*"zz")
    expect(page.text("#functions"), "No function here has “SPIN_UNzz” in its name.")

    page.click("#reset")
    page.click("#functions tr", "long_long")
    expect_match(page.text("#panel h2"), "^(long_){60}name$")
    expect(page.run("const node = document.querySelector('#panel h2'); return node.scrollWidth - node.clientWidth"), 0)


def snapshot(page):
    return [page.texts(part) for part in ("#flames .frame", "#functions tr", "#panel-head", "#range", "#marks")]


def address(page):
    steps = [
        lambda: page.drag(on_track(page, "#cpus", "CPU 0", 0.101), on_track(page, "#cpus", "CPU 0", 0.449)),
        lambda: page.click("#domains tr", "pv-forks"),
        lambda: page.click("#flames .frame", "do_mmu_update"),
        lambda: page.press("/", *"o"),
        lambda: page.click("#functions th button", "Function"),
        lambda: page.click("button", "Inverted"),
    ]
    seen = [snapshot(page)]
    for step in steps:
        step()
        expect(snapshot(page) in seen, False)
        seen.append(snapshot(page))
        page.navigate("refresh")
        expect(snapshot(page), seen[-1])
    expect_match(page.address(), "^#time=0.2,0.9&domain=1&search=o&function=do_mmu_update.*&sort.functions=function$")
    for earlier in reversed(seen[:-1]):
        page.navigate("back")
        expect(snapshot(page), earlier)
    page.navigate("forward")
    expect(snapshot(page), seen[1])

    page.open(f"{NAME}.html", "#time=x,-1&domain=99&zoom=a.-2.7e9&function=none&root=all&event=no&sort.functions=%00")
    expect(snapshot(page), seen[0])


def keys(page):
    page.tab_to("#domains tbody tr")
    page.press("End", "Home", "Enter")
    expect(page.address(), "#domain=1")
    expect(page.run("return document.activeElement.textContent.startsWith('1 pv-forks')"), True)

    page.tab_to("#cpus")
    page.press("Down", "Home", "PageDown", "Shift+PageDown", "Shift+Left")
    expect_match(page.text("#tooltip"), "^CPU 0, 0.395 to 0.4 s")
    page.press("Enter")
    expect(page.text("#range code"), "--time 0.2,0.4")
    page.press("Escape")
    expect(page.text("#range"), "")

    page.tab_to("#flames")
    page.press("Down", "Down", "Down", "Right")
    expect_match(page.text("#tooltip"), "^do_mmu_update.*100 samples")
    page.press("Enter")
    expect(page.text("#panel h2"), "do_mmu_update")
    expect(page.texts("#flames .outer"), ["all", "domain 1 pv-forks", "start"])
    page.press("Backspace")
    expect(page.texts("#flames .outer"), ["all", "domain 1 pv-forks"])

    page.tab_to("#functions th button", "Total")
    page.press("Enter")
    expect(page.rows("#functions")[0]["Function"], "start")
    page.tab_to("#functions tbody tr")
    page.press("Home", "Enter")
    page.tab_to("#callees tbody tr")
    page.press("Enter")
    expect(page.text("#panel h2"), "copy")

    # Whatever can be clicked has a place in the order of Tab, and shows when it has the focus.
    page.run("window.unreached = new Set([...document.querySelectorAll('button, input, select, summary, .rows, tbody')]"
             ".filter(node => node.checkVisibility() && !node.closest('.code')))")
    for _ in range(100):
        page.press("Tab")
        expect(page.run("""const node = document.activeElement;
            unreached.delete(node.closest('tbody') || node);
            return node === document.body || parseInt(getComputedStyle(node).outlineWidth) >= 2"""), True)
    expect(page.run("return [...unreached].map(node => node.outerHTML)"), [])


def contrast(page):
    page.click("#functions tbody tr")
    page.press("/", *"a")
    for theme in ("light", "dark"):
        page.use_theme(theme)
        least, text, count = page.run((Path(__file__).parent / "contrast.js").read_text() + "return leastContrast()")
        print(f"{theme}: at least {least:.2f} to 1 in {count} texts, for {text!r}")
        expect(least >= 4.5 and count > 50, True)


def timeline(page):
    """CPU 0 is always busy, and misses every other tick. CPU 1 is busy for the first second of two."""
    expect_match(tooltip_of(page, "#cpus", "CPU 0", 0.9), r"Missed, lost or not sampled: [46]0\.0%")
    expect("Idle" in page.text("#tooltip"), False)
    expect_match(tooltip_of(page, "#cpus", "CPU 1", 0.999), r"^CPU 1, 1.995 to 2 sIdle: 100\.0% \(5 samples\)$")
    expect(page.texts("#cpus-key > span"), ["1 pv-forks", "9 web", "17 db", "Idle", "Missed, lost or not sampled"])

    colours = {tuple(pixel_at(page, "#cpus", on_track(page, "#cpus", "CPU 1", at))) for at in (0.1, 0.3, 0.45, 0.9)}
    expect(len(colours), 4)
    expect_match(tooltip_of(page, "#cpus", "CPU 1", 0.3), r"17 db: 100\.0%")

    point = on_track(page, "#cpus", "CPU 1", 0.3)
    page.drag(point, {**point, "x": point["x"] + 2})
    expect(page.address(), "")
    expect(page.texts("#health > *")[0], "25.0% of ticks missed")
    expect_match(page.text("#warnings"), "never fired")


def ranges(page):
    """Each printed range gives the same samples with --time."""
    for start, end in (0.001, 0.333), (0.217, 0.731), (0.52, 0.999):
        page.drag(on_track(page, "#cpus", "CPU", start), on_track(page, "#cpus", "CPU", end))
        flag, text = page.text("#range code").split()
        chosen = report(flag, text, "--by", "domain")
        expect(number(page.text("#shown").split()[0]), chosen["events"][0]["busy"])
        expect(0 < chosen["events"][0]["busy"] < report()["events"][0]["busy"], True)


def accounts(page):
    expect_match(page.text("#findings"), "^pv-forks waited for a CPU 30% of the time")
    expect_match(page.text("#vcpus-hint"), "mean of each second")
    expect_match(tooltip_of(page, "#vcpus", "pv-forks", 0.2), r"Waiting for a CPU: 60\.0%Running: 40\.0%$")
    expect_match(tooltip_of(page, "#vcpus", "pv-forks", 0.7), r"Running: 90\.0%Blocked: 10\.0%$")
    for domain in report()["domains"][1:]:
        row = next(row for row in page.rows("#domains") if row["Domain"].endswith(domain["name"]))
        expect([row[title] for title in ("Use", "Steal", "Own", "+Xen", "+Dom0", "=Full")],
               [f"{cpus:.2f}" for cpus in domain["cpus"].values()])


def traced(page):
    """For traces.rivals()."""
    expect(page.text("#vcpus-hint"), "From the trace of the scheduler.")
    for at, state in (0.05, "Blocked"), (0.15, "Waiting for a CPU"), (0.225, "Running"), (0.4, "Waiting for a CPU"):
        expect_match(tooltip_of(page, "#vcpus", "1 web vCPU 0", at), f" s{state}: 100.0%$")
    expect_match(tooltip_of(page, "#vcpus", "4 vCPU 0", 0.6), "Paused: 100.0%$")


def filtered(page):
    expect_match(page.text("#filters"), "^Filtered: this page was made with --time 0.2503,1.5 --domain pv-forks")
    expect_match(tooltip_of(page, "#cpus", "CPU 1", 0.3), r"Filtered out: 100\.0%")
    expect(page.texts("#vcpus .track"), ["1 pv-forks vCPU 0"])
    page.drag(on_track(page, "#cpus", "CPU 1", 0), on_track(page, "#cpus", "CPU 1", 0.199))
    expect(page.text("#range code"), "--time 0.2503,0.5")


def damaged(page):
    expect(page.texts("#health .bad")[0], "Damaged recording")
    expect("Nothing lost" in page.text("#health"), False)
    expect_match(page.text("#warnings"), "damaged|corrupt")


def events(page):
    expect(counts(page, "#functions"), {"copy": 300, "walk": 100})
    expect_match(page.text("#cpus-hint"), "height is the number of samples")
    expect(page.texts("#health > *"), ["Nothing lost", "1 note"])
    page.tab_to("#event")
    page.press("Down")
    expect(page.address(), "#event=cache-misses")
    page.navigate("refresh")
    expect(page.text("#shown"), "41 busy samples of cache-misses")
    expect(counts(page, "#functions"), {"walk": 40, "copy": 1})
    expect_match(tooltip_of(page, "#cpus", "CPU 0", 0.601), r"\(1 sample\)")


def polled(page):
    """It polled a guest that was always busy, and missed half its rounds."""
    expect("Xen" in page.texts("#domains th"), False)
    expect(page.texts("#health .bad"), ["50.0% of polls missed"])
    expect_match(tooltip_of(page, "#cpus", "CPU 0", 0.5), r"1 web: 60\.0%.*Idle, or polls missed: 40\.0%$")


def linux(page):
    like_report(page)
    expect([title for title in page.texts("#domains th") + page.texts("#flames-key > *") if "Xen" in title], [])
    page.click("#functions tr", "sixty")
    annotated = xenoprof("annotate", "-i", f"{NAME}.data", "sixty")["rows"]
    page.click("button", "Whole function")
    lines = page.run("return [...document.querySelectorAll('.instruction')].map(row => [...row.cells].slice(1)"
                     ".map(cell => cell.textContent))")
    expect(lines, [[f"{row['samples']:,}" if row["samples"] else "", row["address"][2:], row["instruction"]]
                   for row in annotated])
    hottest = max(annotated, key=lambda row: sum(each["samples"] for each in annotated if each["line"] == row["line"]))
    expect(page.texts("#code .line:first-child td")[2:], [f"workload.c:{hottest['line']}", hottest["source"].strip()])


def untimed(page):
    like_report(page)
    expect(page.texts("#time-card"), [])


def empty(page):
    expect(page.text("#functions"), "There is no busy sample in what is chosen.")
    expect(page.text("#flames-hint"), "There is no busy sample in what is chosen.")
    expect(page.text("#warnings") != "", True)
    page.tab_to("#flames")
    page.press("Down", "Enter")


def hostile(page):
    name = "</script><img/src=x/onerror=alert(1)>"
    page.click("#functions tbody tr")
    page.navigate("refresh")
    page.hover(page.point("#flames .chosen"))
    expect([page.rows("#functions")[0]["Function"], page.text("#panel h2"), page.text("#tooltip b")], [name] * 3)
    expect(page.run("return document.images.length"), 0)


def exits(page):
    expect("VMMCALL" in page.texts("#exit-reasons td"), True)
    expect("Waiting (steal)" in page.texts("#vcpu-times th"), True)
    expect(page.text("#vcpus-hint"), "From the trace of the scheduler.")


def diff(page):
    """The guest web has had a reboot, and another has its id."""
    ours = xenoprof("diff", "before.data", "after.data")["rows"]
    shown = {(row["Function"], row["Domain"].split()[1]): row for row in page.rows("#functions")}
    expect({key: row["Change"] for key, row in shown.items() if key[0] != "start"},
           {("copy", "web"): "−30.00 shrank", ("walk", "web"): "+20.00 grew", ("do_mmu_update", "web"): "+0.00 noise",
            ("_spin_unlock_irq", "web"): "−10.00 gone", ("copy", "new"): "+20.00 new"})
    expect(sorted(round(row["change"]) for row in ours), [-30, -10, 0, 20, 20])
    expect(page.rows("#settings")[1], {"Of": "web", "Setting": "cap", "Before": "50", "After": "20"})

    def hue(name):
        red, _, blue, _ = pixel_at(page, "#flames", page.point("#flames .frame", name, 0.9))
        return "red" if red > blue + 20 else "blue" if blue > red + 20 else "grey"

    expect([hue(name) for name in ("walk", "_spin_unlock_irq", "do_mmu_update")], ["red", "blue", "grey"])
    page.hover(page.point("#flames .frame", "walk"))
    expect_match(page.text("#tooltip"), r"20\.0% → 40\.0% \(\+20\.00 points, grew\); CPU time 200\.0 ms → 800\.0 ms")
    page.click("#flames-tools button", "After")
    expect("_spin_unlock_irq" in page.texts("#flames .frame"), False)
    page.click("#functions tr", "walk")
    expect([list(row.values()) for row in page.rows("#callers")], [["+20.00 grew", "20.0%", "40.0%", "start"]])


def tries(has_passed):
    """Even CPU time grows beside other work, and never shrinks. So the best try counts, of three or of up to twelve."""
    return takewhile(lambda n: n < 3 or not has_passed(), range(12))


def large(page):
    """The bounds are on CPU time: of the opening, of a click's answer, and of each later step."""
    opened = []
    for _ in tries(lambda: min(opened) < 2):
        with Browser() as another:
            another.open(f"{NAME}.html")
            opened.append(another.cpu_seconds("ProcessTime"))
    print("opening: " + "; ".join(f"{seconds:.2f} s" for seconds in opened))
    expect(page.text("#shown").split(" of")[0], "1,000,000 busy samples")

    def on(selector, text=""):
        return lambda: [page.point(selector, text)] * 2

    def across(start, end):
        return lambda: [on_track(page, "#cpus", "CPU 1", at) for at in (start, end)]

    def second_level():
        page.run("document.getElementById('flames').scrollTop = 0")
        page.settle()
        point = page.point("#flames .frame", "all", 0.005)
        return [{**point, "y": point["y"] + 19}] * 2

    clicks = {
        "a function": on("#functions tbody tr:nth-child(3)"), "a caller": on("#callers tr.action"),
        "a sort": on("#functions th button", "Function"), "inverted": on("button", "Inverted"),
        "top down": on("button", "Top down"), "a zoom": second_level,
        "no zoom": on("button", "Reset zoom"), "a domain": on("#domains tbody tr"),
        "no domain": on("#domains tbody tr"), "a range": across(0.1, 0.9), "no range": on("button", "Whole run"),
    }
    times = {name: [] for name in clicks}

    def too_slow():
        return [name for name, each in times.items() if not 0 < min(map(max, each)) < 100]

    for _ in tries(lambda: not too_slow()):
        for name, aim in clicks.items():
            points = aim()
            page.settle()
            before = page.address()
            times[name].append(page.measure_steps(lambda: page.drag(*points)))
            expect(page.address() != before, True)
        page.click("#functions th button", "Self")
    for name, each in times.items():
        print(f"{name}: " + "; ".join(f"{' + '.join(map(str, steps))} = {sum(steps)} ms" for steps in each))
    expect(0 < min(opened) < 2, True)
    expect(too_slow(), [])


with Browser() as browser:
    browser.open(f"{NAME}.html")
    try:
        globals()[STEP](browser)
    finally:
        browser.photograph(f"{re.sub('.*/', '', NAME)}-{STEP}.png")
        # Only these tests read a canvas.
        errors = [line for line in browser.log() if "willReadFrequently" not in line]
        print(*errors, sep="\n", end="")
    expect(errors, [])
