# shellcheck shell=sh
# Counters beside Xen's NMI watchdog, which here takes any NMI that is not its own for a fault.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

nmis() {
	xl dmesg -c >/dev/null
	xl debug-keys n
	xl dmesg | awk '$2 == 0 { print $3 }'
}

must xl vcpu-pin 0 all 0
shows 'one counter fewer is free' '^Counters: .* [35] general' xenoprof doctor --self-test
must xenoprof record -o split.data -F 2000 -- workload split 3
to_json split.data
holds 'cycles are the default, and give 60/30/10' split.json '.events[0].name == "cycles" and total(in_split) >= 5000 and splits and adds_up'
must xenoprof record -o storm.data -e cycles:period=500 -e cycles:period=500 -- workload split 0.5
to_json storm.data
holds 'a storm of NMIs is throttled, and sets off no watchdog' storm.json '.throttled_ns > 1e8 and adds_up'
before=$(nmis)
must workload split 3
check 'it goes on ticking afterwards, once a second' [ "$(($(nmis) - before))" -ge 3 ]

finish
