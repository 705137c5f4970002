# shellcheck shell=sh
# A guest that Xen has started itself, from the device tree.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must xenoprof record -o nameless.data --duration 1 --domains 0,1
to_json nameless.data --by domain
holds 'with no entry in xenstore, it is a domain all the same' nameless.json 'adds_up and any(.domains[]; .domain == 1)'

must guest-start early dom0less
must xenoprof record -o early.data --introspect --guest-stacks -- sh -ec 'sleep 5; guest-run early "workload split 3; workload ioctls 0.5"; sleep 3'
to_json early.data --domain early
holds 'its program and its kernel are named from its memory' early.json \
	'adds_up and total(in_split) > 2000 and splits and total(.image == "vmlinux" and .symbol != null and .process == "workload") > 300'
as_typed 'as an active domain' early

finish
