# shellcheck shell=sh
# A vendor's live patch comes and goes during a counter session.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must opcontrol --start --no-vmlinux --event=cycles:100000
for _ in 1 2 3; do
	apply_patch vendor --nodeps
	remove_patch vendor
done
must workload split 1
must opcontrol --shutdown
session_json patched
holds "a counter session goes on through a vendor's patches" patched.json 'total(in_split) > 5000 and splits and adds_up'

finish
