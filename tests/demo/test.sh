# shellcheck shell=bash
# The demo shows what it says it shows.
. "$(dirname "$0")/../cli/setup.sh"

shows 'the demo prints a table of the domains' '^[12] pvh-random +[0-9]+ ' "$TOP/tests/demo/run" --icount=4
check 'the live patch has gone afterwards' grep 'not loaded$' "$BUILD/demo/status.txt"
holds 'each guest does its own kind of work' "$BUILD/demo/report.json" \
	'def of($name): .domains[] | select(.name == $name);
	(of("pv-forks") | .xen > .user) and (of("pvh-random") | .kernel > .user + .xen) and adds_up'
holds 'its one finding is that the guests wait for each other' "$BUILD/demo/report.json" \
	'.findings | length == 1 and (.[0].text | test("^pvh?-[a-z]+ waited for a CPU .* behind pvh?-[a-z]+ on CPU 1"))'
to_json "$BUILD/demo/archive" --domain 0
holds "and so does dom0's program" archive.json \
	'total(.process == "compress" and .mode == "user") > total(.process == "compress" and .mode == "kernel")'
holds 'with names in Xen, a kernel and a program' "$BUILD/demo/report.json" \
	'[.rows[:15][] | select(.symbol) | .image] | unique | index("xen") and index("vmlinux") and index("compress")'
into stacks.folded xenoprof report -i "$BUILD/demo/archive" --format folded
cut_share=$(awk '{ all += $NF } /\[cut short\]/ { cut += $NF } END { printf "%.1f", 100 * cut / all }' stacks.folded)
echo "    measured $cut_share% of the stacks with a gap"
check 'under 5% of the stacks have a gap' awk "BEGIN { exit !($cut_share < 5) }"
prints "the archive's report is the one that dom0 printed" "$BUILD/demo/report.txt" \
	xenoprof report -i "$BUILD/demo/archive" --top 15
check 'and the page has the exits' "$TOP/tests/cli/page.py" exits "$BUILD/demo/report"
ln -sf "$BUILD/demo/archive" demo.data
ln -sf "$BUILD/demo/report.html" demo.html
check "the report's figures" "$TOP/tests/cli/page.py" like_report demo

finish
