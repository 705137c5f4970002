# shellcheck shell=bash disable=SC2154
# The rig's emulators. Each runs in the folder that has vmlinuz, initrd, disk and any xen, with the
# settings of tests/rig/run. It leaves its process id in the file pid, and gives the serial console as its output.

run_qemu() {
	local loader=(-kernel xen -append "$xen_args" -initrd "vmlinuz $dom0_args,initrd")
	if [ "$flavour" = efi ]; then
		make_efi_disk . "$xen_args" "$dom0_args"
		loader=(-bios /usr/share/ovmf/OVMF.fd -drive 'file=efi-disk,format=raw,if=ide,index=1')
	elif [ "$flavour" = kvm ]; then
		loader=(-kernel vmlinuz -append "$dom0_args" -initrd initrd)
	fi
	exec timeout --foreground -k 5 "$limit" "${qemu[@]}" "${clock[@]}" -nic none \
		-cpu "$cpu" -smp "$cpus" -m 3072 -display none -monitor none -parallel none -serial stdio -no-reboot \
		-drive id=disk,file=disk,format=raw,if=none,cache=unsafe -device ide-hd,drive=disk,bus=ide.0,unit=0 \
		-pidfile pid "${loader[@]}"
}

# add_boot_module NODE KIND ADDRESS FILE [ARGUMENTS]: to the device tree, and to the files that QEMU loads.
add_boot_module() {
	local node=$1/module@$3
	fdtput -p -t i tree.dtb "$1" '#address-cells' 2
	fdtput -t i tree.dtb "$1" '#size-cells' 2
	fdtput -p -t s tree.dtb "$node" compatible "multiboot,$2" multiboot,module
	fdtput -t x tree.dtb "$node" reg 0 "$3" 0 "$(printf %x "$(stat -c %s "$4")")"
	[ $# = 4 ] || fdtput -t s tree.dtb "$node" bootargs "$5"
	loader+=(-device "loader,file=$4,addr=0x$3,force-raw=on")
}

add_dom0less_guest() {
	local node=/chosen/guest
	add_boot_module $node kernel 70000000 vmlinuz "$dom0less_args"
	add_boot_module $node ramdisk 74000000 "$guest_files/initrd"
	fdtput -t s tree.dtb $node compatible xen,domain
	fdtput -t i tree.dtb $node memory 0 $((384 * 1024))
	fdtput -t i tree.dtb $node cpus 1
	fdtput tree.dtb $node vpl011
	fdtput -t s tree.dtb $node xen,enhanced enabled
}

# Xen finds its kernels through the device tree, which is QEMU's own with a few more nodes.
run_arm64_qemu() {
	local machine=virt,gic-version=$gic loader=(-kernel vmlinuz -initrd initrd -append "$dom0_args")
	local common=("${clock[@]}" -nic none -cpu "$cpu" -smp "$cpus" -m 3072 -display none -monitor none)
	if [ "$flavour" != native ]; then
		machine+=,virtualization=on loader=(-kernel xen -append "$xen_args" -dtb tree.dtb)
		qemu-system-aarch64 "${common[@]}" -M "$machine,dumpdtb=tree.dtb" >&2
		fdtput -t s tree.dtb /pl061@9030000 status disabled
		add_boot_module /chosen kernel 50000000 vmlinuz "$dom0_args"
		add_boot_module /chosen ramdisk 54000000 initrd
		[ -z "$dom0less" ] || add_dom0less_guest
	fi
	exec timeout --foreground -k 5 "$limit" qemu-system-aarch64 "${common[@]}" -M "$machine" -serial stdio -no-reboot \
		-drive id=disk,file=disk,format=raw,if=none,cache=unsafe -device virtio-blk-device,drive=disk \
		-pidfile pid "${loader[@]}"
}

# Bochs has no network card unless it is given one. Its clock counts instructions, of 10 ns each.
run_bochs() {
	local commands=("multiboot /xen xen $xen_args no-real-mode"
		"module --nounzip /vmlinuz vmlinuz $dom0_args" 'module --nounzip /initrd initrd')
	mkdir cd
	mv vmlinuz initrd cd/
	if [ "$flavour" = kvm ]; then
		commands=("linux /vmlinuz $dom0_args" 'initrd /initrd')
	else
		mv xen cd/
	fi
	make_iso cd boot.iso "${commands[@]}" >&2
	cat >bochsrc <<-SETTINGS
		display_library: term
		memory: guest=2048, host=2048
		cpu: model=corei7_haswell_4770, count=$cpus, ips=100000000, reset_on_triple_fault=0, ignore_bad_msrs=1
		romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
		vgaromimage: file=/usr/share/vgabios/vgabios.bin
		ata0-master: type=disk, path=disk, mode=flat
		ata1-master: type=cdrom, path=boot.iso, status=inserted
		boot: cdrom
		clock: sync=none
		com1: enabled=1, mode=file, dev=/dev/fd/3
		speaker: enabled=0
		sound: driver=dummy
		error: action=ignore
		panic: action=fatal
	SETTINGS
	# Debian's build starts in its debugger.
	echo continue >commands
	echo "$BASHPID" >pid
	TERM=vt100 exec timeout --foreground -k 5 "$limit" bochs-bin -q -f bochsrc -rc commands 3>&1 >&2
}
