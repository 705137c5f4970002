# shellcheck shell=sh
# The first steps of init, on a host and in guests. And the last ones of a host.
PATH=/usr/local/bin:/usr/bin:$(echo /usr/lib/xen-4.*/bin):/bin
export PATH HOME=/root
export XEN_SYMS=/boot/xen-syms VMLINUX=/boot/vmlinux GUEST_VMLINUX=/boot/guest/vmlinux

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
ln -s /proc/self/fd /dev/fd
chmod 1777 /tmp
while read -r module parameters; do
	# The kernel's command line reaches only modules that modprobe loads.
	case $module in
	*/libata.ko*) parameters=$(grep -o 'libata\.[^ ]*' /proc/cmdline | cut -d. -f2) ;;
	esac
	insmod "$module" ${parameters:+"$parameters"}
done </etc/modules
[ ! -e /lib/modules/xenoprof.ko ] || insmod /lib/modules/xenoprof.ko

# run_job LOGS: run the job, and write $OUT to the disk as a tar file, with the guests' consoles from that folder.
run_job() {
	export OUT=/out
	mkdir -p "$OUT/.rig"
	cd /root || exit
	echo "rig: job begins"
	sh /job </dev/null
	echo $? >"$OUT/.rig/status"
	echo "rig: job ends"

	dmesg >"$OUT/.rig/dom0.log"
	cp "$1"/* "$OUT/.rig/" 2>/dev/null
	tar -c -C "$OUT" . | dd of="$(echo /dev/[sv]da)" bs=1M conv=fsync 2>/dev/null && echo "rig: results saved"
	# A change of a terminal's settings waits until its output has left, which a real serial port needs.
	stty onlcr <&1
	reboot -f
}
