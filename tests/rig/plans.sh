# shellcheck shell=bash disable=SC2154,SC2034
# What the settings of tests/rig/run need, for each architecture: the packages, the targets of make, and a CPU.

plan_x86() {
	[[ $flavour != native && ! $dom0less ]] || usage "--native and --dom0less are for --arch arm64"
	qemu=(qemu-system-x86_64)
	case $pmu in
	'') model=EPYC,+svm,+npt ;;
	amd) model=EPYC,+perfctr-core,+svm,+npt ;;
	intel) model=Nehalem ;;
	*) usage "--pmu takes amd or intel" ;;
	esac
	if [ "$flavour" = kvm ]; then
		cpu=${cpu:-$model}
		targets=("build/rig/kvm-$dom0.cpio" "build/rig/kvm-$guest.cpio")
		packages+=(kvm)
	else
		# Each feature is off because dom0 or a guest crashes with it under emulation.
		cpu=${cpu:-$model},-smap,-smep,-monitor,-rdtscp,-xsave
		targets=("build/rig/$dom0.cpio" "build/rig/$guest.cpio" build/debian/grub/.done)
		[ "$xen" ] && flavour=given || targets+=("build/rig/xen-$flavour$of_release/xen")
	fi
	payloads=
	case $flavour in
	stock | efi | bare)
		payloads=build/rig/xen-$flavour$of_release/livepatch
		# It takes the longest, so it begins first.
		targets=("$payloads/.done" "${targets[@]}")
		;;
	esac
	[ "$flavour" != efi ] || packages+=(efi)
	[ -z "$vmx" ] || packages+=(vmx iso) targets+=(build/debian/grub/.done)
	if [ "$device_model" ]; then
		packages+=(iso)
		targets+=("build/rig/device-model$of_release.cpio")
	fi
	cpu+=${pmu:+,pmu=on}
	# Debian's QEMU has races that crash guests. Ours mends them, so it serves once it is built.
	if [[ ! $vmx && ($pmu || $icount || -e $BUILD/rig/qemu-pmu) ]]; then
		qemu=("$BUILD/rig/qemu-pmu" -L /usr/share/qemu -L /usr/share/seabios)
		targets+=(build/rig/qemu-pmu)
		packages+=(qemu)
	fi
	# A PVH dom0 needs an IOMMU, and so this chipset, whose own disk controller it cannot reach.
	[ -z "$pvh_dom0" ] || qemu+=(-M 'q35,sata=off' -device intel-iommu -vga none -device 'piix3-ide,id=ide')
}

# Debian's QEMU has a PMU here. Its signatures are quick only by an algorithm of its own.
plan_arm64() {
	if [[ ! $flavour =~ ^(release|debug|stock|native)$ || $pmu$vmx$pvh_dom0$device_model$of_release || $guest != guest ]]; then
		usage "--arch arm64 has one release, one kernel and one kind of guest, and always a PMU"
	fi
	[[ $gic == [23] ]] || usage "--gic takes 2 or 3"
	# Xen's busy waits never yield on Arm, so the CPU that it waits for would not get its turn.
	[[ ! $icount || $cpus == 1 ]] || usage "--arch arm64 counts instructions on one CPU only"
	cpu=${cpu:-max,pauth-impdef=on,sve=off,sme=off,lpa2=off}
	packages+=(arm64 arm64-rig)
	targets=(arm64-rig)
	[ "$xen" ] || targets+=("build/rig/xen-arm64-${flavour/native/stock}/xen")
}
