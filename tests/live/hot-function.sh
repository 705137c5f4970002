# shellcheck shell=sh
# From a hypercall to Xen's hot function, its callers, its line and its instruction: the way of docs/walkthrough.md.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must xenoprof record -o forks.data --domains pv --guest-stacks --introspect --xen "$XEN_SYMS" -F 500 -- \
	guest-run pv 'for i in $(seq 1000); do /bin/true; done'

ask() {
	ask_name=$1
	shift
	into "$ask_name.json" xenoprof "$@" -i forks.data --domain pv --format json
}

ask hypercalls report --mode xen --by hypercall
holds "Xen's time in a PV guest that forks is under the hypercalls for page tables" hypercalls.json \
	'total(true) > 500 and (share(.hypercall | IN("mmuext_op", "mmu_update", "update_va_mapping"); .hypercall != null) | debug) > 60'
hypercall=$(jq -r '[.rows[].hypercall | values][0]' hypercalls.json)

ask functions report --mode xen --by hypercall,symbol
function=$(jq -r --arg name "$hypercall" '[.rows[] | select(.hypercall == $name)][0].symbol' functions.json)
samples=$(jq "$JQ_WORDS"'total(.symbol == $name)' --arg name "$function" functions.json)
echo "    $hypercall: $function, with $samples samples"

ask callers report --callers "$function"
holds 'its hot function has callers in Xen, for all of its samples' callers.json \
	".function.samples == $samples and total(.symbol != null) >= 0.98 * .function.total"
ask totals report --children --by mode,symbol
holds "the guest's kernel has Xen's time in its totals" totals.json \
	'any(.rows[]; .symbol == "do_exit" and .mode == "kernel" and .total > 100 and .total > 20 * .samples)'

ask code annotate "$function"
ask addresses report --by address,line --symbol "$function"
holds 'each of its samples is at an instruction' code.json \
	".samples == $samples and total(.instruction != null) == $samples and (notes(\"within an instruction\") | not)"
# Debian 12's own Xen has no DWARF. Busybox's grep does not look past a NUL.
if strings "$XEN_SYMS" | grep -q -F .debug_line; then
	holds 'with a line' code.json "total(.line > 0) == $samples"
else
	holds 'with no line, and a note of that' code.json 'all(.rows[]; .line == null) and notes("has no source lines")'
fi
check 'and at the address that a report has' test "$(jq -c '[.rows[] | select(.samples > 0) | .address] | unique' code.json)" = \
	"$(jq -c '[.rows[].address] | unique' addresses.json)"

# A PVH guest's kernel makes hypercalls too, when asked to by a program.
must xenoprof record -o pvh.data --guest-stacks --introspect -- guest-run pvh 'workload hypercalls 0.5'
into pvh.json xenoprof report -i pvh.data --domain pvh --mode xen --by hypercall --format json
holds "a PVH guest's hypercall is found too" pvh.json 'total(.hypercall == "xen_version") > 30 and .rows[0].hypercall != "" and
	(share(.hypercall == "xen_version"; .hypercall != null) | debug) > 90'

# In dom0, with another process that is as busy.
workload periodic 60 &
other=$!
workload hypercalls 60 &
must xenoprof record -o followed.data -g -p $! --duration 2
kill $other $!
to_json followed.data
holds "record -p has that process alone, with Xen's work for it" followed.json \
	'adds_up and total(.symbol == "early" or .symbol == "late" or .process != "workload") == 0 and total(.mode == "xen") > 100 and .stored == total(true)'

finish
