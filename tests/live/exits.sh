# shellcheck shell=sh
# VM exits from the trace buffers of Debian's own Xen. It must be the first test of its boot.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

exits_json() {
	exits_name=$1
	shift
	must xenoprof exits --format json -o "$exits_name.json" "$@"
}

mask_is_as_before() {
	raw-caller trace-mask | cmp - mask.txt
}

mask_has_changed() {
	raw-caller trace-mask >now.txt && ! cmp now.txt mask.txt
}

into mask.txt raw-caller trace-mask
shows 'recording says that Xen keeps the buffers' 'until it reboots' xenoprof record -o none.data --exits --duration 1 -F 10
shows 'with no guest, the report says so' 'no guest ran during the recording' xenoprof exits -i none.data
check 'the event mask is restored' mask_is_as_before

needs_pv
needs_pvh
must xl vcpu-pin 0 all 0
must xl vcpu-pin pv all 1
must xl vcpu-pin pvh all 1
must xenoprof record -o exits.data --exits -F 10 --image pvh="$GUEST_VMLINUX" -- \
	sh -ec 'guest-run pv workload hypercalls 1.5 & guest-run pvh workload hypercalls 1.5; wait $!'
exits_json reasons -i exits.data
holds 'exits are counted and timed, with the vendor and clock of the host' reasons.json \
	".vendor == \"amd\" and (notes(\"assumed\") | not) and any(.rows[]; .domain == $pvh and .reason == \"VMMCALL\" and .count > 100 and .min_ns <= .p50_ns and .p50_ns <= .p99_ns and .p99_ns <= .max_ns)"
holds 'time off the CPU is kept apart' reasons.json "[.rows[] | select(.domain == $pvh)] | (map(.descheduled_ns) | add) > 5e8 and (map(.total_ns) | add) < 2e9"
holds 'two guests on one CPU steal from each other' reasons.json \
	".duration_ns as \$all | .vcpus[] | select(.domain == $pvh) | .runnable_ns > \$all / 4 and (100 * (.running_ns + .runnable_ns + .blocked_ns) / \$all | near(100; 5))"
holds "a PV guest's hypercalls are counted" reasons.json "any(.hypercalls[]; .domain == $pv and .hypercall == \"xen_version\" and .count > 100)"
holds 'a stock Xen gives only a bound on their time' reasons.json 'all(.hypercalls[]; .total_ns == null) and any(.hypercalls[]; .at_most_ns > 0)'
must xenoprof waits -i exits.data --format json -o waits.json
holds 'the same recording says who waited for whom' waits.json \
	"[.displaced[] | select(.domain == $pvh)][0] | .by == $pv and .ns > 5e8"
exits_json calls -i exits.data --by hypercall,symbol
holds 'exits drill down to the hypercall and the guest function' calls.json '.rows[0] | .hypercall == "xen_version" and (.symbol | test("hypercall"))'
exits_json msrs -i exits.data --by msr
holds 'and to the MSR' msrs.json 'all(.rows[]; .reason == "MSR" and (.msr | startswith("0x"))) and (.rows | length) > 0'

xentrace -D -e 0x28f000 /tmp/rival.bin 2>/dev/null &
must eventually 30 test -s /tmp/rival.bin
refuses 'another tracer is noticed' 'xentrace.* is using' xenoprof record -o rival.data --exits --duration 1
kill $!
wait
in_background pvh 'workload hypercalls 0.5'
must xentrace -D -e 0x2af000 -T 1 trace.bin
# From Xen 4.19 on, a trace says whose exit codes it has.
vendor_option=--svm-mode is_assumed=true
[ "$(cat /sys/hypervisor/version/minor)" -lt 19 ] || vendor_option='' is_assumed=false
# Until the scheduler first names a CPU's vCPU, xenalyze calls it domain 32768, which its summary leaves out.
xenalyze $vendor_option --dump-all trace.bin 2>/dev/null | grep -E " d($pvh|32768)v[0-9]+ vmexit " | grep -o 'VMEXIT_[A-Z0-9_]*' | sort | uniq -c |
	awk '{ sub(/VMEXIT_/, ""); printf "%s\"%s\": %d", n++ ? "," : "{", $2, $1 } END { print "}" }' >xenalyze.json
exits_json bare -i trace.bin
holds "counts equal xenalyze's, but for those at the ends of the trace" bare.json \
	"$(cat xenalyze.json) as \$theirs | [.rows[] | select(.domain == $pvh)] | (map(.count) | add) > 500 and (map(.count - (\$theirs[.reason] // 0) | fabs) | add | debug) <= 2"
holds 'for a bare file the assumptions are stated' bare.json "notes(\"AMD is assumed\") == $is_assumed and notes(\"2.4 GHz is assumed\")"

must xentrace -D -c 0 -T 1 /tmp/one-cpu.bin
must xenoprof record -o every-cpu.data --exits -F 10 -- guest-run pvh workload hypercalls 0.1
exits_json every-cpu -i every-cpu.data
holds "an earlier xentrace's choice of CPUs is not inherited" every-cpu.json "any(.rows[]; .domain == $pvh and .count > 100)"

into mask.txt raw-caller trace-mask
xenoprof record -o killed.data --exits -F 10 2>/dev/null &
must eventually 60 test -s killed.data
must eventually 60 mask_has_changed
kill -9 $!
check 'even kill -9 restores the mask' eventually 10 mask_is_as_before
must xenoprof report -i exits.data --format html -o report.html

finish
