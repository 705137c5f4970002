# shellcheck shell=sh
# dom0's call stacks.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must opcontrol --start --callgraph=64 --rate=2000 --xen="$XEN_SYMS"
must workload callers 1.5
must workload hypercalls 1
must workload bad-frames 0.3
must opcontrol --shutdown
cp "$SESSION"/samples/current/*.data dom0.data
stacks_json dom0
to_json dom0.data
holds 'callers at 3:1 show so, with no frame pointers' dom0.stacks.json 'share(.stack | endswith(";main;callers;often;callee"); .stack | endswith(";callee")) | near(75; 5)'
holds 'one stack reads main, kernel, hypercall, Xen' dom0.stacks.json \
	'total(.stack | test("^domain 0 Domain-0;workload;_start;.*;main;hypercalls;ioctl;entry_SYSCALL_64[a-z_]*;do_syscall_64;__x64_sys_ioctl;privcmd_ioctl;.*;pv_hypercall;do_xen_version")) > 50'
check "with Xen's inlined functions as frames" grep -m1 -F ';pv_hypercall;_pv_hypercall (inlined);do_xen_version' dom0.folded
holds "nearly every sample in that handler is joined" dom0.stacks.json 'share(.stack | contains(";main;"); .stack | contains(";do_xen_version")) > 90'
holds 'bad frames keep the leaf and are cut short' dom0.stacks.json \
	'total(.stack | endswith(";spin_with")) > 300 and total(.stack | endswith(";spin_with") and (test("workload;\\[cut short\\](;spin_with){1,2}$") | not)) == 0'
holds 'the counts add up with stacks' dom0.json adds_up
into callgraph.txt opreport -c
check 'opreport -c shows the caller and its share' grep -E '^  [0-9]+ +7[0-9]\.[0-9]+ .* often$' callgraph.txt

finish
