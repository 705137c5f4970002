# shellcheck shell=sh
# The live patch comes and goes 100 times, under busy guests.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

round() {
	xenoprof record --live-patch --guest-stacks -o round.data --duration 0.1 && our_patch_is_gone &&
		xenoprof report -i round.data --by domain --format json | is_true "adds_up and total(.domain > 0) > 0"
}

rounds() {
	for number in $(seq "$1"); do
		round >/tmp/round.txt 2>&1 && continue
		echo "in round $number:"
		cat /tmp/round.txt
		return 1
	done
}

needs_pv
needs_pvh
digest=$(xen_digest)
in_background pv 'workload hypercalls 9000'
in_background pvh 'workload hypercalls 9000'
# Xen keeps the page tables that it first maps a payload and rings with.
must rounds 1
pages=$(free_pages)

check '100 rounds of load, record and unload' rounds 100
check "leave Xen's free pages as they were" eventually 10 same_free_pages "$pages"
check 'and its text' [ "${digest:-none}" = "$(xen_digest)" ]
for guest in pv pvh; do
	check "the $guest guest is still at work" guest-run $guest killall workload
done
must xenoprof livepatch load
apply_patch digest --nodeps
check 'the digest does see a patch' [ "$digest" != "$(xen_said digest)" ]
remove_patch digest
must xenoprof livepatch unload

finish
