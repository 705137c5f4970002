# shellcheck shell=sh
# Sessions and vCPUs change under a busy guest, on CPUs that truly run at once.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must guest-start busy "${KINDS%% *}" vcpus=2
in_background busy 'workload split 6000'
must opcontrol --start-daemon --event="$CYCLES":500000:0:1:1 --passive-domains=busy
check '200 rounds of start and stop under load' sh -ec 'for round in $(seq 200); do opcontrol --start; opcontrol --stop; done'
must opcontrol --shutdown
session_json rounds
holds 'leave the counts adding up' rounds.json 'adds_up and total(.domain == 1 and .mode == "user") > 1000'

in_background busy 'workload hypercalls 6000'
for event in timer cycles; do
	fresh_session
	must opcontrol --start --event=$event --callgraph=64 --guest-stacks --passive-domains=busy --passive-images="$GUEST_VMLINUX"
	check "$event: a busy 2-vCPU guest is re-pinned 1,000 times" raw-caller repin 1 1000
	must opcontrol --shutdown
	session_json repinned --by domain,vcpu,cpu
	holds 'and the counts add up' repinned.json 'adds_up and ([.rows[] | select(.domain == 1 and .samples > 50)] | length) == 4'
done

finish
