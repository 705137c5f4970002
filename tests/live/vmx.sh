# shellcheck shell=sh
# A PVH guest on Intel's VMX, under Bochs.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

shows 'Xen runs on VMX' 'HVM: VMX enabled' xl dmesg
must guest-start pvh pvh
id=$(xl domid pvh)
in_background pvh 'workload split 600 & sleep 0.5; killall -STOP workload'
# Under Bochs the reader needs seconds for the first look, and for busybox once seq has run. Meanwhile dom0 takes half the CPU.
# At 1,000 Hz a guest's stacks would cost this CPU enough to be throttled.
must xenoprof record -o vmx.data --introspect --guest-stacks --guest-root pvh=/ --exits -F 400 -- sh -ec "$UNTIL_READERS_REST
guest-run pvh 'workload kernel 1; workload hypercalls 1; seq 10000 >/dev/null'
$UNTIL_READERS_REST
guest-run pvh 'killall -CONT workload; sleep 6; killall -STOP workload'"
must xl pause pvh
to_json vmx.data --domain pvh
holds 'its programs show 60/30/10' vmx.json 'adds_up and total(in_split) > 1500 and splits'
holds 'its kernel has names from its memory' vmx.json 'total(.symbol == "chacha_permute") > 100 and (share(.symbol != null; .mode == "kernel") | near(100; 1))'
check "each sample's mode agrees with its address" modes_agree vmx.data "$id"
stacks_json vmx
holds "a stack goes from its kernel through the exit into Xen" vmx.stacks.json \
	'total(.stack | test(";do_syscall_64;.*privcmd_ioctl;.*;vmx_vmexit_handler;.*do_xen_version")) > 10'
shows "Intel's exits have their names" 'VMCALL' xenoprof exits -i vmx.data --domain pvh
also 'and so does the interrupt' EXTERNAL_INTERRUPT

finish
