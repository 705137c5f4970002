# shellcheck shell=sh
# sequence.sh TEST...: in dom0, or on a host of KVM, run the tests of one boot. Each has its own $OUT, and finds the host at rest.
# With FORM=live-patch they find the live patch loaded, and so do those that come after the word "patched".

come_to_rest() {
	if [ -d /run/guests ]; then
		for file in /run/guests/*.pid; do
			[ ! -e "$file" ] || guest-run "$(basename "$file" .pid)" killall -q workload
		done
		return
	fi
	opcontrol --shutdown >/dev/null
	rm -rf /var/lib/oprofile ~/.oprofile
	[ -d /sys/module/xenoprof ] || insmod /lib/modules/xenoprof.ko
	xl vcpu-pin 0 all all
	for guest in $(xl list | awk 'NR > 2 { print $1 }'); do
		guest-run "$guest" 'killall -q workload; ! pidof oprofiled || opcontrol --shutdown' >/dev/null
		xl vcpu-pin "$guest" all all
	done
}

[ "$FORM" != live-patch ] || xenoprof livepatch load || exit
status=0
for test; do
	shift
	if [ "$test" = patched ]; then
		FORM=live-patch
		xenoprof livepatch load || exit
		continue
	fi
	echo "-- $test"
	mkdir "$OUT/$test"
	: >"$OUT/$test/results"
	OUT=$OUT/$test sh "/usr/local/bin/$test.sh" || status=1
	[ $# = 0 ] || come_to_rest
done
if [ "$FORM" = live-patch ]; then
	opcontrol --shutdown >/dev/null
	xenoprof livepatch unload || status=1
fi
exit $status
