# shellcheck shell=bash
# The host and the span of a report, and --time by the clock. The recordings have a sample a second, in f0 to f59 by minute.
. "$(dirname "$0")/setup.sh"
export TZ=Europe/Berlin
make=$TOP/tests/cli/recordings.py

# chooses NAME ROWS OPTION...: the samples of each function are these.
chooses() {
	xenoprof report --by symbol --format json "${@:3}" >chosen.json
	holds "$1" chosen.json "(.rows | map({(.symbol): .samples}) | add) == $2"
}

# Ten minutes, with a reboot after five.
for n in {0..9}; do
	must "$make" "host.00000$n" alpha "2026-03-02T10:0$n+01:00" 60 "boot=$((n % 5 * 60 + 9))" "series=host.00000$n"
done
mv host.000000 first

shows 'a report has the host and the span' '^Host: +alpha, 2026-03-02 10:01:00 to 10:10:00 \+0100$' xenoprof report -i host
shows 'of the time that was chosen' '^Host: +alpha, 2026-03-02 10:02:00 to 10:05:00 \+0100$' xenoprof report -i host --time 10:02,10:05
into span.json xenoprof report -i host --time 10:02,10:05 --format json
holds 'JSON has them in UTC' span.json '.host == "alpha" and .start == "2026-03-02T09:02:00.000Z" and .end == "2026-03-02T09:05:00.000Z"'
for format in html trace firefox; do
	shows "and so has $format" 'alpha, 2026-03-02 10:01:00 to 10:10:00' xenoprof report -i host --format $format
done
must xenoprof report -i host --format pprof -o host.pb.gz
shows 'and pprof' '^Comment: Host: alpha, 2026-03-02 10:01:00' go tool pprof -raw host.pb.gz
shows 'a diff has both' '^Before is of alpha, 2026-03-02 10:00:00 to 10:01:00' xenoprof diff first host
also 'each on its line' '^After is of alpha, 2026-03-02 10:01:00 to 10:10:00'

three='{f2: 60, f3: 60, f4: 60}'
for range in 10:02,10:05 '10:02:00 , 10:05:00' 09:02Z,09:05Z '9:02,9:05 UTC' 2026-03-02T10:02,10:05 '2026-03-02 10:02,2026-03-02 10:05' \
	2026-03-02T09:02:00.000Z,2026-03-02T04:05-05:00 11:02,2026-03-02T11:05+0200 60,240 60,10:05; do
	chooses "--time $range" "$three" -i host --time "$range"
done
chooses 'seconds go on across a reboot' '{f4: 30, f5: 30}' -i host --time 210,270
chooses 'and count from the earliest input, in whichever order they come' '{f0: 10, f1: 10}' -i host -i first --time 50,70
chooses 'a fraction of a second' '{f3: 1}' -i host --time 10:03:07.4,10:03:07.6
chooses 'an open end' '{f9: 60}' -i host --time 10:09,
chooses 'an open beginning' '{f1: 60}' -i host --time ,10:02
chooses 'a beginning before the series' '{f1: 60}' -i host --time 09:00,10:02
chooses 'a date alone is its midnight' '{f0: 60}' -i first --time 2026-03-02,2026-03-03
check 'script takes it' [ "$(xenoprof script -i host --time 10:02,10:05 | grep -c kernel)" = 180 ]
into diff.json xenoprof diff host host --time 10:02,10:05 --format json
holds 'and diff' diff.json '.busy_before == 180 and .busy_after == 180 and .after.host == "alpha"'
must xenoprof archive -i host --time 10:02:30,10:05 -o part.tar
chooses 'and archive, which takes whole files' "$three" -i part.tar

opened() {
	strace -e trace=openat -o opens.txt "$BUILD/bin/xenoprof" report -i host "$@" >/dev/null
	grep -o 'host\.0000..' opens.txt | sort -u | cut -c 11 | paste -s -d ''
}
check 'a date opens the files that it needs, and the head of one on each side' [ "$(opened --time 2026-03-02T10:04,10:06)" = 3456 ]
check 'a time of day also those at the ends, to find its day' [ "$(opened --time 10:04:30,10:06)" = 14569 ]
touch host.00000{9,3,7,1,2}
chooses "the files' own dates do not matter" "$three" -i host --time 10:02,10:05
shows 'a time that the input lacks is called that' 'covers 2026-03-02 10:01:00 to 10:10:00 .* has nothing of the time' \
	xenoprof report -i host --time 11:00,11:05

must "$make" days.000001 alpha 2026-03-01T23:58+01:00 240
must "$make" days.000002 alpha 2026-03-02T23:58+01:00 180
chooses 'a range may pass midnight' '{f59: 60, f0: 60}' -i days.000001 --time 23:59,00:01
shows 'of several days, the last is taken' '^Host: .*2026-03-02 23:58:00 to 23:59:00' xenoprof report -i days --time 23:58,23:59
also 'and the report says so' 'taken to be on its last day'
must "$make" spring alpha 2026-03-29T01:59+01:00 120
shows 'a change to summer time shows' '01:59:00 \+0100 to 03:01:00 \+0200' xenoprof report -i spring
chooses 'and is counted in' '{f0: 30}' -i spring --time 03:00,03:00:30
must "$make" stepped alpha 2026-03-02T10:00+01:00 120 step=600
chooses 'a clock that was set meanwhile is followed' '{f1: 60}' -i stepped --time 10:11,10:12
must "$make" old '' 2026-03-02T10:00+01:00 120 released=1
shows "release 0.1's files have a span, and no host" '^Host: +unknown, 2026-03-02 10:00:00 to 10:01:59' xenoprof report -i old
chooses 'and take clock times' '{f1: 59}' -i old --time 10:01:01,

must "$make" other beta 2026-03-02T10:00+01:00 30 domain=db
shows 'two hosts are both named' '^Host: +alpha \+ beta, ' xenoprof report -i first -i other
also 'and so are two domains of one id' '^1 web\+db +90 '
shows 'of which --domain chooses one' '^1 db +30 ' xenoprof report -i first -i other --domain db
shows 'or the other' '^1 web +60 ' xenoprof report -i first -i other --domain web
must "$make" hostile $'a\033[2Jb' 2026-03-02T10:00+01:00 1
shows "a host's name stays text" '^Host: +a\\x1b\[2Jb,' xenoprof report -i hostile

for range in 10:02 10:2x,10:05 25:00,26:00 2026-02-30,2026-03-01 '01/02/2026,' '10:02+,'; do
	refuses "--time $range is not one" 'is not FROM,TO in seconds from the start, clock times or ISO dates' \
		xenoprof report -i host --time "$range"
done
refuses 'a range that runs backwards' 'ends before it begins' xenoprof report -i host --time 10:05,10:02
must xenoprof import "$DATA/samples.txt" -o imported
refuses 'an import has no clock' 'imported does not say when it was made, so give --time in seconds' \
	xenoprof report -i imported --time 10:02,10:05

finish
