# shellcheck shell=bash
# The recording commands, as far as they go without Xen.
. "$(dirname "$0")/setup.sh"

for rate in 0 10001 -1 fast; do
	refuses "a rate of $rate" 'cannot be the rate; choose a whole number from 1 to 10000' xenoprof record -F "$rate"
done
refuses 'a bad duration' 'cannot be the duration' xenoprof record --duration soon
refuses 'an unknown option' '--colour: unknown option. See: xenoprof record --help' xenoprof record --colour
refuses 'an unknown command' "no command 'recrod'" xenoprof recrod
for command in xenoprof xenoprof\ {record,report,annotate,script,import,top,diff,exits,archive,list,doctor} opcontrol oprofiled opreport opannotate oparchive ophelp; do
	# shellcheck disable=SC2086
	shows "$command has a version" ' [0-9]+\.[0-9]+$' $command --version
done
for command in 'xenoprof list' 'opcontrol --list-events' ophelp; do
	# shellcheck disable=SC2086
	shows "$command shows the events" '^  cache-misses ' $command
done

must opcontrol --session-dir=session --separate=lib,domain --callgraph=8 --event=cycles:100000 --xen="$DATA/xen.map"
shows 'settings are remembered' "^Session-dir: $PWD/session$" opcontrol --status
also 'all of them' '^Separate options: library domain$'
also 'and there is no daemon' '^Daemon not running$'
sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' .oprofile/daemonrc
shows 'a daemonrc saved on Windows reads the same' "^Session-dir: $PWD/session$" opcontrol --status
cp .oprofile/daemonrc daemonrc
for line in 'SESSION_DIR=/a b  # the big disk' 'export SESSION_DIR="/a b" # "x"' "SESSION_DIR='/a b'"; do
	echo "$line" >.oprofile/daemonrc
	shows "daemonrc is read as a shell would: $line" '^Session-dir: /a b$' opcontrol --status
done
must opcontrol --session-dir='/a #1'
shows 'and is written so' '^Session-dir: /a #1$' opcontrol --status
cp daemonrc .oprofile/daemonrc
for action in --stop --shutdown -h --reset --save=none; do
	check "$action succeeds with no daemon" opcontrol "$action"
done
refuses '--dump does not' 'nothing to dump' opcontrol --dump
refuses 'two actions' 'one action a call' opcontrol --start --stop
refuses 'a list with no start' 'give them with --start-daemon' opcontrol --passive-domains=1
refuses 'a rate of 0' 'not a rate from 1 to 10000' opcontrol --start --rate=0
refuses 'an image that is not one' 'not an ELF file' opcontrol --vmlinux="$DATA/samples.txt"
lacks 'which is not remembered' VMLINUX .oprofile/daemonrc

if grep -qs xen /sys/hypervisor/type; then
	skip 'no Xen: this machine runs under one'
else
	must xenoprof import "$DATA/samples.txt"
	cp xenoprof.data before.data
	for command in 'xenoprof record --source xen' 'opcontrol --start --active-domains=0,1'; do
		# shellcheck disable=SC2086
		refuses "$command with no Xen" 'not running under Xen.*make demo' $command
	done
	reason='not running under Xen.*make demo'
	! has_kvm || reason="there is no domain 'absent'|perf_event_paranoid"
	refuses 'a guest, with no Xen' "$reason" xenoprof record --domains absent
	check 'leaves the earlier recording' cmp xenoprof.data before.data
	check 'and no lock' test ! -e session/lock
fi

# Whichever allocation fails, in popt too, opcontrol either fails or stores exactly what it was given.
must cc -shared -fPIC -x c -o failing.so - <<'END'
#include <errno.h>
#include <stdlib.h>
void *__libc_malloc(size_t size);
void *malloc(size_t size)
{
	static int count;
	if (++count != atoi(getenv("FAILING")))
		return __libc_malloc(size);
	errno = ENOMEM;
	return NULL;
}
END
stores_all_or_fails() {
	local failing failures=0
	for failing in $(seq 100); do
		rm -rf short
		if HOME=$PWD/short FAILING=$failing LD_PRELOAD=$PWD/failing.so "$BUILD/bin/opcontrol" --callgraph=7; then
			grep -x CALLGRAPH=7 short/.oprofile/daemonrc >/dev/null || return
		else
			[ $? = 1 ] || return
			failures=$((failures + 1))
		fi
	done
	((failures > 0 && failures < 100))
}
check 'a failed allocation never stores a wrong setting' stores_all_or_fails

