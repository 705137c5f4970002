# shellcheck shell=sh
# Bad input in dom0: a message, status 1, and the earlier recording left as it was.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

record() {
	xenoprof record -o kept.data --duration 0.2 "$@"
}

must record
cp kept.data /tmp/copy
refuses 'an unknown domain' "no domain '9'.*choose from: 0 Domain-0" record --domains 9
refuses 'an unknown name' "no domain 'web'" opcontrol --start --passive-domains=web
refuses 'a missing image' 'cannot read /nowhere: No such file' record --image 0=/nowhere
refuses 'an image that is not ELF' 'not an ELF file' record --xen /boot/guest/initrd
refuses 'and one given to opcontrol' 'not an ELF file' opcontrol --start-daemon --vmlinux=/boot/guest/initrd
check 'which is not remembered' [ ! -e ~/.oprofile/daemonrc ]
refuses 'an event with no PMU' 'cannot count cycles: CPU 0 has no working performance counters' record -e cycles
refuses 'the self-test with no PMU' 'no working performance counters' xenoprof doctor --self-test
refuses 'a command that does not exist' 'cannot run nonesuch' record -- nonesuch
refuses 'a user who is not root' 'Permission denied. Run as root' su nobody -c '/usr/bin/xenoprof record -o /tmp/nobody.data'
check "the driver forwards perfmon's commands, which x86 lacks" raw-caller perfmon

must opcontrol --start-daemon
refuses 'a second controller' "process $(daemon_pid) \\(oprofiled\\) holds the profiling session.*opcontrol --shutdown" record
refuses 'a second daemon' "process $(daemon_pid) " opcontrol --start --session-dir=/tmp/other
refuses 'an empty report says why' 'Sampling was never started' opreport
refuses 'rmmod while the driver is in use' 'xenoprof' rmmod xenoprof
must opcontrol --deinit
rm -f /lib/modules/*/modules.dep
refuses 'no driver' 'driver is not loaded.*modprobe xenoprof' record --source xen
must insmod /lib/modules/xenoprof.ko
check 'the earlier recording is as it was' cmp kept.data /tmp/copy
check 'and nothing is left beside it' [ "$(echo kept.data*)" = kept.data ]

mkdir /tmp/small
mount -t tmpfs -o size=8m tmpfs /tmp/small
cp kept.data /tmp/small/
must opcontrol --start --session-dir=/tmp/small/session
must workload split 2
dd if=/dev/zero of=/tmp/small/ballast 2>/dev/null
must workload split 5
refuses 'a disk that fills under the daemon' 'the daemon gave up.*(No space left|disk is full)' opcontrol --stop
shows 'what was written before can be read' sixty opreport -l --session-dir=/tmp/small/session
refuses 'a disk that is full at the start' 'No space left on device. Free some space' xenoprof record -o /tmp/small/kept.data --duration 0.2
check 'leaves the earlier recording there' cmp /tmp/small/kept.data /tmp/copy

shows "another Xen's symbols are not used" 'is not the running Xen' record --xen /usr/local/bin/workload

finish
