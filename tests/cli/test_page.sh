# shellcheck shell=bash
# The HTML report, in headless Chromium. Each step leaves a picture of the screen.
. "$(dirname "$0")/setup.sh"

# page NAME [OPTION]...: make NAME.html of NAME.data.
page() {
	must xenoprof report -i "$1.data" --format html -o "$1.html" "${@:2}"
}

# uses TITLE STEP NAME [OPTION]...
uses() {
	check "$1" "$TOP/tests/cli/page.py" "${@:2}"
}

# map BASE NAME...: a function in every 256 bytes.
map() {
	printf '%s\n' "${@:2}" _etext | awk -v base="$1" '{ printf "%s%06x T %s\n", base, NR * 256, $1 }'
}

map ffff82d040 _spin_unlock_irq _spin_unlock_irqrestore process_softirqs do_mmu_update >xen.map
map ffffffff81 start copy walk "$(printf 'long_%.0s' {1..60})name" way{1..114} >kernel.map
images=(--xen xen.map --image all=kernel.map)
words='
unlock, restore, softirqs, mmu = (0xffff82d040000108 + 256 * n for n in range(4))
start, copy, walk, long, *ways = (0xffffffff81000108 + 256 * n for n in range(118))
ms = 0.001
'

scene host.data "$words"'
host(depth=8, flags=1 | MARKS_LATE); event(2); xen_settings(); counts["missed"] = 1000
domain(1, "pv-forks"); domain(9, "web"); domain(17, "db")
sample(1, kernel=[copy, start], count=1000, every=2 * ms)
for n, way in enumerate(ways):
    sample(1, xen=[unlock, softirqs], kernel=[way, start], late=True, cpu=1, at=n * ms)
sample(1, xen=[unlock, mmu], kernel=[start], count=50, cpu=1, at=114 * ms, every=ms)
sample(1, xen=[restore, mmu], kernel=[start], count=50, cpu=1, at=164 * ms, every=ms)
sample(1, kernel=[long, start], count=86, cpu=1, at=214 * ms, every=ms)
sample(9, kernel=[copy, start], count=200, cpu=1, at=0.3, every=ms)
sample(17, xen=[unlock, mmu], kernel=[start], count=300, cpu=1, at=0.5, every=ms)
sample(9, kernel=[walk, walk, walk, start], count=200, cpu=1, at=0.8, every=ms)
idle(1000, cpu=1, at=1, every=ms)
for second, (running, waiting) in enumerate([(0.4, 0.6), (0.9, 0)]):
    spent(1, running, waiting, second=second); spent(9, 0.6 - 0.6 * second, second=second); spent(17, 0.3, cpu=1, second=second)'
page host "${images[@]}"
lacks 'it needs no other file' '(src|href)="|url\(|@import|^import ' host.html
uses "it has the report's figures, and marks every row's function" like_report host "${images[@]}"
uses 'it finds the callers of a function' callers host "${images[@]}"
uses 'a row shows one function, and a search all that match' one_function host
uses 'its state is in the address, for a reload and for Back' address host
uses 'all of it works by keys' keys host
uses 'its text has contrast in both themes' contrast host
uses 'the timeline tells missed ticks, idle time and domains apart' timeline host
uses 'a range is the same with --time' ranges host
uses "it has the findings, each guest's cost, and its vCPUs by the accounts" accounts host

must xenoprof report -i host.data --format html -o part.html "${images[@]}" --time 0.2503,1.5 --domain pv-forks
uses 'a filtered page says so' filtered part
must xenoprof report -i host.data --format html -o none.html "${images[@]}" --symbol absent
uses 'and an empty one says why' empty none

scene traced.data 'host(); event(1); xen_settings(); domain(1, "web"); trace += traces.rivals(); sample(1, kernel=[1])'
page traced
uses "a trace gives each vCPU's states" traced traced

scene counters.data "$words"'
host(depth=8); event(1, "cycles", PMU); event(1, "cache-misses", PMU, number=1); domain(1, "web")
sample(1, kernel=[copy], count=300, every=ms); sample(1, kernel=[walk], count=100, at=0.5, every=2 * ms)
sample(1, kernel=[walk], count=40, at=0.5, every=5 * ms, of=1); sample(1, kernel=[copy], of=1)'
page counters "${images[@]}"
uses 'the event can be chosen' events counters

scene polled.data "$words"'
host(flags=NO_IDLE, source="poll"); event(2, period=10**7); domain(1, "web"); counts["missed"] = 100
sample(1, kernel=[copy], count=100, every=20 * ms)'
page polled "${images[@]}"
uses 'polls that were missed are not idle time' polled polled

cp "$DATA/format-1.data" rig.data
must xenoprof archive -i rig.data -o packed.data.tar.gz
must xenoprof report -i packed.data.tar.gz --format html -o packed.html
uses 'a page of an archive has exits and steal' exits packed
page rig
uses "that of a real host has the report's figures" like_report rig
uses 'its stacks' like_folded rig
uses 'and its ranges' ranges rig
head -c "$(($(stat -c %s rig.data) - 30))" rig.data >damaged.data
page damaged
uses 'a damaged recording is said to be' damaged damaged

for n in 1 2; do
	must "$TOP/tests/cli/recordings.py" series.data.00000$n alpha 2026-03-02T10:0$((2 * n)):00Z 60 boot=$((5000 - 1000 * n)) series=series.data.$n
done
page series
uses 'so are those of a series with a gap and a reboot' ranges series

must "$TOP/tests/cli/oprofile_archive.py" legacy.data
page legacy
uses "OProfile's files make a page with no timeline" untimed legacy

printf 'ffffffff81000100 T </script><img/src=x/onerror=alert(1)>\nffffffff81000400 T _etext\n' >hostile.map
must xenoprof import "$DATA/samples.txt" -o hostile.data
page hostile --image 1=hostile.map
uses 'a name stays text' hostile hostile

# side FILE SECONDS ID CAP COUNTS...: of copy, walk, do_mmu_update and _spin_unlock_irq in web, and of copy in new.
side() {
	scene "$1" "$words
host(depth=8); event($2); xen_settings(); domain($3, 'web'); settings($3, cap=$4)
for stack, count in zip([{'kernel': [copy, start]}, {'kernel': [walk, start]}, {'xen': [mmu], 'kernel': [start]},
                         {'xen': [unlock], 'kernel': [start]}], [$5]):
    sample($3, count=count, **stack)
$6"
}
side before.data 1 1 50 '500, 200, 200, 100' ''
side after.data 2 2 20 '400, 800, 400, 0' 'domain(1, "new"); sample(1, kernel=[copy, start], count=400)'
must xenoprof diff before.data after.data --format html -o diff.html "${images[@]}"
uses 'a diff has a flame graph of what changed' diff diff "${images[@]}"
uses 'with contrast' contrast diff
refuses 'a diff has no other export' 'choose table, json, csv or html' xenoprof diff before.data after.data --format pprof

must "$TOP/tests/bench/million.sh" large
must "$BUILD/bin/xenoprof" report -i large.data --format html -o large.html --image all=large.map
uses 'a million samples open within 2 s, and a click is answered within 100 ms' large large
sed 's/^/    measured /' "$LAST"
rm large.data large.html

needs_perf_event
must gcc -D_GNU_SOURCE -O1 -g -o workload "$TOP/tests/workloads/workload.c"
must xenoprof record --source linux -e timer -g -o linux.data -- ./workload split 1
page linux
uses 'a page of plain Linux has no Xen, and has the code that annotate gives' linux linux

finish
