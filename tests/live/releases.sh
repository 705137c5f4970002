# shellcheck shell=sh
# The tools serve the Xen that is running, or say what they need. It runs on an unpatched Xen.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

release=$(cat /sys/hypervisor/version/major).$(cat /sys/hypervisor/version/minor)
library=/lib/x86_64-linux-gnu/libxenctrl.so.$release
other=$(find "${library%/*}" -name 'libxenctrl.so.4.*' ! -path "$library")

must mv "$library" kept
refuses "without the running Xen's library, recording names it" "Install the libraries of Xen $release" xenoprof record --source poll --duration 1
shows 'and so does doctor' "^Source poll: +no.*Install the libraries of Xen $release" xenoprof doctor
# Only a rig of another release than the build machine's has both.
if [ "$other" ]; then
	must cp "$other" "$library"
	refuses "another release's library is found out" "Xen refuses the calls of libxenctrl.so.$release" xenoprof record --source poll --duration 1
	shows 'by doctor too' '^Source poll: +no.*Xen refuses the calls' xenoprof doctor
fi
must mv kept "$library"
shows 'with its own, polling works' '^Source poll: +works' xenoprof doctor
also "and the kernel's names are found" '^Kernel names: +from'

finish
