# shellcheck shell=sh
# On Arm, by timer and by cycles: guests come and go with sampling on.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# life EVENT ROLE: a session, in which a guest is made, and is destroyed while it works.
life() {
	fresh_session
	must opcontrol --start --event="$1" --callgraph=64 --guest-stacks
	must guest-start "$2" arm
	must opcontrol --start "--$2-domains=$2"
	[ "$2" = passive ] || must guest-run "$2" opcontrol --start
	in_background "$2" 'workload hypercalls 600'
	sleep 1
	must xl destroy "$2"
	must opcontrol --shutdown
	must eventually 10 only_dom0
}

leaves_nothing() {
	life "$@"
	session_json "$1"
	holds "$1: a guest that is made mid-run, $2, is sampled, and the counts add up" "$1.json" \
		'adds_up and total(.domain > 0 and .mode == "xen") > 100'
	check "$1: destroyed mid-run, it leaves no page behind" eventually 10 same_free_pages "$before"
}

[ ! -e /etc/xen/arm.cfg ] || must xl destroy arm
rm -f /etc/xen/arm.cfg
# Xen keeps some memory from the first use of anything.
life timer passive
life cycles active
sleep 2
before=$(free_pages)
leaves_nothing timer passive
leaves_nothing cycles active

finish
