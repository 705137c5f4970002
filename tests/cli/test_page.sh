# shellcheck shell=bash
# The HTML report, in headless Chromium.
. "$(dirname "$0")/setup.sh"

page=$TOP/tests/cli/page.py
must xenoprof import "$DATA/samples.txt"
must xenoprof report --format html -o clicks.html --xen "$DATA/xen.map" --image "1=$DATA/System.map"
check 'it zooms, sorts, searches and filters by time' "$page" clicks clicks.html clicks.png
lacks 'it needs no other file' '(src|href)="[^#]|url\(|@import' clicks.html

printf 'ffffffff81000100 T </script><img/src=x/onerror=alert(1)>\nffffffff81000400 T _etext\n' >hostile.map
must xenoprof report --format html -o hostile.html --image 1=hostile.map
check 'a name stays text' "$page" hostile hostile.html

# 8 CPUs, 8 domains, 5,000 functions, and 20,000 stacks that are 10 deep.
awk 'BEGIN { for (i = 0; i <= 5000; i++) printf "ffffffff81%06x T function_%d\n", i * 256, i }' >large.map
awk 'BEGIN {
	srand(1)
	for (i = 0; i < 20000; i++)
		for (depth = 10; depth; depth--)
			stack[i] = stack[i] sprintf(" ffffffff81%06x", int(rand() * (depth > 5 ? 5000 : depth + 1)) * 256 + 8)
	for (i = 0; i < 1e6; i++)
		printf "%d000 %d %d 0 kernel%s\n", i * 125 + 1, i % 8, (n = int(rand() ^ 3 * 20000)) % 8 + 1, stack[n]
}' | xenoprof import - -o large.data
must xenoprof report -i large.data --format html -o large.html --image={1..8}=large.map
check 'a million samples open within 2 s' "$page" large large.html

finish
