# shellcheck shell=sh
# What the sampler and the recorder together take from a busy program in dom0. It needs --icount=1, and no guests.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# measure NAME OPTION...: the program is read once, when it is first sampled. That is no part of the lasting cost.
measure() {
	name=$1
	shift
	must xenoprof record -o "$name.data" -e timer "$@" -- \
		sh -ec "workload elapsed 300 >/dev/null; sleep 2; workload elapsed 2000 >$name.ns"
}

# Otherwise a stack's copy, which ends at the top of its last page, would differ from run to run by up to 8 KiB.
randomizes=$(cat /proc/sys/kernel/randomize_va_space)
echo 0 >/proc/sys/kernel/randomize_va_space
into none.ns workload elapsed 2000
measure flat
measure stacks -g
echo "$randomizes" >/proc/sys/kernel/randomize_va_space

cat none.ns flat.ns stacks.ns | jq -s '.[0] as $none | map(100 * (1 - $none / .)) | {flat: .[1], stacks: .[2], rows: []}' >losses.json
holds 'by timer on two CPUs, a flat recording takes under 0.9% of its instructions' losses.json '.flat | near(0; 0.9)'
holds 'and one with stacks under 1.65%' losses.json '.stacks | near(0; 1.65)'
stacks_json stacks
holds 'that figure is of whole stacks' stacks.stacks.json 'total(.stack | test(";_start;.*;main;.*million$")) > 2200'

finish
