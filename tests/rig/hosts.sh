# shellcheck shell=bash disable=SC2154,SC2034
# The rig's kinds of host. Each function fills the folder $work for an emulator, by the settings of tests/rig/run,
# and sets the command lines. What differs from run to run goes into archives behind the cached ones.

# add_extras ROOT [OPTION]: the option is objcopy's, for Xen's symbols.
add_extras() {
	local file
	mkdir -p "$1/boot"
	for file in "${added[@]}"; do
		add_program "$1" "$file" usr/local/bin
	done
	[[ ! ${2:-} || ! -f $xen-syms ]] || "${binutils}objcopy" "$2" "$xen-syms" "$1/boot/xen-syms"
}

linux_args() {
	echo "quiet $([ "$mitigations" ] && echo pti=on || echo mitigations=off) cryptomgr.notests panic=-1"
}

lay_out_xen() {
	xen=${xen:-$BUILD/rig/xen-$flavour$of_release/xen}
	[ -f "$xen-syms" ] || say "There is no $xen-syms, so \$XEN_SYMS will name no file"

	# An emulated PVH guest can spend all its time on a 250 Hz tick, so its timers fire at least 20 ms apart.
	slow_timers=xen_timer_slop=20000000
	guest_args="console=hvc0 $(linux_args)"
	guest_files=$work/dom0/boot/guest
	mkdir -p "$guest_files"
	echo "$guest_args" >"$guest_files/pv.args"
	echo "$guest_args $slow_timers" >"$guest_files/pvh.args"
	add_extras "$work/guest" --strip-debug
	pack "$work/guest" | cat "$BUILD/rig/$guest.cpio" - >"$guest_files/initrd"
	cp -L "$BUILD/rig/$guest/vmlinux" "$BUILD/debian/$guest/vmlinuz" "$guest_files"
	# The likeliest of the races needs the guest to be on CPU 0.
	if [[ ${qemu[0]} != "$BUILD"/* ]] && ((cpus > 1)); then
		echo "cpus = '1-$((cpus - 1))'" >"$guest_files/pvh.cfg"
	fi
	# Bochs would take half a minute to load it.
	[ "$vmx" ] || make_pvh_grub "$guest_files"
	[ -z "$device_model" ] || make_hvm_disk "$guest_files"

	use_libraries_of "$of_release"
	add_extras "$work/dom0" --compress-debug-sections
	cp "$job" "$work/dom0/job"
	[ -z "$payloads" ] || as_packages_install "$work/dom0" "$dom0" "$TOP/$payloads"
	pack "$work/dom0" |
		cat "$BUILD/rig/$dom0.cpio" ${device_model:+"$BUILD/rig/device-model$of_release.cpio"} - >"$work/initrd"
	cp "$BUILD/rig/$dom0/unpacked" "$work/vmlinuz"
	gzip -dcf "$xen" >"$work/xen"

	# Linux unpacks its files into at most half of its memory, and an HVM guest's disk is one more copy of a guest.
	dom0_mem=$([ "$device_model" ] && echo 1536M || echo 1024M)
	xen_args="console=com1 com1=115200 dom0_mem=$dom0_mem,max:$dom0_mem dom0_max_vcpus=$dom0_vcpus \
$([ "$mitigations" ] && echo xpti=on || echo spec-ctrl=no) bootscrub=off loglvl=all guest_loglvl=all \
${pvh_dom0:+dom0=pvh iommu=no-intremap }$xen_args"
	dom0_args="console=hvc0 earlyprintk=xen quiet cryptomgr.notests rodata=off panic=-1"
	# The emulated IOMMU refuses the disk's DMA.
	[ -z "$pvh_dom0" ] || dom0_args+=" $slow_timers libata.dma=0"
}

# The CPU's random numbers give every kernel KASLR.
lay_out_arm64() {
	local kernel=$BUILD/debian/arm64-kernel/vmlinuz args
	args="quiet $([ "$mitigations" ] && echo kpti=1 || echo mitigations=off) cryptomgr.notests panic=-1"
	xen=${xen:-$BUILD/rig/xen-arm64-${flavour/native/stock}/xen}
	use_arm64

	guest_files=$work/dom0/boot/guest
	mkdir -p "$guest_files"
	echo "console=hvc0 $args" >"$guest_files/arm.args"
	add_extras "$work/guest" --strip-debug
	pack "$work/guest" | cat "$BUILD/rig/arm64-guest.cpio" - >"$guest_files/initrd"
	ln -s ../vmlinux "$guest_files/vmlinux"
	ln -s ../vmlinux "$guest_files/vmlinuz"

	add_extras "$work/dom0" --compress-debug-sections
	cp "$job" "$work/dom0/job"
	pack "$work/dom0" | cat "$BUILD/rig/arm64-dom0.cpio" - >"$work/initrd"
	cp -L "$kernel" "$work/vmlinuz"
	gzip -dcf "$xen" >"$work/xen"

	xen_args="console=dtuart dom0_mem=1024M dom0_max_vcpus=$dom0_vcpus bootscrub=off loglvl=all guest_loglvl=all $xen_args"
	dom0_args="console=$([ "$flavour" = native ] && echo ttyAMA0 || echo hvc0) $args"
	dom0less_args="console=ttyAMA0 DOM0LESS=yes $args"
}

lay_out_kvm() {
	guest_files=$work/host/boot/guest
	mkdir -p "$guest_files"
	echo "console=ttyS0 $(linux_args) no_timer_check" >"$guest_files/kvm.args"
	add_extras "$work/guest"
	pack "$work/guest" | cat "$BUILD/rig/kvm-$guest.cpio" - >"$guest_files/initrd"
	cp -L "$BUILD/rig/$guest/vmlinux" "$BUILD/debian/$guest/vmlinuz" "$guest_files"

	add_extras "$work/host"
	cp "$job" "$work/host/job"
	pack "$work/host" | cat "$BUILD/rig/kvm-$dom0.cpio" - >"$work/initrd"
	cp -L "$BUILD/debian/$dom0/vmlinuz" "$work/vmlinuz"
	# Without it Linux turns to the HPET, which is slow to read.
	dom0_args="console=ttyS0 $(linux_args) tsc=reliable loglevel=3"
}
