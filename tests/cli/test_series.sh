# shellcheck shell=bash
# A series keeps its bounds, removes only its own files, and does not grow with its age.
. "$(dirname "$0")/setup.sh"
PATH=$PATH:$BUILD/tests

refuses '--keep-size needs a series' '--keep-size is about the files of --rotate' xenoprof record --keep-size 1G
for size in 500 1X -1G lots; do
	refuses "a size of $size" 'cannot be the size to keep; give a size' xenoprof record --rotate 1 --keep-size "$size"
done

needs_perf_event

# until_file BASE NUMBER OPTION...: record a series until it has come so far.
until_file() {
	xenoprof record -o "$1" --rotate 0.05 "${@:3}" -- \
		sh -c "until ls $1.* | awk -F. '\$NF ~ /^0/ && \$NF >= $2 { found = 1 } END { exit !found }'; do workload split 0.02; done"
}
count() { echo $#; }

must xenoprof record -o host.20240101 -- true
must until_file host 3
cp host.000002 host.240102
cp host.000002 host.20240103
cp host.20240101 host.000000
echo notes >host.000001.txt
strangers=(host.20240101 host.240102 host.20240103 host.000000 host.000001.txt)
cp host.000002 host.000077.new-Ab12Cd
must until_file host 8 --keep 2
check 'a series removes nothing that was put there by hand' ls "${strangers[@]}"
rm host.000000 host.000001.txt
check 'but it does remove its own, of earlier runs too, and what a killed one left' [ "$(count host.0*)" = 2 ]
for _ in 1 2 3; do
	must xenoprof record -o host --rotate 60 --keep 2 -- true
done
check 'runs that are too short to rotate keep the bound too' [ "$(count host.0*)" = 2 ]
must "$TOP/tests/cli/recordings.py" old.000004 '' 2026-03-02T10:00Z 60 released=1
cp old.000004 old.260302
must xenoprof record -o old --rotate 60 --keep 1 -- true
check "a series of release 0.1 is taken over, and its dated copy is not" [ "$(echo old.*)" = 'old.000005 old.260302' ]
must "$TOP/tests/cli/recordings.py" long.999999 alpha 2026-03-02T10:00Z 60 series=long.999999
must xenoprof record -o long --rotate 60 -- true
shows 'the numbers go on beyond six digits' '^Host: +alpha \+ ' xenoprof report -i long

xenoprof record -o busy --rotate 0.05 --keep 2 -- sh -c 'until [ -e done ]; do sleep 0.1; done' 2>/dev/null &
must eventually 60 compgen -G 'busy.*'
refuses 'a series has one recorder' 'being written by another process' xenoprof record -o busy --rotate 1 --keep 1 -- true
kill -KILL $!
touch 'done'
wait
check 'SIGKILL leaves only numbered files' [ "$(count busy.*)" = "$(count busy.??????)" ]

# No file is in use here, as none seems to be to a recorder that looks while the first one rotates.
xenoprof record -o held --rotate 3600 -- sh -c 'touch began; until [ -e ended ]; do sleep 0.1; done' 2>/dev/null &
must eventually 60 test -e began -a -e held.000001
must mv held.000001 taken-away
ln -s . here
refuses 'a series is held whatever becomes of its files' 'series held is being written by another process' \
	xenoprof record -o held --rotate 1 -- true
refuses 'and by whatever path it is reached' 'being written by another process' xenoprof record -o here/held --rotate 1 -- true
check 'a recorder that is refused leaves no file' [ "$(compgen -G 'held*')" = '' ]
check 'another series may share the folder' xenoprof record -o held2 --rotate 1 -- true
kill -KILL $!
wait
check 'a killed recorder holds nothing, though its command lives on' xenoprof record -o held --rotate 1 -- true
touch ended
refuses 'a recorder on another host of a share, known only by its file, is left alone' 'being written by another process' \
	flock held.000001 xenoprof record -o held --rotate 1 -- true

# contend ROUND: record until the rival has been refused, or is recording too.
contend() {
	xenoprof record -o "twins$1" --rotate 3600 -- \
		sh -c "echo $1 >>winners; echo >>settled$1; until [ \$(wc -l <settled$1) = 2 ]; do sleep 0.02; done" 2>/dev/null ||
		echo >>"settled$1"
}
for round in {1..20}; do
	contend "$round" &
	contend "$round" &
	wait
done
check 'of two recorders that start together, just one records' diff winners <(seq 20)

must until_file sized 40 --keep-size 100K -g
check '--keep-size bounds the disk' [ "$(cat sized.* | wc -c)" -le 102400 ]
check 'by removing the oldest, and no more' [ ! -e sized.000001 -a "$(cat sized.* | wc -c)" -gt 51200 ]
must xenoprof record -o early --rotate 3600 --keep-size 16K -F 10000 -- sh -c 'until [ -e early.000002 ] || [ -e early.000003 ]; do workload kernel 0.1; done'
check 'a file that would outgrow the bound ends early' [ ! -e early.000001 -o -e early.000002 ]

# An import of the samples, with the whole of kallsyms, says what their names should be.
must xenoprof record -o whole -- xenoprof record -g -F 4000 -o part --rotate 0.3 -- workload kernel 2
if grep -q '^0*0 ' <(head -n 1 /proc/kallsyms); then
	skip 'the symbols of a series: this kernel shows no addresses'
else
	check 'a file of a series is a tenth of one with the whole table' \
		[ $(($(stat -c %s part.000002) * 10)) -lt "$(stat -c %s whole)" ]
	into given.txt xenoprof script -i part
	must xenoprof import given.txt -o bare
	for by in 'part' 'bare --image 0=/proc/kallsyms'; do
		# shellcheck disable=SC2086
		xenoprof report -i $by --by mode,symbol --format csv | grep ^kernel, | sort >"${by%% *}.csv"
	done
	check 'and has the same names' diff part.csv bare.csv
	check 'of which there are many' [ "$(wc -l <part.csv)" -gt 10 ]
	into alone.json xenoprof report -i part.000002 --by mode,symbol --format json
	holds 'in each file alone' alone.json 'share(.symbol != null; .mode == "kernel") > 95'
	shows 'for its callers too' 'do_syscall_64[^;]*;' xenoprof report -i part.000002 --format folded
fi

# Each program has a megabyte of unwind tables, runs once, and is deleted. The sanitizers would keep what is freed.
awk 'BEGIN { print ".text"; for (i = 0; i < 40000; i++) print "f" i ": .cfi_startproc; ret; .cfi_endproc"; print ".section .note.GNU-stack" }' >many.s
echo 'volatile long x; int main(void) { for (int i = 0; i < 3000000; i++) x++; }' >main.c
must cc -O1 -o program main.c many.s
cat >job.sh <<'JOB'
last() { ls aged.* | tail -n 1 | sed 's/.*\.0*//'; }
run_until() {
	while [ "$(last)" -lt "$1" ]; do
		n=$((n + 1))
		cp program "p$n" && "./p$n" && sleep 0.01 && rm "p$n"
	done
	while [ "$(last)" -lt $(($1 + 10)) ]; do sleep 0.01; done
	awk -v n="$n" '/RssAnon/ { print $2, n }' "/proc/$PPID/status"
}
sleep 0.2
run_until 100 >young
run_until 1000 >old
JOB
must "$BUILD/bin/xenoprof" record -g -F 4000 --rotate 0.02 --keep 3 -o aged -- sh job.sh
read -r young_kib _ <young
read -r old_kib programs <old
echo "    measured $young_kib KiB after 100 rotations, and $old_kib KiB after 1,000 and $programs programs"
check 'over 1,000 rotations, with programs coming and going, memory is level' [ $((old_kib - young_kib)) -lt 1024 -a "$programs" -gt 20 ]

finish
