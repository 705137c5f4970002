# shellcheck shell=sh
# Domains, vCPUs, CPUs and daemons come and go with sampling on.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# grows GUEST COLUMN: that count of its status rises while it works.
grows() {
	count=$(status_of "$1" "$2")
	guest-run "$1" "${3:-} workload split 1" && echo "from $count to $(status_of "$1" "$2")" && [ "$(status_of "$1" "$2")" -gt $((count + 200)) ]
}

unplug() {
	must xl vcpu-set "$1" 1
	must eventually 30 guest-run "$1" grep -qx 0 /sys/devices/system/cpu/online
}

# life KIND ROLE COLUMN
life() {
	guest=$1-$2 column=$3
	if [ "$1" = pv ]; then
		must guest-start "$guest" pv vcpus=1 maxvcpus=2
	else
		# As a PVH guest, Linux 6.12 can plug in only a vCPU that it booted with.
		must guest-start "$guest" pvh vcpus=2
		unplug "$guest"
	fi
	must opcontrol --start "--$2-domains=$guest"
	[ "$2" = passive ] || must guest-run "$guest" opcontrol --start

	must xl pause "$guest"
	must xl unpause "$guest"
	check "$guest: pause" grows "$guest" "$column"

	must xl vcpu-set "$guest" 2
	must eventually 30 guest-run "$guest" grep -q 0-1 /sys/devices/system/cpu/online
	check "$guest: a vCPU is plugged in" grows "$guest" "$column" 'taskset 2'
	unplug "$guest"

	must xl save "$guest" /tmp/saved
	must xl restore /tmp/saved
	rm /tmp/saved
	must rig-agent wait "$guest"
	check "$guest: save and restore" grows "$guest" "$column"

	if [ "$2" = active ]; then
		ends_with 1 "$guest: rmmod is refused while in use" xenoprof guest-run "$guest" rmmod xenoprof
		must guest-run "$guest" opcontrol --stop
		guest_json "$guest" "$SESSION" "$guest"
		holds "$guest: its own recording spans all that, with its program named" "$guest.json" 'adds_up and share(in_split; .process == "workload" and .mode == "user") > 80 and total(in_split) > 900'
		must guest-run "$guest" 'opcontrol --start; killall -9 oprofiled'
		check "$guest: kill -9 of its daemon returns the rings" eventually 10 has_state "$guest" not-reading
		must guest-run "$guest" opcontrol --start
	fi

	id=$(xl domid "$guest")
	must xl reboot "$guest"
	must eventually 120 sh -c "[ \"\$(xl domid $guest)\" -gt $id ]"
	must rig-agent wait "$guest"
	[ "$2" = passive ] || must guest-run "$guest" opcontrol --start
	check "$guest: reboot" grows "$guest" "$column"

	in_background "$guest" 'workload split 600'
	must xl destroy "$guest"
	check "$guest: destroy leaves no zombie" eventually 5 only_dom0
}

life pv passive 5
life pvh passive 5

must guest-start last pv
must opcontrol --start --active-domains=last
must guest-run last opcontrol --start
must xen-hptool cpu-offline 1
check 'with a CPU offline' grows last 7
must xen-hptool cpu-online 1
must xl vcpu-pin last all 1
check 'and on that CPU once it is online again' grows last 7
must xl destroy last
must opcontrol --shutdown

# Xen keeps some memory from the first use of anything, and lays out a CPU's data anew when it comes online.
# An active guest has a passive one's rings too, so what follows would show a leak of either.
sleep 2
before=$(free_pages)
life pv active 7
life pvh active 7
must opcontrol --shutdown
session_json lives
holds "dom0's counts add up over all of it" lives.json adds_up
check 'and Xen has all its free pages back' eventually 10 same_free_pages "$before"

must guest-start last pv
must opcontrol --start --active-domains=last
must guest-run last opcontrol --start
kill -9 "$(daemon_pid)"
must eventually 10 sh -c 'raw-caller state | grep -q 0'
must opcontrol --start --active-domains=last
check "after kill -9 of dom0's daemon, the guest joins the next one unasked" grows last 7
must xl destroy last
must opcontrol --shutdown
check 'no domain is left' eventually 5 only_dom0
check 'and no page' eventually 10 same_free_pages "$before"

finish
