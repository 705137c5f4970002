# shellcheck shell=bash
# make deb and make install, from a copy of the sources alone.
. "$(dirname "$0")/setup.sh"

check 'make deb' make -s -C "$TOP" deb
check 'lintian finds no error' lintian --fail-on error "$BUILD"/deb/*.changes
for package in "$BUILD"/deb/*.deb; do
	dpkg-deb -x "$package" root
done
check 'the driver is there for DKMS' grep '^BUILT_MODULE_NAME.*xenoprof' root/usr/src/xenoprof-*/dkms.conf
check 'and builds from there' make -s -C "$BUILD/debian/dom0/headers/" CONFIG_DEBUG_INFO_BTF_MODULES= M="$(echo "$PWD"/root/usr/src/xenoprof-*)"
check 'the overlay fits Xen from there' root/usr/share/xenoprof/scripts/xen-patch "$BUILD/debian/xen/src" "$PWD/plain.patch"
for binary in "$BUILD"/debian/xen-stock/{usr/lib/debug/boot/xen-syms-*-amd64,boot/xen-*.efi}; do
	build_id=$(cd "$TOP/scripts/livepatch" && /usr/bin/python3 -B -c 'import sys, hypervisor as h; print(h.read_build_id(h.Path(sys.argv[1])))' "$binary")
	check "there is a live patch for Debian's ${binary##*/}" [ -s "root/usr/lib/xenoprof/livepatch/$build_id.livepatch" ]
done
refuses 'the installed command finds its builder' 'neither xen-syms nor xen.efi' \
	env LD_LIBRARY_PATH="$(echo root/usr/lib/*-gnu)" root/usr/bin/xenoprof livepatch build --xen plain.patch
shows 'each command has a manual page' 'duration' zcat root/usr/share/man/man1/xenoprof-record.1.gz

must make -s -C "$BUILD/deb/source" install PREFIX=/opt/xenoprof DESTDIR="$PWD/staged"
prefix=$PWD/staged/opt/xenoprof
PATH=$prefix/bin:$PATH
# The private version is for the OProfile commands of the same release.
nm -D --defined-only "$prefix/lib/libxenoprof.so" |
	awk '$2 == "T" && $3 !~ /@@XENOPROF_PRIVATE_/ { sub(/@@XENOPROF_[0-9]+$/, "()", $3); print $3 }' | sort >exported.txt
check 'the library exports its header, with versions, and nothing else' \
	diff exported.txt <(grep -o 'xp_[a-z_]*(' "$prefix/include/xenoprof.h" | sed 's/$/)/' | sort -u)
read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$PWD/staged PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs xenoprof)
check 'the example builds against it' cc -Wall -Wextra -Werror -o example "$prefix/share/doc/xenoprof/examples/profile.c" "${flags[@]}"

completes() {
	# shellcheck disable=SC2034
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	# shellcheck source=/dev/null
	. "$prefix/share/bash-completion/completions/xenoprof"
	"$(complete -p "$1" | sed 's/.*-F \([^ ]*\).*/\1/')" "$1" "${@: -1}" "${@: -2:1}"
	echo "${COMPREPLY[*]}"
}
shows 'bash completes commands' '^record$' completes xenoprof rec
shows 'and options' '^--guest-root --guest-stacks$|^--guest-stacks --guest-root$' completes xenoprof record --guest

needs_perf_event
must xenoprof record -- "$BUILD/tests/workload" split 0.5
shows 'the installed tools record and report' 'workload +sixty$' xenoprof report
shows 'and so does the example' 'workload +sixty$' env LD_LIBRARY_PATH="$prefix/lib" ./example "$BUILD/tests/workload" split 0.5

finish
