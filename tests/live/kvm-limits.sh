# shellcheck shell=sh
# On a host of KVM: recordings of less than the whole, with less than root, and what a killed one leaves.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

as_nobody() {
	su nobody -c "cd /tmp; $*"
}

has_no_probe() {
	! grep -E 'bpf_prog_.*(take_sample|list_machine)' /proc/kallsyms
}

needs_guest web
needs_guest db vcpus=2
in_background web 'workload kernel 600'

shows 'a command alone is sampled alone, with a word on the guests' 'Only the command is sampled' \
	xenoprof record -o command.data -- tiny-vm 300
to_json command.data
holds "its own machine is a domain, with its process's name" command.json \
	'[.domains[].name] == ["linux", "tiny-vm"] and (only("tiny-vm") | total(true) > 30)'
must xenoprof record -o followed.data -p "$(qemu_of web)" --duration 0.5
to_json followed.data --image "web=$GUEST_VMLINUX"
holds "following a QEMU gives its guest, and no other" followed.json \
	'[.domains[].name] == ["linux", "web"] and adds_up and (only("web") | total(.symbol // "" | test("chacha")) > 200)'
shows 'two machines of one process are not told apart, and it says so' 'process with several machines' \
	xenoprof record -o two.data -a -- tiny-vm 2000 2

ends_with 1 'doctor tells another user what it takes' '^Their samples: no: that needs root, CAP_PERFMON' as_nobody xenoprof doctor
also 'for names' '^Their names: +only with --image.*CAP_SYS_PTRACE and CAP_SYS_ADMIN'
also 'and for exits' '^Their exits: +no --exits or --waits: .*Run as root'
echo 0 >/proc/sys/kernel/perf_event_paranoid
shows 'without the probe, a sample keeps its leaf, and it says why' 'only their PC.*BPF program may not be loaded' \
	as_nobody xenoprof record -o nobody.data --introspect --guest-stacks --duration 0.5
echo 2 >/proc/sys/kernel/perf_event_paranoid
into kallsyms.txt guest-run web cat /proc/kallsyms
to_json /tmp/nobody.data --image web=kallsyms.txt
rm kallsyms.txt
holds "the guest's kallsyms then name it" nobody.json 'adds_up and (only("web") | total(.mode == "kernel" and (.symbol // "" | test("chacha"))) > 200)'
shows 'and its stacks say why they end' "did not have the guest's stack pointer" \
	with_errors xenoprof report -i /tmp/nobody.data --format folded -o /dev/null

xenoprof record -o killed.data --introspect --guest-stacks --exits 2>/dev/null &
must eventually 60 test -s killed.data
check 'the probe is in the kernel during a recording' grep 'bpf_prog_.*take_sample' /proc/kallsyms
kill -9 $!
check 'and even kill -9 takes it out' eventually 30 has_no_probe
check 'the guest runs on' guest-run web killall workload

finish
