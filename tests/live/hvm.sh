# shellcheck shell=sh
# A full HVM guest, which boots from a disk through its device model.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must guest-start hvm hvm
id=$(xl domid hvm)
check 'it has a device model' pidof xen-qemu-system-i386
must xenoprof record -o hvm.data -F 2000 --introspect --guest-stacks --guest-root hvm=/ --exits -- \
	guest-run hvm 'workload kernel 0.5; cat /sys/bus/pci/devices/*/config >/dev/null; workload split 2.5'
to_json hvm.data --domain hvm
holds 'its kernel has names from its memory' hvm.json 'adds_up and total(.symbol == "chacha_permute") > 100 and (share(.symbol != null; .mode == "kernel") | near(100; 1))'
check "each sample's mode agrees with its address" modes_agree hvm.data "$id"
stacks_json hvm
holds 'its stacks are unwound' hvm.stacks.json 'share(.stack | contains(";do_syscall_64;"); .stack | test("^domain [1-9].*chacha_permute$")) > 90'
shows 'its exits for ports are counted' 'IOIO' xenoprof exits -i hvm.data --domain hvm
must xenoprof report -i hvm.data --by served,domain,process --format json -o served.json
holds "its device model's work is charged to it" served.json \
	"total(.domain == 0 and .served == $id) > 0 and total(.domain == 0 and .served == $id) == total(.domain == 0 and (.process // \"\" | test(\"qemu\")))"

must opcontrol --start --active-domains=hvm --rate=2000
must guest-run hvm xenoprof record -o /tmp/own.data -- workload split 1.5
must opcontrol --shutdown
guest_json hvm /tmp/own.data own
holds 'and it can profile itself' own.json 'total(in_split) > 2000 and splits and adds_up'

finish
