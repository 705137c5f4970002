# shellcheck shell=bash
# For the tests of the commands, which run in $OUT with the sanitized tools on PATH.
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"
# shellcheck source=tests/checks.sh
. "$TOP/tests/checks.sh"

export DATA=$TOP/tests/data HOME=$OUT PATH=$BUILD/tests/bin:$PATH
# So that a sanitizer's finding is not taken for a refusal.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
cd "$OUT" || exit
