# shellcheck shell=sh
# KVM's guests start, boot again and end during one recording, and CPUs come online.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

# is_introspected GUEST NAME INPUT: whether the samples of a program with that name have their process yet.
is_introspected() {
	guest-run "$1" "cp /usr/local/bin/workload /tmp/$2; /tmp/$2 kernel 0.2"
	xenoprof report -i "$3" --by process --format csv 2>/dev/null | grep -q "$2"
}

xenoprof record -o lives.data --introspect --guest-stacks --exits -F 500 2>recorder.txt &
recorder=$!
must eventually 60 test -s lives.data
must guest-start 'late, and odd' kvm
must eventually 120 is_introspected 'late, and odd' first lives.data
must guest-run 'late, and odd' 'workload kernel 0.8'

must guest-monitor 'late, and odd' system_reset
must kvm-agent wait "$(cat '/run/guests/late, and odd.cid')"
must eventually 120 is_introspected 'late, and odd' second lives.data
must guest-run 'late, and odd' 'workload kernel 0.8'
check 'the guest has booted again' guest-run 'late, and odd' test ! -e /tmp/first
must guest-monitor 'late, and odd' quit
sleep 3
kill -INT $recorder
wait $recorder
lacks 'the recorder has nothing to complain of' 'could not|cannot|behind' recorder.txt

to_json lives.data
holds 'a machine that starts mid-run is a domain, and another once it has booted again' lives.json \
	'adds_up and [.domains[].name] == ["linux", "late, and odd", "late, and odd"]'
holds "each has its own kernel's names" lives.json \
	'[(1, 2) as $id | share(.symbol // "" | test("chacha|get_random|copy"); .domain == $id and .process == "workload" and .mode == "kernel")] | debug | all(. > 90)'
holds 'and its own processes' lives.json \
	'total(.domain == 1 and .process == "second") + total(.domain == 2 and .process == "first") == 0 and total(.domain == 2 and .process == "second") > 50'
must xenoprof report -i lives.data --by domain,served --format json -o served.json
holds "QEMU's work is for the domain of its time" served.json 'total(.domain == 0 and .served == 1) > 100 and total(.domain == 0 and .served == 2) > 100'
must xenoprof waits -i lives.data --format json -o waits.json
holds 'the two never ran at once' waits.json \
	'[.vcpus[] | .running_ns + .runnable_ns + .blocked_ns] as $lives | ($lives | debug | length) == 2 and ($lives | add) < .duration_ns - 2e9 and all(.vcpus[]; .running_ns > 1e9)'

needs_guest web
in_background web 'workload split 600'
must eventually 10 sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online'
must xenoprof record -o series --rotate 1 --introspect --exits -- sh -ec \
	"sleep 1; echo 1 >/sys/devices/system/cpu/cpu1/online; taskset -a -p 2 $(qemu_of web); sleep 12"
last=$(find . -name 'series.*' | sort | tail -n 2 | head -n 1)
must xenoprof report -i "$last" --by domain,cpu,process,symbol --format json -o last.json
holds 'a later file of a series stands alone, with the samples of a CPU that came online' last.json \
	'adds_up and (only("web") | total(.cpu == 1 and .process == "workload" and in_split) > 800)'
must xenoprof waits -i "$last" --format json -o last-waits.json
holds 'and with its trace' last-waits.json '.duration_ns as $all | .vcpus[0] | debug | .running_ns > 0.8 * $all and .unknown_ns < $all / 100'
must xenoprof exits -i series --format json -o series-exits.json
holds 'the whole series has its exits' series-exits.json 'count(.reason == "INTR") > 5000'

finish
