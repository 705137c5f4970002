# shellcheck shell=bash
# xenoprof livepatch build, for Debian's Xen: each thing that it must refuse.
. "$(dirname "$0")/setup.sh"

SOURCE=$BUILD/debian/xen/src XEN=$BUILD/rig/xen-stock/xen
# It finds the builder from where it lies.
PATH=$BUILD/bin:$PATH

# build [OPTION]...: with those in place of the right ones.
build() {
	xenoprof livepatch build --xen-src "$SOURCE" --config "$XEN.config" --xen "$XEN-syms" -o kept.livepatch "$@"
}

# The same, from headers that have been made already.
build_again() {
	"$TOP/scripts/livepatch/build.py" --xen-src "$SOURCE" --config "$XEN.config" --xen "$XEN-syms" --work work \
		--output kept.livepatch "$@"
}

cp -a "$BUILD/payload-stock" work
into faults.txt "$TOP/tests/cli/refusals.py" work
while IFS='|' read -r name pattern; do
	check "with this added to the payload: $name" grep -E "^$name: .*$pattern" faults.txt
done <<'FAULTS'
nothing|built$
per-CPU data|has per-CPU data \(per_cpu__counter\)
init call|uses register_cpu_notifier, which Xen freed after boot
initcall|for boot time
own pointer|calls unmarked through a pointer, and it lacks endbr64
pointer in data|calls unmarked through a pointer, and it lacks endbr64
pointer into Xen|calls domain_unpause through a pointer, and it lacks endbr64
hvm_funcs|calls through hvm_funcs
unproved field|nothing proves .*: evtchn.notify_vcpu_id\.
unknown import|needs absent, .* has no such symbol
large bss|\.bss has [0-9]+ bytes
unmovable start|cannot be moved
FAULTS

# As an editor on Windows leaves it.
{ printf '\xef\xbb\xbf' && sed 's/$/ \r/' "$XEN.config"; } >edited.config
check 'a .config that has been through an editor will do' build_again --config edited.config
check 'and the same inputs give the same payload' cmp kept.livepatch "$BUILD"/rig/xen-stock/livepatch/*.livepatch

objcopy --strip-all "$XEN-syms" stripped
objcopy --remove-section=.note.gnu.build-id "$XEN-syms" anonymous 2>/dev/null
sed '/^CONFIG_LIVEPATCH=/d' "$XEN.config" >fixed.config
refuses 'a stripped binary' "lacks Xen's symbols" build_again --xen stripped
refuses 'one with no build-id' 'has no build-id' build --xen anonymous
head -c 100000 "$XEN-syms" >short
refuses 'one that is cut short' 'short is damaged or cut short' build --xen short
refuses 'xen.gz' 'neither xen-syms nor xen.efi. For a host that boots xen.gz' build --xen "$BUILD"/debian/xen-stock/boot/xen-*.gz
refuses 'a Xen without live patching' 'without CONFIG_LIVEPATCH.*--source poll' build --config fixed.config
refuses 'another file for the .config' 'is not a .config' build --config "$TOP/README.md"
refuses 'a .config that is not there' 'nowhere: No such file' build --config nowhere
refuses 'another directory for the source' 'is not a Xen source tree' build --xen-src .
mkdir -p later/xen/common
touch later/Config.mk later/xen/common/domain.c
sed 's/^\(export XEN_SUBVERSION *= *\)[0-9]*/\122/' "$SOURCE/xen/Makefile" >later/xen/Makefile
refuses 'a release that it was not written for' 'this is Xen 4.22, and the live patch fits 4.17 to 4.20' build --xen-src later
refuses 'an output that cannot be written' 'cannot write in /nowhere' build -o /nowhere/x

# Later releases, as it were: with another type for a static, and with one more field in a struct.
sed -i 's/^static unsigned int __read_mostly opt_vpmu_enabled/static bool opt_vpmu_enabled/' work/source/xen/arch/x86/cpu/vpmu.c
refuses 'a static whose type has changed' 'gives another type to, one of: opt_vpmu_enabled\.' build_again
cp "$SOURCE/xen/arch/x86/cpu/vpmu.c" work/source/xen/arch/x86/cpu/
sed -i 's/^    int              processor;$/    long added;\n&/' work/source/xen/include/xen/sched.h
rm -r work/source/witnesses
refuses 'headers whose layout is not that of the binary' 'are not those of .*give other code for' build_again
check 'no refusal touches an earlier payload' cmp kept.livepatch "$BUILD"/rig/xen-stock/livepatch/*.livepatch
rm -rf work stripped anonymous short

refuses 'no action' 'build, load, unload or status' xenoprof livepatch
refuses "an option of build's elsewhere" '--xen is only for: xenoprof livepatch build' xenoprof livepatch load --xen x
if ! grep -qs xen /sys/hypervisor/type; then
	refuses 'with no Xen running, build must be told which' 'give --xen FILE' xenoprof livepatch build
	for command in 'livepatch load' 'livepatch unload' 'livepatch status' 'record --live-patch'; do
		# shellcheck disable=SC2086
		refuses "and xenoprof $command says why it cannot work" 'not running under Xen' xenoprof $command
	done
fi

finish
