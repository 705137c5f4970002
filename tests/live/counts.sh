# shellcheck shell=sh
# dom0's own programs, and the account of every tick. dom0 has one vCPU, on two CPUs, and no guest runs.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must xenoprof record -o split.data -F 2000 -- sh -ec 'for cpu in 0 1; do xl vcpu-pin 0 all $cpu; workload split 1.5; done'
must xl vcpu-pin 0 all all
to_json split.data
holds 'a 60/30/10 program is reported so, over 5,000 samples' split.json 'total(in_split) >= 5000 and splits'
holds 'with nothing supplied, and the timer saying why it is used' split.json 'notes("timer, because") and .events[0].name == "timer" and total(.image == "vmlinux" and .symbol != null) > 0'
to_json split.data --by domain,vcpu,cpu -o places.json
holds 'dom0 was seen on a CPU that is not its vCPU number' places.json \
	'total(.domain == 0 and .vcpu == 0 and .cpu == 0) > 1000 and total(.domain == 0 and .vcpu == 0 and .cpu == 1) > 1000 and total(.vcpu != 0) == 0 and adds_up'

cp /usr/local/bin/workload /tmp/earlier
cp /usr/local/bin/workload /tmp/successor
/tmp/earlier callers 600 &
earlier=$!
must xenoprof record -o tasks.data -- sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done; exec /tmp/successor split 0.3'
kill $earlier
to_json tasks.data
holds 'a task that was already running is named' tasks.json 'total(.process == "earlier" and .image == "earlier" and .symbol == "callee") > 100'
holds 'a task that execs is named before and after' tasks.json 'total(.process == "sh" and .image == "busybox") > 20 and total(.process == "successor" and .image == "successor" and in_split) > 100 and total(.process != "successor" and in_split) == 0'

must xenoprof record -o idle.data --duration 10
to_json idle.data
holds 'with dom0 idle, taken = stored + lost' idle.json 'adds_up and .lost == 0 and .idle > .stored / 2'
holds 'taken + missed is within 1% of rate x time x CPUs' idle.json '(.taken + .missed) | near(20000; 200)'
check 'script prints as many samples as were stored' [ "$(xenoprof script -i idle.data | grep -c -v '^#')" = "$(jq .stored idle.json)" ]

# One CPU, and a tick in each second: stop it once the third has come.
must xen-hptool cpu-offline 1
must opcontrol --start-daemon --rate=1
must opcontrol --start
must raw-caller await-samples 3
must opcontrol --shutdown
must xen-hptool cpu-online 1
session_json three
holds 'a run that takes 3 samples reports 3' three.json '.taken == 3 and .stored == 3 and .idle + total(true) == 3'

fresh_session
must opcontrol --start --rate=2000 --buffer-size=500 --cpu-buffer-size=100
kill -STOP "$(daemon_pid)"
must workload split 1
kill -CONT "$(daemon_pid)"
must opcontrol --shutdown
session_json stopped
holds 'with the reader stopped, samples are lost and counted' stopped.json 'adds_up and .lost > 1000 and notes("were lost")'

fresh_session
must opcontrol --start
must workload split 3
kill -9 "$(daemon_pid)"
session_json killed
holds 'after kill -9 the recording opens, and says it is cut' killed.json 'total(in_split) > 500 and (.complete | not) and notes("no final counts")'
shows 'sampling has stopped' '^state 0$' raw-caller state
shows 'and the next session starts' 'Profiler running' opcontrol --start
must opcontrol --reset
must workload callers 0.5
must opcontrol --shutdown
session_json reset
holds '--reset forgets all before it, with sampling on' reset.json 'total(in_split) == 0 and total(.symbol == "callee") > 300 and adds_up'

xenoprof record -o interrupted.data 2>interrupted.txt &
recorder=$!
must eventually 60 [ -e interrupted.data ]
kill -TERM $recorder
check 'a signal ends a recording cleanly' wait $recorder
to_json interrupted.data
holds 'with its counts final' interrupted.json '.complete'
ends_with 7 "record passes on its command's status" 'samples are in' xenoprof record -o status.data -- sh -c 'exit 7'

finish
