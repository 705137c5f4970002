# shellcheck shell=bash
# make portable: its commands run on glibc 2.17 alone, and without the system calls that Linux 4.19 lacks.
. "$(dirname "$0")/setup.sh"

if ! command -v micromamba >/dev/null; then
	skip "make portable: micromamba, which gets conda-forge's glibc 2.17, is not installed"
	finish
	exit
fi

check 'make portable' make -s -C "$TOP" portable
must tar -x -f "$BUILD"/portable/xenoprof-*.tar.gz --transform 's|^[^/]*|unpacked|S'
sysroot=$BUILD/portable/conda/x86_64-conda-linux-gnu/sysroot
objdump -p unpacked/bin/* | awk '$1 == "NEEDED" { print $2 }' | sort -u >needed.txt
check "the commands need only glibc and Xen's libraries" \
	diff /dev/null <(grep -v -E '^(lib(c|m|dl|pthread|xen(call|store|foreignmemory))|ld-linux-x86-64)\.so' needed.txt)
check 'it has the source of the driver' [ -s "$(echo unpacked/src/xenoprof-*/Kbuild)" ]

# Debian's builds of Xen's libraries need its own glibc. These have the same names, and each function fails.
mkdir xen
grep '^libxen' needed.txt | while read -r name; do
	nm -D --defined-only "$(cc -print-file-name="$name")" | sed -n 's/.* T \(.*\)@@\(.*\)/\1 \2/p' >functions.txt
	awk '{ print "long " $1 "(void) { return 0; }" }' functions.txt >stub.c
	awk '{ names[$2] = names[$2] $1 "; " } END { for (v in names) print v " { " names[v] "};" }' functions.txt >stub.map
	must cc -shared -nostdlib -fPIC -Wl,-soname,"$name",--version-script,stub.map -o "xen/$name" stub.c
done

# From here on they can find no library of this machine's.
for command in unpacked/bin/*; do
	must patchelf --force-rpath --set-rpath "$sysroot/lib64:$PWD/xen" --no-default-lib "$command"
	must patchelf --set-interpreter "$sysroot/lib64/ld-2.17.so" "$command"
done
old() {
	LD_BIND_NOW=1 "$BUILD/tests/as-on-4.19" "$PWD/unpacked/bin/$1" "${@:2}"
}
shows 'they load glibc 2.17' "libc.so.6 => $sysroot/" "$sysroot/lib64/ld-2.17.so" --list unpacked/bin/xenoprof
for command in unpacked/bin/*; do
	check "${command##*/} starts" old "${command##*/}" --help
done

must xenoprof report -i "$DATA/format-1.data" --format folded -o expected.folded
prints 'a released recording gives the same report' expected.folded old xenoprof report -i "$DATA/format-1.data" --format folded
LIBPFM_FORCE_PMU=skl shows "libpfm4's events are inside" '^  L2_RQSTS$' old xenoprof list

needs_perf_event
must old xenoprof record -g -- "$BUILD/tests/workload" callers 0.5
shows 'they record, with stacks' ';main;callers;often;callee ' old xenoprof report --format folded
must old xenoprof archive -o archive
shows 'and read an archive, which confines the search for files' 'workload +callee$' old xenoprof report -i archive
if ((EUID == 0)); then
	must old opcontrol --session-dir="$PWD/session" --start --no-vmlinux
	must "$BUILD/tests/workload" split 0.5
	must old opcontrol --session-dir="$PWD/session" --shutdown
	shows "OProfile's commands work, with their daemon" ' sixty$' old opreport --session-dir="$PWD/session" -l
fi

finish
