#!/bin/bash
# million.sh NAME: write NAME.data, and NAME.map for its kernels. It has a million samples of 256 CPUs, 200 domains and
# 5,000 functions, in 300,000 stacks of 24 frames, of which the inner 18 are random.
set -euo pipefail
. "$(dirname "$0")/../../scripts/common.sh"

printf '%s\n' function_{1..5000} _etext | awk '{ printf "ffffffff81%06x T %s\n", NR * 256, $1 }' >"$1.map"
awk 'BEGIN {
	srand(1)
	for (i = 0; i < 300000; i++)
		for (depth = 24; depth; depth--)
			stack[i] = stack[i] sprintf(" ffffffff81%06x", int(1 + rand() * (depth > 6 ? 5000 : depth + 1)) * 256 + 8)
	for (i = 0; i < 1e6; i++) {
		n = i < 300000 ? i : int(rand() ^ 3 * 300000)
		printf "%d000000 %d %d 0 kernel%s\n", 1 + i / 256, i % 256, n % 200 + 1, stack[n]
	}
}' | "$BUILD/bin/xenoprof" import - -o "$1.data"
