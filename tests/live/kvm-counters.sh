# shellcheck shell=sh
# KVM's guests, sampled in the NMI of a counter.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

# An emulated NMI is so slow that Linux would lower the rate.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
needs_guest web
must xenoprof record -o cycles.data --introspect --guest-stacks -- \
	sh -ec "$UNTIL_READERS_REST guest-run web 'workload split 2; workload kernel 0.8'"
to_json cycles.data
holds 'cycles are the default, and give 60/30/10 in a guest' cycles.json \
	'adds_up and .events[0].name == "cycles" and (only("web") | total(in_split and .process == "workload") > 1000 and splits)'
holds 'a guest has its use and its cost' cycles.json '.domains[] | select(.name == "web") | .cpus | debug | .use > 0.3 and .full >= .own and .own > 0.3'
check "its kernel has its own names" agrees_with_kallsyms web cycles.data
stacks_json cycles
holds 'and stacks' cycles.stacks.json 'share(.stack | test(";main;kernel;syscall;.*do_syscall_64;"); .stack | test("chacha")) | debug > 95'

must xenoprof record -o two.data -a -e cycles -e timer -- guest-run web workload split 0.5
must xenoprof report -i two.data --domain web --format json -o two.json
holds 'two events are kept apart' two.json 'total(.event == "cycles") > 300 and total(.event == "timer") > 300'

finish
