# shellcheck shell=bash
# A short, seeded run of each fuzzer.
. "$(dirname "$0")/setup.sh"

FUZZ_DIR=$OUT FUZZ_OPTIONS='-seed=1 -runs=15000' shows "the hypercall's fuzzer finds nothing" 'Done 15000 runs' "$TOP/tests/fuzz/run" hypercall
for target in recording script trace map kallsyms unpack elf program guest orc legacy settings; do
	FUZZ_DIR=$OUT FUZZ_OPTIONS='-seed=1 -runs=200' shows "nor does that of $target" 'Done 200 runs' "$TOP/tests/fuzz/run" $target
done

finish
