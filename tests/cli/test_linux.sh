# shellcheck shell=bash
# The linux source, on this machine's own kernel, through perf_event.
. "$(dirname "$0")/setup.sh"
needs_perf_event
PATH=$PATH:$BUILD/tests

must xenoprof record -F 4000 -o split.data -- workload split 2
to_json split.data
holds 'one command: 60/30/10' split.json '.source == "linux" and adds_up and splits and total(.process != "workload") == 0'
must xenoprof record -g -F 4000 -o callers.data -- workload callers 1
shows 'stacks need no frame pointers' ';main;(callers;)?often;callee [0-9]+$' xenoprof report -i callers.data --format folded
ends_with 3 "a command's status is passed on" 'samples are in' xenoprof record -o status.data -- sh -c 'exit 3'
refuses 'a missing command' 'cannot run nowhere' xenoprof record -o status.data -- nowhere

for n in {1..200}; do
	ln -s "$BUILD/tests/workload" "short$n"
done
must xenoprof record -o short.data -- bash -c 'for n in {1..200}; do ./short$n periodic 0.05; done'
to_json short.data
holds '200 processes of 50 ms lose nothing and keep their names' short.json \
	'adds_up and .lost == 0 and ([.rows[] | select(.symbol == "early" or .symbol == "late") | .process] | unique | length == 200 and all(startswith("short")))'

# Both tools watch the very same run.
must xenoprof record -F 4000 -e timer -o ours.data -- perf record -N -F 4000 -e cpu-clock -o perf.data -- sh -c 'workload split 2; workload callers 1; workload periodic 1; workload kernel 2'
to_json ours.data
perf report -i perf.data --stdio --comms workload --percentage relative --sort symbol 2>/dev/null |
	awk '$1 ~ /%$/ && $3 !~ /^0x/ && n++ < 10 { printf "%s\"%s\": %f", n == 1 ? "{" : ",", $3, $1 } END { print "}" }' >perf.json
holds "the top ten functions agree with perf's" ours.json \
	". as \$ours | $(cat perf.json) | to_entries | length == 10 and (map(. as \$theirs | \$ours | share(.symbol == \$theirs.key; .process == \"workload\") - \$theirs.value | fabs) | max | near(0; 2))"

set -m
xenoprof record -o interrupted.data -- workload split 60 2>interrupted.txt &
set +m
must eventually 30 test -s interrupted.data
sleep 0.5
kill -INT $!
wait $!
check 'Ctrl-C ends a recording, and its command' [ $? = 130 ]
to_json interrupted.data
holds 'cleanly' interrupted.json 'adds_up'

must xenoprof record -o ring.data --rotate 0.5 --keep 3 -- workload split 3.2
check '--keep bounds the files' [ "$(echo ring.data.0* | wc -w)" = 3 ]
parts=(ring.data.0*)
cp "${parts[1]}" middle.data
to_json middle.data
holds 'each stands alone' middle.json 'adds_up and total(.process == "workload" and .symbol == "sixty") > 0'
must xenoprof record -o gapless.data -e timer --rotate 0.3 -- perf stat -x, -e task-clock -o clock.csv workload split 3
for part in gapless.data.0*; do
	xenoprof report -i "$part" --by process --format json
done | jq -s '{rows: map(.rows[]), files: length}' >gapless.json
# In a virtual machine, time that is stolen may or may not get samples. The workload's 3 s leave it out, and task-clock has it.
clock_ms=$(awk -F, '/task-clock/ { print $1 }' clock.csv)
holds 'and together they miss no time' gapless.json '.files >= 8 and (total(.process == "workload") | debug) >= 0.98 * 3000'
holds 'and count none twice' gapless.json "total(.process == \"workload\") <= 1.02 * $clock_ms"

shows 'doctor says what works' '^The best source here is linux' xenoprof doctor
also 'and how to get more' '^Source xen: +no: .*make demo'

if [ "$(id -u)" != 0 ]; then
	skip 'the whole machine: that needs root'
	finish
	exit
fi

public=$(mktemp -d)
install "$BUILD/tests/bin/xenoprof" "$BUILD/tests/workload" "$public"
chown nobody "$public"
as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups env -C "$public")
if (($(cat /proc/sys/kernel/perf_event_paranoid) > 2)); then
	refuses 'without privileges, the setting in the way is named' 'perf_event_paranoid' "${as_nobody[@]}" ./xenoprof record -- ./workload split 1
else
	must "${as_nobody[@]}" ./xenoprof record -F 4000 -- ./workload split 2
	to_json "$public/xenoprof.data"
	holds 'it works without privileges' xenoprof.json 'adds_up and splits'
fi
rm -r "$public"

# A paused machine whose monitor is asked about it, a fixed number of times. It is there before the profiler.
mkfifo monitor
qemu-system-x86_64 -accel tcg -nic none -S -display none -monitor stdio <monitor >answers.txt &
qemu=$!
exec 3>monitor
must eventually 60 grep -q '(qemu)' answers.txt
must opcontrol --session-dir="$PWD/session" --deinit
must opcontrol --no-vmlinux --session-dir="$PWD/session"
must opcontrol --start --event=timer 3>&-
{ yes 'info status' | head -n 40000 && echo quit; } >&3
exec 3>&-
must wait $qemu
must opcontrol --dump
shows 'why does a paused QEMU use CPU time?' '^Profiling through timer interrupt' opreport -l --separate=lib --session-dir=session
also 'library functions have names' 'libglib-2.0.so[.0-9]* +qemu-system-x86_64 +g_main_'
also 'and so has the vdso' '\[vdso\].* qemu-system-x86_64 '
also 'a stripped image gets a hint' 'qemu-system-x86_64 is stripped.*dbgsym'
must opcontrol --shutdown

finish
