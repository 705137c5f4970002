# shellcheck shell=bash
# A short, seeded run of each fuzzer.
. "$(dirname "$0")/setup.sh"

FUZZ_DIR=$OUT FUZZ_OPTIONS='-seed=1 -runs=15000' shows "the hypercall's fuzzer finds nothing" 'Done 15000 runs' "$TOP/tests/fuzz/run" hypercall
into parsers.txt "$TOP/tests/fuzz/seeds.py" .
mapfile -t parsers <parsers.txt
check 'every target has seeds' diff <(grep -o 'each([a-z_]*)' "$TOP/tests/fuzz/targets.h" | sed 's/each(\(.*\))/\1/' | sort) <(sort parsers.txt)
FUZZ_DIR=$OUT FUZZ_OPTIONS='-seed=1 -runs=200' check "nor does any parser's" "$TOP/tests/fuzz/run" "${parsers[@]}"
for target in "${parsers[@]}"; do
	also "that of $target has run" "^$target: Done 200 runs"
done

finish
