# shellcheck shell=sh
# A Xen with the extension built in, and with neither frame pointers nor live patching.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must xenoprof record -o plain.data -g -- workload hypercalls 1
stacks_json plain
also 'the report says that there are none' 'This Xen has no frame pointers'
holds "Xen's leaf is joined to its guest across a gap, with no caller invented" plain.stacks.json \
	'total(.stack | test(";main;.*privcmd_ioctl;[^;]*;\\[cut short\\];do_xen_version$")) > 5 and total(.stack | test("pv_hypercall;|do_xen_version;")) == 0'
refuses 'the lack of live patching is named' 'built without live patching .*--source poll' xenoprof livepatch status

finish
