# shellcheck shell=bash
# One run that both have recorded: totals, callers and instructions agree with perf's within 2 points.
. "$(dirname "$0")/setup.sh"
needs_perf_event

must cc -O1 -g -fno-omit-frame-pointer -fno-shrink-wrap -fno-optimize-sibling-calls -Wl,--build-id -o app "$TOP/tests/workloads/hot-spots.c"
# Four seconds of CPU time give each 40,000 samples, so that 2 points are over five standard errors.
must perf record -q -N -g -e cpu-clock:u -c 100003 -o perf.data -- \
	"$BUILD/bin/xenoprof" record -g -e timer -F 10000 -- sh -c 'ulimit -t 4; ./app 1000000000; true'
by_perf() { perf "$@" -i perf.data --stdio 2>/dev/null; }
ours() { xenoprof "${@:1:$#-1}" --process app --format json | jq -r "${*: -1}"; }

# agree NAME LEAST: each line of theirs.txt and ours.txt is a key and a count. Shares are of the key "whole".
agree() {
	check "$1" awk -v least="$2" '
		{ side = FILENAME == "ours.txt"; count[side, $1] += $2; keys[$1] }
		$1 == "whole" { whole[side] = $2 }
		END {
			for (key in keys) {
				theirs = 100 * count[0, key] / whole[0]
				ours = 100 * count[1, key] / whole[1]
				if (theirs > 2 && key != "whole")
					compared++
				if (theirs > 0.5 || ours > 0.5)
					printf "%s %.2f %.2f\n", key, theirs, ours
				if (theirs - ours > 2 || ours - theirs > 2)
					wrong = 1
			}
			exit wrong || compared < least
		}' theirs.txt ours.txt
	sed 's/^/    measured /' "$LAST"
}

by_perf report --comms app --children --percentage relative --no-inline -g none --sort sym |
	awk '$NF ~ /^(hot|once|thrice|descend)$/ { print $NF, $1 + 0 } $NF == "main" { print "whole", $1 + 0 }' >theirs.txt
ours report --children --by mode,symbol '.rows[] | select(.symbol | IN("hot", "once", "thrice", "descend", "main"))
	| "\(.symbol | sub("main"; "whole")) \(.total)"' >ours.txt
agree 'totals' 4

by_perf report --comms app --no-children --no-inline -g folded,0,callee,function,count --sort sym --symbols hot |
	awk '$2 ~ /^hot;/ { split($2, frames, ";"); print frames[2], $1; whole += $1 } END { print "whole", whole }' >theirs.txt
ours report --callers hot '"whole \(.function.total)", (.rows[] | "\(.symbol) \(.samples)")' >ours.txt
agree 'callers' 2

by_perf annotate --no-source -n hot | awk '$2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print "0x" substr($3, 1, length($3) - 1), $1; whole += $1 }
	END { print "whole", whole }' >theirs.txt
ours annotate hot '"whole \(.samples)", (.rows[] | "\(.address) \(.samples)")' >ours.txt
agree 'instructions' 1

finish
