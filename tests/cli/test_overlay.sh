# shellcheck shell=bash
# make xen-patch, on copies of the rig's Xen source.
. "$(dirname "$0")/setup.sh"

patch_tree() {
	"$TOP/scripts/xen-patch" "$1"
}

sums() {
	find "$1" -type f -exec md5sum {} + | sort
}

mkdir tree misfit
cp -a "$BUILD/debian/xen/src/xen" tree/
cp -a "$BUILD/debian/xen/src/xen" misfit/
must make -s -C "$TOP" xen-patch XEN_SRC="$PWD/tree" PATCH="$PWD/plain.patch"
check 'making a patch leaves the tree alone' diff -r tree misfit
cp -a tree packaged
must patch -s -d packaged -p1 -i ../plain.patch
must patch_tree tree
check 'the patch makes the same tree' diff -r -x .xenoprof tree packaged
check "the old xenoprof's files are gone" test ! -e tree/xen/arch/x86/oprofile/nmi_int.c
check 'no architecture is added to the tree' test ! -e tree/xen/arch/ia64
sums tree >once
must patch_tree tree
check 'patching again changes nothing' diff once <(sums tree)

cp -a misfit trimmed
rm -r trimmed/xen/arch/arm
must patch_tree trimmed
check 'a tree without Arm gets all the rest' diff -r -x arm tree trimmed

sed -i 's/perfc_incr(apic_timer)/other()/' misfit/xen/arch/x86/apic.c
sums misfit >before
refuses 'a missing anchor is named' 'arch/x86/apic.c.*Nothing was changed' patch_tree misfit
check 'and nothing was changed' diff before <(sums misfit)
refuses 'another directory' 'is not a Xen source tree' patch_tree .
rm -rf tree misfit packaged trimmed

finish
