# shellcheck shell=sh
# PMUv3: several events, the modes' filters, the limits, and a guest that has vpmu.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

shows 'the self-test passes' '^CPU 0 +ok' xenoprof doctor --self-test
# The first takes the cycle counter.
must xenoprof record -o four.data -e cycles:k:period=500000 -e cycles:u:period=500000 -e cycles:x:period=500000 -e instructions:u:period=250000 -- \
	sh -c 'workload split 1.5; workload hypercalls 0.7'
to_json four.data
holds 'the cycle counter and the event counters all count' four.json 'all(.events[]; .busy > 200) and (.events | length) == 4 and adds_up'
holds 'each in the mode that it was given' four.json \
	'total(.event == "cycles:u" and .mode != "user") + total(.event == "cycles:k" and .mode != "kernel") + total(.event == "cycles:x" and .mode != "xen") == 0'
holds 'an event counter gives 60/30/10' four.json '.rows |= map(select(.event == "cycles:u")) | total(in_split) > 1000 and splits'

# shellcheck disable=SC2046
refuses '8 events are refused' '8 events do not fit the 6 free counters' xenoprof record $(seq 8 | sed 's/.*/-e cycles/') --duration 1
refuses 'so is an event that the CPU does not list' 'cache-misses' xenoprof record -e cache-misses --duration 1
must xenoprof record -o storm.data -e cycles:period=500 -e cycles:period=500 -- sh -c 'workload split 0.5; xl info >answer.txt'
to_json storm.data
holds 'the least period is throttled, and that is reported' storm.json '.throttled_ns > 1e8 and notes("throttled") and adds_up'
check 'and the host answers meanwhile' grep xen_version answer.txt

printf '%s\n' 'name = "counting"' 'kernel = "/usr/local/bin/counting-guest"' 'memory = 32' >counting.cfg
must xl create -q counting.cfg
check 'with no counters, the counting guest switches itself off' eventually 10 sh -c '! xl domid counting'

# still_counts TITLE NAME: that recording has the guest, which has not switched itself off.
still_counts() {
	to_json "$2.data"
	holds "$1: it is sampled" "$2.json" "adds_up and total(.domain == $(xl domid counting) and .mode == \"kernel\") > 500"
	shows "$1: and its own counters are undisturbed" '^counting .* (r-----|------) ' xl list
}
must xenoprof record -o arrives.data -e cycles -- sh -c 'xl create -q counting.cfg vpmu=1; sleep 1'
still_counts 'a guest with vpmu arrives' arrives
must xenoprof record -o there.data -e cycles --duration 1
still_counts 'it was there before' there
# shellcheck disable=SC2046
refuses "what fits only with that guest's counters is refused" 'vpmu|5 free counters' xenoprof record $(seq 6 | sed 's/.*/-e cycles/') --duration 1
must xl destroy counting

finish
