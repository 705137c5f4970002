# shellcheck shell=sh
# A dom0 that is locked down, as under Secure Boot. That cannot be undone, so this is the last test of its boot.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must rmmod xenoprof
must mount -t securityfs securityfs /sys/kernel/security
echo integrity >/sys/kernel/security/lockdown
refuses 'the cause is named, and the way out' 'locked down.*mokutil --import.*--source poll' xenoprof record --live-patch
check 'nothing is left in Xen' our_patch_is_gone
check 'and polling does work' xenoprof record --source poll -o polled.data --duration 0.2

finish
