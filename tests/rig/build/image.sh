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

pack() {
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}
