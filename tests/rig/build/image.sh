# shellcheck shell=bash
# Helpers for filling an initramfs.

LOADER=/lib64/ld-linux-x86-64.so.2
loader=$LOADER library_path=/usr/lib/x86_64-linux-gnu
GRUB=$BUILD/debian/grub/usr
# Where the machine's own files and our commands are, and the prefix of its binutils.
system='' triplet=x86_64-linux-gnu products=$BUILD binutils=''

# use_arm64: from now on, files are for Arm.
# shellcheck disable=SC2034
use_arm64() {
	system=$ARM64_ROOT triplet=aarch64-linux-gnu products=$BUILD/arm64 binutils=$ARM64_TOOLS
}

# add_library ROOT NAME: for Arm, whose loader cannot be asked here. It comes with those that it needs.
add_library() {
	local copy=$1/lib/$triplet/$2
	[ ! -e "$copy" ] || return 0
	install -D "$(find "$system"/{,usr/}lib/"$triplet" -maxdepth 1 -name "$2" -print -quit)" "$copy"
	add_needed "$1" "$copy"
}

add_needed() {
	local name
	for name in $(readelf -d "$2" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
		add_library "$1" "$name"
	done
}

# use_libraries_of SUFFIX: from now on add_program also takes that release's. Of two with one name, it takes the newer.
use_libraries_of() {
	local theirs
	theirs=$(printf '%s:' "$BUILD"/debian/{xen-utils,device-model}"$1"/{,usr/}lib/x86_64-linux-gnu)
	if [[ $1 && ${1#_} -gt $(host_release) ]]; then
		loader=$BUILD/debian/xen-utils$1/usr/lib/x86_64-linux-gnu/${LOADER##*/}
		library_path=$theirs$library_path
	else
		library_path+=:${theirs%:}
	fi
}

# add_program ROOT FILE [DIRECTORY]: copy a file, with the libraries it needs.
add_program() {
	local root=$1 file=$2 name path
	install -D -m 755 "$file" "$root/${3:-usr/bin}/${file##*/}"
	readelf -d "$file" 2>/dev/null | grep NEEDED >/dev/null || return 0
	if [ "$system" ]; then
		install -D "$system/lib/ld-linux-aarch64.so.1" "$root/lib/ld-linux-aarch64.so.1"
		add_needed "$root" "$file"
		return
	fi
	install -D "$loader" "$root$LOADER"
	"$loader" --library-path "$library_path" --list "$(realpath "$file")" | awk '$1 ~ /^lib/ { print $1, $3 }' |
		while read -r name path; do
			install -C -D "$path" "$root/lib/x86_64-linux-gnu/$name"
		done
}

# add_busybox ROOT: what every root file system begins with.
add_busybox() {
	local applet
	mkdir -p "$1"/{bin,boot/guest,dev,etc,proc,root,run,sys,tmp}
	cp "$(find "$system"/{,usr/}bin/ -maxdepth 1 -name busybox -print -quit)" "$1/bin/"
	for applet in $(busybox --list); do
		[ -e "$1/bin/$applet" ] || ln -s busybox "$1/bin/$applet"
	done
	cp "$TOP/tests/rig/boot.sh" "$1/etc/"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$1/etc/passwd"
}

# add_tools ROOT: our commands.
add_tools() {
	local file
	for file in "$products"/bin/*; do
		add_program "$1" "$file"
	done
	# Loaded at run time, so ldd does not list them.
	for file in libgcc_s.so.1 libpfm.so.4 libtraceevent.so.1; do
		install -D "$(find "$system"/{,usr/}lib/"$triplet"/ -maxdepth 1 -name $file -print -quit)" "$1/lib/$triplet/$file"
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

# add_spare_modules ROOT KERNEL MODULE...: those that need no others, and are loaded only on request.
add_spare_modules() {
	local root=$1 tree=$BUILD/debian/$2 module
	shift 2
	for module; do
		find "$tree/lib/modules/" -name "$module.ko*" -exec install -D -m 644 -t "$root/lib/modules/spare" {} +
	done
}

# as_packages_install ROOT KERNEL PAYLOADS: put the live patch and the driver where --live-patch looks for them.
as_packages_install() {
	local root=$1 modules
	modules=$root/lib/modules/$(ls "$BUILD/debian/$2/lib/modules")
	install -D -m 644 -t "$root/usr/lib/xenoprof/livepatch" "$3"/*.livepatch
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

# make_iso FOLDER FILE COMMAND...: a CD or disk with the folder's files, on which GRUB runs those commands.
make_iso() {
	printf '%s\n' "${@:3}" boot >"$1/commands"
	"$GRUB/bin/grub-mkimage" -d "$GRUB/lib/grub/i386-pc" -O i386-pc-eltorito -c "$1/commands" -p / -o "$1/grub" \
		biosdisk iso9660 multiboot linux boot
	xorrisofs -quiet -R -b grub -no-emul-boot -boot-load-size 4 -boot-info-table \
		--grub2-boot-info --grub2-mbr "$GRUB/lib/grub/i386-pc/boot_hybrid.img" -o "$2" "$1"
}

# These two take the folder of the guests' files. A kernel picks a random address only when a boot loader starts it.
make_pvh_grub() (
	cd "$1" || exit
	printf '%s\n' "linux (memdisk)/vmlinuz $(cat pvh.args)" 'initrd (memdisk)/initrd' boot >grub.cfg
	tar -c -h -f memdisk vmlinuz initrd
	"$GRUB/bin/grub-mkimage" -d "$GRUB/lib/grub/i386-xen_pvh" -O i386-xen_pvh -c grub.cfg -p / \
		-m memdisk -o grub memdisk tar linux
	rm memdisk grub.cfg
)

make_hvm_disk() (
	cd "$1" || exit
	mkdir files
	ln vmlinuz initrd files/
	make_iso files disk "linux /vmlinuz $(cat pvh.args)" 'initrd /initrd'
	rm -r files
)

pack() {
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}
