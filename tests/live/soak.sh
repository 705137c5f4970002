# shellcheck shell=sh
# 1,000 rounds of start and stop, over 50 guest lifetimes.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# lifetime NUMBER: 20 rounds. Over eight numbers, each kind meets each role with each source.
lifetime() {
	kind=pv role=passive event=timer
	[ $(($1 % 2)) = 0 ] || kind=pvh
	[ $(($1 / 2 % 2)) = 0 ] || role=active
	[ $(($1 / 4 % 2)) = 0 ] || event=cycles
	fresh_session
	must opcontrol --start --passive-domains=all --event=$event --callgraph=$(($1 % 3 * 16)) --guest-stacks
	must guest-start guest $kind vcpus=2
	if [ $role = active ]; then
		must opcontrol --start-daemon --active-domains=guest
		must guest-run guest opcontrol --start
	fi
	in_background guest 'workload hypercalls 600'
	for _ in $(seq 20); do
		must opcontrol --stop
		must opcontrol --start
	done
	must xl destroy guest
	must opcontrol --shutdown
	session_json life --by domain
	holds "life $1 ($kind, $role, $event): the counts add up" life.json 'adds_up and total(.domain > 0) > 500'
	must eventually 5 only_dom0
}

for life in $(seq 50); do
	lifetime "$life"
	# By now everything has had its first use.
	[ "$life" != 8 ] || { sleep 2 && before=$(free_pages); }
done
check 'Xen has all its free pages back' eventually 10 same_free_pages "$before"

finish
