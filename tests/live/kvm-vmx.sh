# shellcheck shell=sh
# KVM on Intel, where a guest's stack pointer and page table stay in the VMCS.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

tiny_vm_exits IO_INSTRUCTION MSR_READ HLT
needs_guest web
shows 'doctor says that stacks cannot be had' '^Their stacks: +no: on Intel' xenoprof doctor

# Without registers, samples get their processes only after the first look.
must xenoprof record -o vmx.data -e timer -F 400 --introspect --guest-stacks -- \
	sh -ec "$UNTIL_READERS_REST guest-run web 'workload split 6; workload kernel 3'"
to_json vmx.data
holds '60/30/10 in a guest, with its process and program' vmx.json \
	'adds_up and (only("web") | total(in_split and .process == "workload") > 1000 and splits)'
check 'its kernel has its own names' agrees_with_kallsyms web vmx.data
shows 'its stacks are leaves, and say why' "did not have the guest's stack pointer" \
	with_errors xenoprof report -i vmx.data --format folded -o /dev/null
same_exits_as_perf web 'workload split 1; seq 50 >/dev/ttyS0'

finish
