# shellcheck shell=bash
# Helpers for filling an initramfs.

# add_program ROOT FILE [DIRECTORY]: copy a file, with the libraries it needs.
add_program() {
	local root=$1 file=$2 library
	install -D -m 755 "$file" "$root/${3:-usr/bin}/${file##*/}"
	for library in $(ldd "$file" 2>/dev/null | grep -o '/[^ ]*'); do
		[ -e "$root$library" ] || install -D "$library" "$root$library"
	done
}

# add_modules ROOT KERNEL MODULE...: copy modules, with the ones they need.
add_modules() {
	local root=$1 tree=$BUILD/debian/$2 version module
	shift 2
	version=$(ls "$tree/lib/modules")
	for module in $(modprobe -d "$tree" -S "$version" -C /dev/null --show-depends -a "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		install -D -m 644 "$module" "$root/lib/modules/$version/${module##*/}"
		echo "/lib/modules/$version/${module##*/}" >>"$root/etc/modules"
	done
}

# as_packages_install ROOT PAYLOADS: put the live patch and the driver where --live-patch looks for them.
as_packages_install() {
	local root=$1 modules
	modules=$root/lib/modules/$(ls "$BUILD/debian/dom0/lib/modules")
	install -D -m 644 -t "$root/usr/lib/xenoprof/livepatch" "$2"/*.livepatch
	mkdir -p "$modules" "$root/sbin"
	ln -s ../xenoprof.ko "$modules/"
	echo xenoprof.ko: >"$modules/modules.dep"
	ln -s /bin/busybox "$root/sbin/modprobe"
}

# make_efi_disk FOLDER XEN_ARGS DOM0_ARGS: FOLDER/efi-disk, which boots the xen, vmlinuz and initrd beside it.
make_efi_disk() (
	cd "$1" || exit
	printf '%s\n' '[global]' default=rig '[rig]' "options=$2" "kernel=vmlinuz $3" ramdisk=initrd >bootx64.cfg
	truncate -s 1G efi-disk
	mformat -i efi-disk -F ::
	mmd -i efi-disk ::efi ::efi/boot
	mcopy -i efi-disk xen ::efi/boot/bootx64.efi
	mcopy -i efi-disk bootx64.cfg vmlinuz initrd ::efi/boot/
)

pack() {
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}
