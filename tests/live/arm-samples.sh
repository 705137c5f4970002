# shellcheck shell=sh
# On Arm, by timer and by cycles: names and stacks in dom0 and in a guest, which has KASLR.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_guests
guest=$(xl domid arm)
# An older CPU gives it no random number.
! grep -qw rng /proc/cpuinfo || shows "the guest's kernel is at a random address" 'KASLR enabled' guest-run arm dmesg
work='workload split 3; workload callers 1; workload hypercalls 0.6; workload bad-frames 0.2'
into_xen=';main;hypercalls;ioctl;el0t_64_sync;.*;__arm64_sys_ioctl;privcmd_ioctl;privcmd_call;[a-z_]+;(do_trap_guest_sync;)?do_trap_hypercall;do_xen_version'

# An address tells the mode: Xen lies at 2 MiB, or from 4.18 on at 2 or 10 TiB. The programs lie elsewhere.
modes_fit() {
	xenoprof script -i "$1" | awk '
		/^#/ { next }
		{ mode = $6 ~ /^ffff/ && length($6) == 16 ? "kernel" : $6 ~ /^([2a]0000)?[23].....$/ ? "xen" : "user"; seen[mode] = 1 }
		$5 != mode && $5 != "idle" { print; wrong = 1 }
		END { exit wrong || !seen["user"] || !seen["kernel"] || !seen["xen"] }'
}

for event in timer cycles; do
	must xenoprof record -o $event.data -e $event --introspect --guest-stacks -- sh -ec "sleep 5; $work; guest-run arm '$work'; sleep 3"
	stacks_json $event
	to_json $event.data
	holds "$event: taken = stored + lost" $event.json ".machine == \"arm64\" and .events[0].name == \"$event\" and adds_up"
	check "$event: each sample's mode agrees with its address" modes_fit $event.data
	for id in 0 "$guest"; do
		holds "$event: domain $id shows 60/30/10" $event.json ".rows |= map(select(.domain == $id)) | total(in_split) > 2000 and splits"
		stacks=".rows |= map(select(.stack | startswith(\"domain $id \"))) |"
		holds "$event: its stacks read from main, through the kernel, into Xen's handler" $event.stacks.json \
			"$stacks def in_handler: .stack | test(\";workload;.*;do_xen_version\");
			total(in_handler) > 100 and (share(.stack | test(\"$into_xen\"); in_handler) | near(100; 3))"
		holds "$event: a leaf's callers, which only the link register has, show at 3:1" $event.stacks.json \
			"$stacks share(.stack | endswith(\";main;callers;often;callee\"); .stack | endswith(\";callee\")) | near(75; 5)"
		holds "$event: bad frames keep the leaf and are cut short" $event.stacks.json \
			"$stacks def bad: .stack | endswith(\";spin_with\");
			total(bad) > 100 and total(bad and (.stack | test(\"workload;.cut short.(;spin_with){1,2}\$\") | not)) == 0"
	done
done

must xenoprof record -o image.data --image arm="$GUEST_VMLINUX" --domains 0,arm -- guest-run arm workload ioctls 0.3
to_json image.data --domain arm
holds "with no look into it, the guest's kernel has the names of its Image" image.json \
	'total(.symbol == "__arm64_sys_ioctl") > 0 and total(.symbol == "do_vfs_ioctl") > 0 and share(.symbol != null; .mode == "kernel") > 80'

finish
