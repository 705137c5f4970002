# shellcheck shell=bash
# A short, seeded run of the hypercall's fuzzer.
. "$(dirname "$0")/setup.sh"

shows 'the fuzzer finds nothing' '^Done 15000 runs' "$BUILD/tests/fuzz" -seed=1 -runs=15000 -len_control=0 -max_len=2000 -verbosity=1

finish
