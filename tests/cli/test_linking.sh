# shellcheck shell=bash
# What the shared library exports, what the commands take from it, and that they run wherever they are installed.
. "$(dirname "$0")/setup.sh"

library=$TOP/tools/libxenoprof
prefix=$PWD/anywhere
unset LD_LIBRARY_PATH
must make -s -C "$TOP" install PREFIX="$prefix"

# The names that the library exports under the versions that match.
exported() {
	nm -D --defined-only "$prefix/lib/libxenoprof.so.0" | awk -v version="@@($1)\$" '$3 ~ version { sub(/@.*/, "", $3); print $3 }' | sort
}

declared() {
	grep -o -E '\bxp_[a-z_]+\(' "$1" | tr -d '(' | sort -u
}

# The library's headers that these sources include, directly or not.
headers_of() {
	cc -MM -MG -I"$library/include" -I"$library" -I"$TOP/tools/common" "$@" | grep -o "$library/[^ ]*" | sed "s|$library/||" | sort -u | xargs
}

version=$(xenoprof --version | sed 's/.* //')
check 'the released version of the library has the names that it was released with' diff <(exported XENOPROF_0) <(
	printf 'xp_%s\n' import_script is_recording report_{close,open,write} \
		recorder_{add_domains,close,flush,is_sampling,open,rotate,start,step,stop,totals,write_status} \
		write_{archive,diagnosis,diff,event_list,exits,oparchive,opreport,script} | sort
)
check 'the private version has those of its header' diff <(exported "XENOPROF_PRIVATE_$version") <(declared "$library/oprofile/control.h")
nm -D --defined-only "$prefix/lib/libxenoprof.so.0" >symbols.txt
check 'no name of another library is exported' diff /dev/null <(grep -v -E ' (xp_[a-z_]+@@)?XENOPROF_[A-Z0-9_.]+$' symbols.txt)
nm -D "$BUILD/bin/xenoprof" >symbols.txt
lacks 'nor does a self-contained command export any of libbfd' 'bfd_|demangle' symbols.txt
ldd "$prefix/bin/xenoprof" "$BUILD"/bin/* >needed.txt
lacks 'nothing needs the libraries of binutils' 'libbfd|libopcodes|libsframe' needed.txt
ldd "$BUILD"/bin/* >needed.txt
lacks 'the commands in build/bin need no libxenoprof.so' libxenoprof needed.txt

shows 'xenoprof includes the public header alone' '^include/xenoprof.h$' headers_of "$TOP"/tools/{xenoprof,common}/*.c
shows "OProfile's commands include one more" '^include/xenoprof.h oprofile/control.h$' headers_of "$TOP"/tools/oprofile-xen-patch/*.c
nm -D --undefined-only "$prefix/bin/xenoprof" >symbols.txt
lacks 'xenoprof takes no private name' XENOPROF_PRIVATE symbols.txt

for command in "$prefix"/bin/*; do
	shows "${command##*/} finds the installed library by itself" "libxenoprof.so.0 => $prefix/" ldd "$command"
done
must xenoprof import "$DATA/samples.txt"
shows 'the installed xenoprof reports' 'tcp_sendmsg' "$prefix/bin/xenoprof" report --image "1=$DATA/System.map"
shows 'and opcontrol knows its settings' '^Call-graph depth: 8$' "$prefix/bin/opcontrol" --status --callgraph=8

# A tree with a build folder of its own, on a machine whose Xen can be upgraded.
mkdir tree xen-package
ln -s "$TOP"/{Makefile,mk,tools,xen,linux-dom0,scripts,tests,examples,.ci} tree/
make_with_xen() {
	printf 'Name: xencontrol\nDescription:\nVersion: %s\n' "$1" >xen-package/xencontrol.pc
	PKG_CONFIG_PATH=$PWD/xen-package env -u WERROR -u MAKEFLAGS make -C tree build/obj/tools/libxenoprof/capture/xenctrl.o &&
		echo made
}
into first.txt make_with_xen 4.17.5
lacks 'a plain build does not stop at a warning' -Werror first.txt
into again.txt make_with_xen 4.17.5
lacks 'make does not build twice' 'xenctrl\.c' again.txt
shows 'but does after an upgrade of Xen' 'XP_XEN_MINOR=20 .*xenctrl\.c' make_with_xen 4.20.1

finish
