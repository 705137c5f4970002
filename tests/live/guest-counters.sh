# shellcheck shell=sh
# Guests under sampling by counter overflow.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
if grep -q AuthenticAMD /proc/cpuinfo; then
	needs_pvh
	must xenoprof record -o guests.data -- guest-run pvh workload split 1
	spins_in_user_mode PVH guests.data "$pvh"
fi

must opcontrol --start --event=CPU_CLK_UNHALTED:500000:0:1:1 --passive-domains=pv
must xen-hptool cpu-offline 1
must xen-hptool cpu-online 1
must opcontrol --dump
session_json before
must xl vcpu-pin pv all 1
must guest-run pv workload split 1
must opcontrol --shutdown
session_json after
holds 'a CPU samples again after going offline and online' after.json "adds_up and .cpus[1].taken > $(jq '.cpus[1].taken' before.json) + 300"
spins_in_user_mode PV "$SESSION" "$pv"
shows "opreport names the event in OProfile's way" '^Counted CPU_CLK_UNHALTED events .* count 500000$' opreport

finish
