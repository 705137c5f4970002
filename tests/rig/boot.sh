# shellcheck shell=sh
# The first steps of init, in dom0 and in guests.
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
insmod /lib/modules/xenoprof.ko
