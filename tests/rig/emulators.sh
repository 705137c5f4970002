# shellcheck shell=bash disable=SC2154
# The rig's two emulators. Each runs in the folder that has vmlinuz, initrd, disk and any xen, with the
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
