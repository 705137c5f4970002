# shellcheck shell=sh
# rig: --debug
# rig: --debug --pmu amd
# Call stacks, with the timer and with counters.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must opcontrol --start --callgraph=64 --xen="$XEN_SYMS"
workload callers 6
workload hypercalls 3
workload bad-frames 3
must opcontrol --shutdown
cp "$SESSION"/samples/current/*.data dom0.data
stacks_json dom0
to_json dom0.data
holds 'callers at 3:1 show so, with no frame pointers' dom0.stacks.json 'share(.stack | endswith(";main;callers;often;callee"); .stack | endswith(";callee")) | near(75; 5)'
holds 'one stack reads main, kernel, hypercall, Xen' dom0.stacks.json \
	'total(.stack | test("^domain 0 Domain-0;workload;_start;.*;main;hypercalls;ioctl;entry_SYSCALL_64[a-z_]*;do_syscall_64;__x64_sys_ioctl;privcmd_ioctl;.*;pv_hypercall;do_xen_version")) > 50'
holds "nearly every sample in that handler is joined" dom0.stacks.json 'share(.stack | contains(";main;"); .stack | contains(";do_xen_version")) > 90'
holds 'bad frames keep the leaf and are cut short' dom0.stacks.json \
	'total(.stack | endswith(";spin_with")) > 300 and total(.stack | endswith(";spin_with") and (test("workload;\\[cut short\\](;spin_with){1,2}$") | not)) == 0'
holds 'the counts add up with stacks' dom0.json adds_up
opreport -c 2>/dev/null >callgraph.txt
check 'opreport -c shows the caller and its share' grep -E '^  [0-9]+ +7[0-9]\.[0-9]+ .* often$' callgraph.txt

must guest-start pv pv vcpus=2
must guest-start pvh pvh-kaslr
in_background pvh 'workload kernel 600 & workload bad-frames 600'
in_background pv 'workload hypercalls 600'
record_guests() {
	name=$1
	shift
	must xenoprof record -o "$name.data" --image pv="$GUEST_VMLINUX" --image pvh="$GUEST_VMLINUX" "$@"
	stacks_json "$name"
}
record_guests private -g --duration 2
holds "a passive guest's stacks are not read unasked" private.stacks.json 'total(.stack | endswith("chacha_permute")) > 20 and total(.stack | test("^domain [12].*do_syscall_64;.*chacha")) == 0'
record_guests guests --guest-stacks --duration 4
holds "with --guest-stacks a PVH kernel is unwound by ORC" guests.stacks.json \
	'share(.stack | test(";do_syscall_64;__x64_sys_getrandom;.*chacha_block_generic;chacha_permute$"); .stack | test("^domain 2.*chacha_permute$")) > 90'
holds "and a PV kernel, on into Xen" guests.stacks.json 'total(.stack | test("^domain 1.*;entry_SYSCALL_64[a-z_]*;do_syscall_64;.*;(pv_hypercall|do_general_protection)")) > 50'
holds 'a module, whose tables are not in vmlinux, cuts the stack short' guests.stacks.json \
	'total(.stack | test("^domain 1 pv;\\[cut short\\];\\[kernel\\];.*;do_xen_version")) > 50'
holds 'a stack goes on from the IRQ stack to the interrupted one' guests.stacks.json 'total(.stack | test("^domain 2.*;asm_sysvec_[a-z_]+;sysvec_[a-z_]+;.*(hrtimer_interrupt|__do_softirq|handle_softirqs)")) > 0'
must xl destroy pvh

in_background pv 'workload callers 600'
fresh_session
must opcontrol --start --callgraph=64 --guest-stacks --passive-domains=pv --passive-images="$GUEST_VMLINUX"
check 'a busy 2-vCPU guest is re-pinned 1,000 times' raw-caller repin 1 1000
must opcontrol --shutdown
session_json repinned --by domain,vcpu,cpu
holds 'and the counts add up' repinned.json 'adds_up and ([.rows[] | select(.domain == 1 and .samples > 50)] | length) == 4'

finish
