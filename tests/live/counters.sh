# shellcheck shell=sh
# rig: --debug --pmu amd
# rig: --debug --pmu intel
# Sampling by counter overflow, on the emulated PMU. tests/live/run compares the registers afterwards.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

shows 'the self-test passes on both CPUs' '^CPU 1 +ok' xenoprof doctor --self-test
shows 'xenoprof list has portable events' '^  branch-misses' xenoprof list
also "and this CPU's own, from libpfm4" '^  (RETIRED_INSTRUCTIONS|UNHALTED_CORE_CYCLES)$'

must xenoprof record -o split.data -F 2000 -- workload split 10
to_json split.data
holds 'cycles are the default, and give 60/30/10' split.json '.events[0].name == "cycles" and total(in_split) >= 5000 and splits and adds_up'
holds '-F finds the period, where a cycle is 1 ns' split.json '.events[0].period | near(500000; 100000)'

must xenoprof record -o two.data -e cycles:u:period=1000000 -e cycles:kx:period=500000 -- sh -c 'workload split 2; workload hypercalls 2'
to_json two.data
holds 'two counters both count' two.json 'all(.events[]; .busy > 300) and (.events | length) == 2 and adds_up'
holds "the user filter leaves out a PV kernel, though it runs in ring 3" two.json 'total(.event == "cycles:u" and .mode != "user") == 0 and .filtered > 0'
holds 'and the kernel filter takes it in' two.json 'total(.event == "cycles:kx" and .mode == "user") == 0 and total(.event == "cycles:kx" and .mode == "kernel") > 100'

# Xen leaves for a PV guest through this, with interrupts off.
exits='.symbol == "restore_all_guest"'
for event in cycles timer; do
	must xenoprof record -o $event.data -e $event -F 2000 -- workload hypercalls 4
	to_json $event.data
done
holds 'counters see code that runs with interrupts off' cycles.json "total($exits) >= 10"
holds 'which the timer cannot' timer.json "total(.mode == \"xen\") > 500 and total($exits) == 0"

refuses 'a period of 1 is refused' 'period of 1 .* is refused; choose one from 500' xenoprof record -e cycles:period=1 --duration 1
# shellcheck disable=SC2046
refuses '12 events are refused' '12 events do not fit the [46] free counters' xenoprof record $(seq 12 | sed 's/.*/-e cycles/') --duration 1
must xenoprof record -o storm.data -e cycles:period=500 -e cycles:period=500 -e cycles:period=500 -- sh -c 'workload split 1; xl info >answer.txt'
to_json storm.data
holds 'the least period on three counters is throttled, and that is reported' storm.json '.throttled_ns > 1e8 and notes("throttled") and adds_up'
check 'and the host answers meanwhile' grep xen_version answer.txt
must xenoprof record -o silent.data -e cycles -e r01a2 -- workload split 0.5
to_json silent.data
holds 'an event that never counts is not a silent zero' silent.json 'notes("r01a2 has no samples")'

must guest-start pv pv
in_background pv 'workload split 600'
if grep -q AuthenticAMD /proc/cpuinfo; then
	must guest-start pvh pvh
	in_background pvh 'workload split 600'
	must xl vcpu-pin pvh all 1
	must xl vcpu-pin pv all 0
	must xenoprof record -o guests.data --duration 3
	spins_in_user_mode PVH guests.data 2
	must xl destroy pvh
fi

must opcontrol --start-daemon --event=CPU_CLK_UNHALTED:500000:0:1:1 --passive-domains=pv
check '200 rounds of start and stop under load' sh -ec 'for round in $(seq 200); do opcontrol --start; opcontrol --stop; done'
must opcontrol --start
must xen-hptool cpu-offline 1
must xen-hptool cpu-online 1
must opcontrol --dump
session_json rounds
before=$(jq '.cpus[1].taken' rounds.json)
xl vcpu-pin pv all 1
sleep 1
must opcontrol --shutdown
session_json rounds
holds 'leave the counts adding up' rounds.json 'adds_up and total(.domain == 1 and .mode == "user") > 1000'
holds 'a CPU samples again after going offline and online' rounds.json ".cpus[1].taken > $before + 300"
shows "opreport names the event in OProfile's way" '^Counted CPU_CLK_UNHALTED events .* count 500000$' opreport

finish
