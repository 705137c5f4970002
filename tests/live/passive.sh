# shellcheck shell=sh
# rig: --debug
# One profile of Xen, dom0 and passive guests.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# With the slow tick of a PVH guest. A tick in step with "workload periodic" takes its time from one half of it.
must guest-start pv pv "cmdline = '$(cat /boot/guest/pvh.args)'"
in_background pv 'workload kernel 600'
must opcontrol --start-daemon --xen="$XEN_SYMS" --vmlinux="$VMLINUX" --active-domains=0 --passive-domains=1 --passive-images="$GUEST_VMLINUX"
shows 'opcontrol --start says so' '^Profiler running' opcontrol --start
workload hypercalls 3
must opcontrol --stop
opreport -l >all.txt 2>notes.txt
opreport -l domain:1 >one.txt 2>/dev/null
check 'opreport names functions in Xen' grep -E 'xen-syms +do_xen_version$' all.txt
check "opreport names functions in dom0's kernel" grep -E ' vmlinux +do_syscall_64$' all.txt
check "opreport names functions in dom0's modules" grep -E 'xen_privcmd +privcmd_ioctl$' all.txt
check "opreport names functions in dom0's libraries" grep -E 'libc.so.6 +ioctl$' all.txt
check "opreport names functions in the guest's kernel" grep -E 'domain1-kernel +chacha_permute$' one.txt
check "opreport names Xen's work for the guest" grep -E 'domain1-xen +[a-z_]+$' one.txt
check "opreport shows the guest's programs as one row" grep -E 'domain1-apps +\(no symbols\)$' one.txt
lacks 'domain:1 leaves dom0 out' ' (vmlinux|xen-syms|workload) ' one.txt
lacks "Xen's symbols are checked against its build-id" "Xen's names" notes.txt
shows 'opreport --separate=domain has a column for each' 'domain:0\| +domain:1\|' opreport --separate=domain
shows 'opcontrol --status lists the guest' '^1 +pv +passive +sampled +[1-9][0-9]+ +0$' opcontrol --status
must opcontrol --save=first
refuses 'after --save the current profile is empty' 'The report is empty' opreport
shows 'and the saved one is whole' domain1-kernel opreport session:first
shows 'opcontrol --shutdown ends the daemon' 'Daemon stopped' opcontrol --shutdown

must opcontrol --start --passive-domains=pv
sleep 1
must opcontrol --shutdown
shows 'with no image a guest is reported by mode' 'domain1-kernel +\(no symbols\)' opreport -l
also 'with a line on how to get its names' --passive-images
shows 'which can still be had' chacha_permute xenoprof report -i "$SESSION" --image pv="$GUEST_VMLINUX"
shows "another kernel's symbols are not used" 'is not the kernel that domain 1 ran' xenoprof report -i "$SESSION" --image pv="$VMLINUX"
end_work pv

must guest-start pvh pvh-kaslr
in_background pvh 'workload kernel 600'
must xenoprof record -o kaslr.data --duration 1.5 --image pvh="$GUEST_VMLINUX"
to_json kaslr.data
holds 'a PVH kernel at a random address has the right names' kaslr.json 'first(.rows[] | select(.domain == 2 and .mode == "kernel")).symbol == "chacha_permute"'
holds 'Xen has names with no file given' kaslr.json 'total(.symbol == "svm_vmexit_handler" or .symbol == "_spin_unlock_irq") > 0'
end_work pvh

both_spin_on_one_cpu --duration 3
must xl sched-credit2 -d pv -w 768
must xl sched-credit2 -d pvh -w 256
fresh_session
must opcontrol --start-daemon --passive-domains=all
must opcontrol --start
pv_ns=$(raw-caller cpu-time 1) pvh_ns=$(raw-caller cpu-time 2)
sleep 10
pv_ns=$(($(raw-caller cpu-time 1) - pv_ns)) pvh_ns=$(($(raw-caller cpu-time 2) - pvh_ns))
must opcontrol --shutdown
session_json weights
holds "guests weighted 3:1 get the shares that Xen's accounting gives them" weights.json \
	"(100 * $pv_ns / ($pv_ns + $pvh_ns)) as \$xen | (\$xen | near(75; 10)) and (share(.domain == 1; .domain > 0) | near(\$xen; 3))"
spins_in_user_mode PV "$SESSION" 1

while_paused pv xenoprof record -o paused.data --duration 1 --domains 0,pv
to_json paused.data
holds 'a paused guest has no samples' paused.json 'total(.domain == 1) == 0 and any(.domains[]; .name == "pv")'
holds 'a domain that was not asked for is counted, without addresses' paused.json 'total(.domain == 2) > 300 and total(.domain == 2 and .image != null) == 0'
must xl destroy pvh
end_work pv

# The guest's clock is Xen's, and its program repeats at a multiple of our period.
in_background pv 'workload periodic 600'
must xenoprof record -o periodic.data --duration 5 -F 1000
where=$(workload where)
xenoprof script -i periodic.data | awk -v early="${where% *}" -v late="${where#* }" '
	$3 == 1 && $5 == "user" { page = substr($6, 1, length($6) - 2); e += page == early; l += page == late }
	$3 == 1 { phase[int($1 % 1000000 / 250000)]++; n++ }
	END { printf "{\"early\": %d, \"late\": %d, \"phases\": [%f, %f, %f, %f]}\n", e, l,
		100 * phase[0] / n, 100 * phase[1] / n, 100 * phase[2] / n, 100 * phase[3] / n }' >periodic.json
holds "sampling does not lock step with a guest's clock" periodic.json '.early > 500 and (100 * .early / (.early + .late) | near(50; 5)) and all(.phases[]; near(25; 5))'

# One guest goes and another comes, in the middle of a run.
fresh_session
must opcontrol --start --passive-domains=all
sleep 1
must xl destroy pv
check 'a guest destroyed mid-run leaves xl list at once' eventually 2 only_dom0
must guest-start newcomer pv
newcomer_ns=$(raw-caller cpu-time 3)
must opcontrol --shutdown
session_json lives
holds 'a guest destroyed mid-run keeps its samples and its name' lives.json 'total(.domain == 1) > 300 and any(.domains[]; .domain == 1 and .name == "pv") and adds_up'
holds 'a guest created mid-run is there from its start' lives.json \
	"any(.domains[]; .name == \"newcomer\") and total(.domain == 3) + .cpus[0].missed + .cpus[1].missed >= $newcomer_ns / 1e6 * 0.97"
xenoprof script -i "$SESSION" | awk '$3 == 3' >newcomer.txt
lacks 'and each of its samples has an address' ' 0$' newcomer.txt

finish
