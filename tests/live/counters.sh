# shellcheck shell=sh
# Sampling by counter overflow, on the emulated PMU. tests/live/run compares the registers afterwards.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

shows 'the self-test passes on both CPUs' '^CPU 1 +ok' xenoprof doctor --self-test
shows 'xenoprof list has portable events' '^  branch-misses' xenoprof list
also "and this CPU's own, from libpfm4" '^  (RETIRED_INSTRUCTIONS|UNHALTED_CORE_CYCLES)$'

must xenoprof record -o split.data -F 2000 -- workload split 3
to_json split.data
holds 'cycles are the default, and give 60/30/10' split.json '.events[0].name == "cycles" and total(in_split) >= 5000 and splits and adds_up'
holds '-F finds the period, where a cycle is 1 ns' split.json '.events[0].period | near(500000; 100000)'

must xenoprof record -o two.data -e cycles:u:period=1000000 -e cycles:kx:period=500000 -- sh -c 'workload split 0.5; workload hypercalls 0.5'
to_json two.data
holds 'two counters both count' two.json 'all(.events[]; .busy > 300) and (.events | length) == 2 and adds_up'
holds "the user filter leaves out a PV kernel, though it runs in ring 3" two.json 'total(.event == "cycles:u" and .mode != "user") == 0 and .filtered > 0'
holds 'and the kernel filter takes it in' two.json 'total(.event == "cycles:kx" and .mode == "user") == 0 and total(.event == "cycles:kx" and .mode == "kernel") > 100'

# Xen leaves for a PV guest through this, with interrupts off.
exits='.symbol == "restore_all_guest"'
for event in cycles timer; do
	must xenoprof record -o $event.data -e $event -F 4000 -- workload hypercalls 0.5
	to_json $event.data
done
holds 'counters see code that runs with interrupts off' cycles.json "total($exits) >= 10"
holds 'which the timer cannot' timer.json "total(.mode == \"xen\") > 500 and total($exits) == 0"

refuses 'a period of 1 is refused' 'period of 1 .* is refused; choose one from 500' xenoprof record -e cycles:period=1 --duration 1
# shellcheck disable=SC2046
refuses '12 events are refused' '12 events do not fit the [46] free counters' xenoprof record $(seq 12 | sed 's/.*/-e cycles/') --duration 1
must xenoprof record -o storm.data -e cycles:period=500 -e cycles:period=500 -e cycles:period=500 -- sh -c 'workload split 0.5; xl info >answer.txt'
to_json storm.data
holds 'the least period on three counters is throttled, and that is reported' storm.json '.throttled_ns > 1e8 and notes("throttled") and adds_up'
check 'and the host answers meanwhile' grep xen_version answer.txt
must xenoprof record -o silent.data -e cycles -e r01a2 -- workload split 0.5
to_json silent.data
holds 'an event that never counts is not a silent zero' silent.json 'notes("r01a2 has no samples")'

finish
