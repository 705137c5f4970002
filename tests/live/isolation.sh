# shellcheck shell=sh
# What a guest that calls Xen directly can and cannot do.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must guest-start pv pv
must guest-start pvh pvh 'on_soft_reset="preserve"' 'on_poweroff="preserve"'
must opcontrol --start --callgraph=16 --passive-domains=pvh
for guest in pv pvh; do
	must guest-run $guest true
	must xl dmesg -c
	before=$(free_pages)
	check "$guest, not active: every operation is refused, 200 times over" guest-run $guest raw-caller refusals unlisted 200
	check "$guest: nothing is logged" sh -ec 'xl dmesg >logged.txt; ! grep . logged.txt'
	check "$guest: nothing is allocated" same_free_pages "$before"
done
shows 'the session is as it was' '^state 2$' raw-caller state
shows 'and so are the roles' '^2 +pvh +passive +sampled ' opcontrol --status

must opcontrol --start-daemon --active-domains=pv,pvh
workload hypercalls 600 &
neighbour=$!
for guest in pv pvh; do
	check "$guest, active: it cannot control the session, or ask about another domain" guest-run $guest raw-caller refusals active 20
	check "$guest: its ring has only its own samples, and no stack of Xen's" guest-run $guest raw-caller watch 2
	check "$guest: no page is written after it is returned" guest-run $guest raw-caller returned
done
kill $neighbour

must opcontrol --reset
pv_ns=$(raw-caller cpu-time 1)
check 'a guest rewrites its ring header and calls in a loop' guest-run pv raw-caller vandalise 5
pv_ns=$(($(raw-caller cpu-time 1) - pv_ns))
must opcontrol --stop
session_json vandal
holds "and neither starves dom0's profile nor hides from it" vandal.json "adds_up and .lost == 0 and total(.domain == 1) + .missed >= 0.97 * $pv_ns / 1e6 and total(.domain == 1) > 1500"

# The guest has no way to talk after a soft reset, so it answers by how it shuts down.
must opcontrol --start
in_background pvh 'sleep 1; raw-caller soft-reset'
check 'a soft reset takes the pages back, and none is written after it' raw-caller grant-soft-reset 2
must xl destroy pvh
must xl destroy pv
check 'no domain is left as a zombie' eventually 5 only_dom0
must opcontrol --shutdown

finish
