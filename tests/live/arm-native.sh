# shellcheck shell=sh
# Plain Linux on Arm, where the kernel and the program sign their return addresses.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

check 'the CPU has pointer authentication' grep -w paca /proc/cpuinfo
for event in timer cycles; do
	must xenoprof record -o $event.data -e $event -g -F 2000 -- sh -ec 'signed-workload split 1.5; signed-workload callers 0.5; signed-workload kernel 0.3'
	stacks_json $event
	to_json $event.data
	holds "$event: 60/30/10" $event.json '.source == "linux" and .machine == "arm64" and total(in_split) > 2000 and splits'
	holds "$event: callers at 3:1 show so" $event.stacks.json \
		'share(.stack | test(";_start;.*;main;callers;often;callee$"); .stack | endswith(";callee")) | near(75; 5)'
	holds "$event: a stack reads from main into the kernel" $event.stacks.json \
		'share(.stack | test(";main;kernel;syscall;el0t_64_sync;.*;__arm64_sys_getrandom;"); .stack | endswith(";chacha_permute")) | near(100; 3)'
done

finish
