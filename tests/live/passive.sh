# shellcheck shell=sh
# One profile of Xen, dom0 and passive guests.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must opcontrol --start-daemon --xen="$XEN_SYMS" --vmlinux="$VMLINUX" --rate=4000 --active-domains=0 --passive-domains="$pv" --passive-images="$GUEST_VMLINUX"
shows 'opcontrol --start says so' '^Profiler running' opcontrol --start
must workload hypercalls 0.25
must workload ioctls 0.25
must guest-run pv 'workload kernel 0.2; workload hypercalls 0.1; workload split 0.1'
must opcontrol --stop
into all.txt opreport -l
cp "$LAST" notes.txt
into one.txt opreport -l "domain:$pv"
check 'opreport names functions in Xen' grep -E 'xen-syms +do_xen_version$' all.txt
check "opreport names functions in dom0's kernel" grep -E ' vmlinux +do_syscall_64$' all.txt
check "opreport names functions in dom0's modules" grep -E 'xen_privcmd +privcmd_ioctl$' all.txt
check "opreport names functions in dom0's libraries" grep -E 'libc.so.6 +ioctl$' all.txt
check "opreport names functions in the guest's kernel" grep -E "domain$pv-kernel +chacha_permute$" one.txt
check "opreport names Xen's work for the guest" grep -E "domain$pv-xen +[a-z_]+$" one.txt
check "opreport shows the guest's programs as one row" grep -E "domain$pv-apps +\(no symbols\)$" one.txt
lacks 'domain:ID leaves dom0 out' ' (vmlinux|xen-syms|workload) ' one.txt
lacks "Xen's symbols are checked against its build-id" "Xen's names" notes.txt
shows 'opreport --separate=domain has a column for each' "domain:0\| +domain:$pv\|" opreport --separate=domain
shows 'opcontrol --status lists the guest' "^$pv +pv +passive +sampled +[1-9][0-9]+ +0$" opcontrol --status
must opcontrol --save=first
refuses 'after --save the current profile is empty' 'The report is empty' opreport
shows 'and the saved one is whole' "domain$pv-kernel" opreport session:first
shows 'opcontrol --shutdown ends the daemon' 'Daemon stopped' opcontrol --shutdown

must opcontrol --start --passive-domains=pv
must guest-run pv workload kernel 0.3
must opcontrol --shutdown
shows 'with no image a guest is reported by mode' "domain$pv-kernel +\(no symbols\)" opreport -l
also 'with a line on how to get its names' --passive-images
shows 'which can still be had' chacha_permute xenoprof report -i "$SESSION" --image pv="$GUEST_VMLINUX"
shows "another kernel's symbols are not used" "is not the kernel that domain $pv ran" xenoprof report -i "$SESSION" --image pv="$VMLINUX"

must xenoprof record -o kaslr.data --image pvh="$GUEST_VMLINUX" -- guest-run pvh 'workload kernel 0.3; workload hypercalls 0.3'
to_json kaslr.data
holds 'a PVH kernel at a random address has the right names' kaslr.json "first(.rows[] | select(.domain == $pvh and .mode == \"kernel\")).symbol == \"chacha_permute\""
holds 'Xen has names with no file given' kaslr.json 'total(.symbol == "p2m_pt_get_entry" and .mode == "xen") > 0'

finish
