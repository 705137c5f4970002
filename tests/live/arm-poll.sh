# shellcheck shell=sh
# Debian's own Xen for Arm, which lacks our extension.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

refuses 'the source xen says that Xen is unpatched' 'this Xen does not have the xenoprof extension' xenoprof record --source xen --duration 1
shows 'doctor says what works' '^The best source here is poll' xenoprof doctor
refuses 'there is no live patch' 'live patch is for x86 alone' xenoprof record --live-patch --duration 1
refuses 'and there are no exits' 'Arm' xenoprof record --exits --duration 1
must rmmod xenoprof

needs_guests
must xenoprof record -o polled.data --waits -F 250 -- sh -ec 'workload callers 1; guest-run arm workload split 2'
to_json polled.data
holds 'dom0 and the guest are in one recording' polled.json \
	'.source == "poll" and adds_up and total(.domain == 0 and .symbol == "callee") > 100 and total(.domain > 0 and .mode == "user") > 100'
must xenoprof waits -i polled.data --format json -o waits.json
holds "the trace has the guest's running time" waits.json '.vcpus[] | select(.domain > 0) | .running_ns / 1e9 | near(2; 0.5)'

finish
