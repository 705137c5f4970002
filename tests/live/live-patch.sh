# shellcheck shell=sh
# Debian's own Xen: the live patch comes when it is asked for, and goes however its user ends.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

nothing_is_loaded() {
	our_patch_is_gone && [ ! -d /sys/module/xenoprof ]
}

is_sampling() {
	raw-caller state 2>/dev/null | grep -qx 'state 2'
}

# interrupt SIGNAL: a recorder, once it samples. Its status is then $ended_with.
interrupt() {
	xenoprof record --live-patch -o "$1.data" 2>/dev/null &
	must eventually 60 is_sampling
	kill "-$1" $!
	wait $!
	ended_with=$?
}

COMMAND='xenoprof record --live-patch -g --duration 10'
digest=$(xen_digest)
must rmmod xenoprof

shows 'doctor gives the command' "no reboot: $COMMAND\$" xenoprof doctor
must xenoprof record -o polled.data --duration 0.2
shows "and so does a poll's report" "no reboot: $COMMAND" xenoprof report -i polled.data
ends_with 1 'status fails while it is not applied' '^Live patch: +not loaded$' xenoprof livepatch status
check 'nothing is loaded unasked' nothing_is_loaded

must xenoprof record -o once.data --live-patch -g -- workload hypercalls 0.5
check 'after a recording, the patch and the driver are gone' nothing_is_loaded
to_json once.data
# Xen 4.17 formats its answer to each call, and 4.20 copies it.
holds 'it saw into Xen' once.json '.source == "xen" and adds_up and total(.image == "xen" and (.symbol == "vsnprintf" or .symbol == "copy_to_guest_ll")) > 20'

interrupt INT
check 'after Ctrl-C they are gone' nothing_is_loaded
check 'and the recorder has succeeded' [ $ended_with = 0 ]
refuses 'an unknown domain' "no domain '9'" xenoprof record --live-patch --domains 9
check 'after that error they are gone' nothing_is_loaded
interrupt KILL
check 'after kill -9 the patch is gone within seconds' eventually 5 our_patch_is_gone

shows 'opcontrol takes the flag' 'Profiler running' opcontrol --start --live-patch --no-vmlinux
shows 'status says how long the patch stays' '^Live patch: +applied, until its last user ends' xenoprof livepatch status
refuses 'it cannot be unloaded under a session' 'holds the profiling session.*opcontrol --shutdown' xenoprof livepatch unload
refuses 'a second recorder is refused' 'holds the profiling session' xenoprof record --live-patch
check 'and does not disturb the first' is_sampling
must workload hypercalls 0.3
must opcontrol --shutdown
check 'the patch goes with the daemon' our_patch_is_gone
shows 'and opreport has Xen' ' (vsnprintf|copy_to_guest_ll)$' opreport -l
must opcontrol --start
check 'the flag is not remembered' our_patch_is_gone
fresh_session
must opcontrol --start --live-patch
kill -9 "$(daemon_pid)"
check 'it goes with a daemon that is killed' eventually 5 our_patch_is_gone
fresh_session

{
	eventually 60 is_sampling && echo sampled >top.txt
	echo q
} | TERM=vt100 script -q -c 'xenoprof top --live-patch' /dev/null >/dev/null
check 'top takes the flag' grep sampled top.txt
check 'and the patch goes with it' our_patch_is_gone

must xenoprof livepatch load
shows 'a patch that is loaded stays' '^Live patch: +applied, until: xenoprof livepatch unload' xenoprof livepatch status
shows 'doctor sees it' '^Source xen: +works, as a live patch' xenoprof doctor
check 'loading it again is harmless' xenoprof livepatch load
must xenoprof record -o plain.data --duration 0.2
to_json plain.data
holds 'a recorder uses it without the flag' plain.json '.source == "xen"'
interrupt KILL
must xenoprof record --live-patch -o flagged.data --duration 0.2
check 'and one with the flag leaves it, even if killed' xenoprof livepatch status
must xenoprof livepatch unload
check 'unload takes it out' our_patch_is_gone
check 'and may be repeated' xenoprof livepatch unload

must rmmod xenoprof
payload=$(echo /usr/lib/xenoprof/livepatch/*.livepatch)
head -c 100000 "$payload" >cut.livepatch
refuses 'a payload for another build' 'is for another build of Xen.*xenoprof livepatch build' \
	xenoprof record --live-patch="$PATCHES/other-build.livepatch"
refuses "another's patch" "is not a live patch of xenoprof's" xenoprof livepatch load "$PATCHES/vendor.livepatch"
refuses 'a file that is cut short' 'or is damaged' xenoprof livepatch load cut.livepatch
refuses 'a file that is not there' 'nowhere: No such file' xenoprof livepatch load nowhere
refuses 'another source' '--live-patch is for the source xen' xenoprof record --live-patch --source poll
refuses 'a user who is not root' 'Run as root' su nobody -c '/usr/bin/xenoprof record --live-patch -o /tmp/nobody.data'
mv "$payload" /tmp/moved.livepatch
refuses 'no payload for this Xen' 'no live patch for this build of Xen.*xenoprof livepatch build' xenoprof record --live-patch
shows "doctor's command then builds one" "xenoprof livepatch build && $COMMAND" xenoprof doctor
check 'none of those loads anything' nothing_is_loaded
check 'a payload may be named' xenoprof record --live-patch=/tmp/moved.livepatch -o named.data --duration 0.2
mv /tmp/moved.livepatch "$payload"
rm cut.livepatch

check "Xen's text is as it was" [ "${digest:-none}" = "$(xen_digest)" ]

finish
