# shellcheck shell=sh
# Passive guests' call stacks.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
record_guests() {
	name=$1
	shift
	must xenoprof record -o "$name.data" --image pv="$GUEST_VMLINUX" --image pvh="$GUEST_VMLINUX" -F 2000 "$@"
	stacks_json "$name"
}
record_guests private -g -- sh -ec 'guest-run pv workload kernel 0.1; guest-run pvh workload kernel 0.1'
holds "a passive guest's stacks are not read unasked" private.stacks.json 'total(.stack | endswith("chacha_permute")) > 20 and total(.stack | test("^domain [1-9].*do_syscall_64;.*chacha")) == 0'
record_guests guests --guest-stacks -- \
	sh -ec 'guest-run pvh "workload kernel 1 && workload bad-frames 0.2"; guest-run pv "workload hypercalls 0.4 && seq 100 | xargs -n 1 /bin/true"'
holds "with --guest-stacks a PVH kernel is unwound by ORC" guests.stacks.json \
	'share(.stack | test(";do_syscall_64;__x64_sys_getrandom;.*chacha_block_generic;chacha_permute$"); .stack | test("^domain [0-9]+ pvh;.*chacha_permute$")) > 90'
holds "and a PV kernel, on into Xen" guests.stacks.json 'total(.stack | test("^domain [0-9]+ pv;(.*;)?entry_SYSCALL_64[a-z_]*;do_syscall_64;.*;pv_hypercall")) > 50'
holds 'a module, whose tables are not in vmlinux, cuts the stack short' guests.stacks.json \
	'total(.stack | test("^domain [0-9]+ pv;\\[cut short\\];\\[kernel\\];.*;do_xen_version")) > 50'
holds 'a stack goes on from the IRQ stack to the interrupted one' guests.stacks.json 'total(.stack | test("^domain [0-9]+ pvh;(.*;)?asm_sysvec_[a-z_]+;sysvec_[a-z_]+;.*(hrtimer_interrupt|__do_softirq|handle_softirqs)")) > 0'

finish
