# shellcheck shell=sh
# The linux source, in a dom0 with two vCPUs, of which the second comes and goes.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

online=/sys/devices/system/cpu/cpu1/online
echo 0 >$online
must xenoprof record -o plugged.data --source linux -a -- \
	sh -ec "for round in 1 2; do echo 1 >$online; sleep 1; taskset 2 workload split 1; echo 0 >$online; sleep 1; done"
echo 1 >$online
to_json plugged.data
holds 'a CPU is sampled each time that it comes online' plugged.json 'adds_up and (total(in_split) | near(2000; 200))'

finish
