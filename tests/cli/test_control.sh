# shellcheck shell=bash
# The recording commands, as far as they go without Xen.
. "$(dirname "$0")/setup.sh"

for rate in 0 10001 -1 fast; do
	refuses "a rate of $rate" 'cannot be the rate; choose a whole number from 1 to 10000' xenoprof record -F "$rate"
done
refuses 'a bad duration' 'cannot be the duration' xenoprof record --duration soon
refuses 'an unknown option' '--colour: unknown option. See: xenoprof record --help' xenoprof record --colour
refuses 'an unknown command' "no command 'recrod'" xenoprof recrod
for command in xenoprof xenoprof\ {record,report,script,import,top,diff,exits,archive,list,doctor} opcontrol oprofiled opreport oparchive ophelp; do
	# shellcheck disable=SC2086
	shows "$command has help, with examples" '^Examples:' $command --help
	# shellcheck disable=SC2086
	shows 'and a version' ' [0-9]+\.[0-9]+$' $command --version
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
	for command in 'xenoprof record --source xen' 'xenoprof record --domains 1' 'opcontrol --start --active-domains=0,1'; do
		# shellcheck disable=SC2086
		refuses "$command with no Xen" 'not running under Xen.*make demo' $command
	done
	check 'leaves the earlier recording' cmp xenoprof.data before.data
	check 'and no lock' test ! -e session/lock
fi

finish
