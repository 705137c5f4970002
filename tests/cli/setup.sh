# shellcheck shell=bash
# For the tests of the commands, which run in $OUT with the sanitized tools on PATH.
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"
# shellcheck source=tests/checks.sh
. "$TOP/tests/checks.sh"

export DATA=$TOP/tests/data HOME=$OUT PATH=$BUILD/tests/bin:$PATH
# So that a sanitizer's finding is not taken for a refusal.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
cd "$OUT" || exit

# Skips the rest of the test where the linux source cannot run.
needs_perf_event() {
	! grep -qs xen /sys/hypervisor/type && perf record -o /dev/null -e cpu-clock:u true >/dev/null 2>&1 && return
	skip 'the linux source: this machine runs under Xen, or allows no perf_event'
	finish
	exit
}

has_kvm() {
	[ -e /dev/kvm ] || [ -e /sys/module/kvm ]
}

# scene FILE PYTHON: a recording of what that describes.
scene() {
	must "$TOP/tests/cli/scene.py" "$1" <<<"$2"
}

# address_of FUNCTION FILE
address_of() {
	nm "$2" | awk -v name="$1" '$3 == name { print "0x" $1 }'
}

build_id_of() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}
