# shellcheck shell=sh
# The live patch comes and goes 100 times, under busy guests.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# The CPUs run at once, so on a loaded machine they may fail to meet. That is no fault, and is tried again.
round() {
	until xenoprof record --live-patch -g -o round.data --duration 0.1 2>round.txt; do
		grep 'did not all come to rest' round.txt || return
	done
	! grep 'did not all come to rest' round.txt || eventually 600 xenoprof livepatch unload
	grep -E ' [1-9][0-9]* samples are in' round.txt && our_patch_is_gone
}

rounds() {
	for number in $(seq "$1"); do
		round >/dev/null && continue
		echo "in round $number:"
		cat round.txt
		return 1
	done
}

needs_pv
needs_pvh
digest=$(xen_digest)
must xl vcpu-pin 0 all 0
for guest in pv pvh; do
	must xl vcpu-pin $guest all 1
	in_background $guest 'workload hypercalls 9000'
done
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