# opcontrol runs the oprofiled that lies beside it. This one only notes its arguments.
mkdir beside
cp "$(command -v opcontrol)" beside
refuses 'opcontrol without its daemon' 'Install it beside opcontrol' beside/opcontrol --start-daemon
printf '#!/bin/sh\nprintf "%%s\\n" "$@" >arguments.txt\n' >beside/oprofiled
chmod +x beside/oprofiled
settings=("--session-dir=$PWD/other" --vmlinux=none --xen=none --callgraph=3 --buffer-size=4096 --cpu-buffer-size=1024
	--image=/no/program --rate=50 --active-domains=1 --passive-domains=2 '--passive-images=2=/no/vmlinux,' --hide-xen
	--guest-stacks --introspect --event=one:500 --event=two:600 '--separate=thread,cpu')
must env HOME="$PWD/beside" beside/opcontrol --start-daemon "${settings[@]}"
check 'every setting is passed on to the daemon' diff arguments.txt <(printf '%s\n' "${settings[@]}")
touch vmlinux
must env HOME="$PWD/beside" beside/opcontrol --start-daemon --passive-domains=all --passive-images=vmlinux,1,web=/a,all=b
check 'an image may be for several domains' grep -x -e "--passive-images=$PWD/vmlinux,1=/a,web=/a,all=$PWD/b," arguments.txt

needs_perf_event

# The daemon's reply to these bytes. A daemon outlives an upgrade of the tools, so the protocol must stay as it is.
ask() {
	python3 -c 'import socket, sys
daemon = socket.socket(socket.AF_UNIX)
daemon.connect("session/control")
daemon.sendall(sys.argv[1].encode())
daemon.shutdown(socket.SHUT_WR)
print(daemon.makefile().read())' "$1"
}
is_in_state() {
	[ "$(ask r)" = "+$1" ]
}

if [ "$(id -u)" = 0 ]; then
	trap 'opcontrol --shutdown >/dev/null' EXIT
	shows 'the daemon starts' '^Daemon started' opcontrol --start-daemon --event=default --xen=none
	check 'with sampling off' is_in_state paused
	shows 'it takes a request of one byte' '^\+$' ask s
	check 'and then samples' is_in_state running
	shows 'it gives its status' '^\+Source linux' ask S
	shows 'the first line of added settings is the rate' '^-.*--rate and --introspect' ask $'a100\n\n\n\n\n\n\n'
	shows 'it refuses a request that it does not know' '^-the daemon does not know' ask '?'
	refuses 'a second daemon' 'is running already' oprofiled --session-dir=session
	must kill -USR2 "$(cat session/lock)"
	check 'SIGUSR2 stops it' eventually 20 is_in_state paused
	must kill -HUP "$(cat session/lock)"
	check 'SIGHUP begins another file' eventually 20 test -e session/samples/current/000002.data
	shows 'it shuts down' '^Daemon stopped' opcontrol --shutdown
	check 'and leaves no lock or socket' test ! -e session/lock -a ! -e session/control

	must opcontrol --start
	daemon=$(<session/lock)
	race() {
		opcontrol --reset &
		opcontrol --save="saved$1" && wait $! && opcontrol --dump
	}
	for round in {1..15}; do
		must race "$round"
	done
	shows 'commands at the same time take turns' "^Daemon running: pid $daemon$" opcontrol --status
	for damage in 'rm session/lock' 'rm session/control' 'rm -r session' 'mv session moved' 'rm -r session/samples'; do
		must eval "$damage"
		shows "the daemon is found after $damage" "^Daemon running: pid $daemon$" opcontrol --status
		check 'and samples into a file that is there' eventually 30 xenoprof report -i session
	done
	cp .oprofile/daemonrc daemonrc
	for damage in 'opcontrol --session-dir=elsewhere' 'rm .oprofile/daemonrc' 'echo CALLGRAPH=deep >.oprofile/daemonrc'; do
		must eval "$damage"
		shows "and after $damage" "^Daemon running: pid $daemon$" opcontrol --status
	done
	cp daemonrc .oprofile/daemonrc
	shows 'it is named, but not taken for that of another directory' "Another daemon \(pid $daemon\)" \
		opcontrol --session-dir=elsewhere --shutdown
	must kill -STOP "$daemon"
	rm -r session
	shows 'one that is stopped and has no files is shut down all the same' '^Daemon stopped' opcontrol --shutdown
	check 'and has gone' eventually 30 test ! -e "/proc/$daemon/fd/0"
else
	skip 'the daemon: that needs root'
fi

finish
