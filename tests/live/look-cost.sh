# shellcheck shell=sh
# What introspection costs the recorder and its readers, once the guests and their programs have been read. It needs --icount=1.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

recorder_ns() {
	for pid in $(pidof xenoprof); do
		cut -d' ' -f1 "/proc/$pid/schedstat"
	done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# percent: the share of a CPU that they take in the next 3 s.
percent() {
	before=$(recorder_ns)
	sleep 3
	echo $(($(recorder_ns) - before)) | awk '{ print $1 / 3e7 }'
}

# measure NAME OPTION...: with idle guests, and then with each one busy.
measure() {
	name=$1
	shift
	xenoprof record -o cost.data "$@" 2>said.txt &
	recorder=$!
	# Each program is read once, when it is first sampled after the first look. That is no part of the lasting cost.
	sleep 3
	for guest in pv pvh; do
		must guest-run $guest 'killall -CONT workload; timeout 1 sh -c "while :; do :; done"; killall -STOP workload'
	done
	percent >/dev/null
	sleep 6
	idle=$(percent)
	for guest in pv pvh; do
		must guest-run $guest killall -CONT workload
		sleep 0.7
		percent >$guest.percent
		must guest-run $guest killall -STOP workload
	done
	kill $recorder
	wait $recorder
	echo "{\"$name\": {\"idle\": $idle, \"pv\": $(cat pv.percent), \"pvh\": $(cat pvh.percent)}}" | tee -a costs.txt
}

needs_pv
needs_pvh
for guest in pv pvh; do
	in_background $guest 'workload split 600 & sleep 0.1; killall -STOP workload'
done
measure plain
measure introspect --introspect
measure stacks --introspect --guest-stacks
jq -s 'add | .rows = []' costs.txt >costs.json
holds 'two idle guests cost nothing' costs.json '.introspect.idle - .plain.idle | near(0; 0.05)'
holds 'with a busy guest, the whole recorder takes under 1% of a CPU' costs.json '[.introspect.pv, .introspect.pvh] | max | near(0; 1)'

finish
