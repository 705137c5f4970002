# shellcheck shell=sh
# rig: --stock
# Debian's own Xen, which has the old xenoprof and not ours.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

for command in 'xenoprof record --duration 1' 'opcontrol --start' 'xenoprof doctor'; do
	# shellcheck disable=SC2086
	refuses "$command says that Xen is unpatched" 'this Xen does not have the xenoprof extension.*make xen-patch' $command
done
check 'and leaves no file' [ -z "$(find . -name 'xenoprof.data*')" ]

finish
