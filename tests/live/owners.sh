# shellcheck shell=sh
# The counters have another owner.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

owner=vPMU
if xl info | grep -q 'xen_commandline.*watchdog'; then
	owner='NMI watchdog'
fi

nmis() {
	xl dmesg -c >/dev/null
	xl debug-keys n
	xl dmesg | awk '$2 == 0 { print $3 }'
}

refuses "an event is refused, naming the $owner" "cannot count cycles: Xen's $owner holds the counters" xenoprof record -e cycles --duration 1
must opcontrol --start
before=$(nmis)
must xl vcpu-pin 0 all 0
must workload split 6
during=$(nmis)
must opcontrol --shutdown
session_json timer
holds 'the default falls back to the timer, and says so' timer.json "notes(\"timer, because Xen's $owner\") and splits and adds_up"
if [ "$owner" != vPMU ]; then
	check "the watchdog's NMIs go on while the timer samples" [ "$during" -gt "$before" ]
fi

finish
