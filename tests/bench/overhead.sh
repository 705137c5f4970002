# shellcheck shell=sh
# In dom0, under --icount: how long a fixed amount of work takes in dom0 and in each kind of guest, under each profiler.
# Each line of figures is a place, a profiler and a number.
set -e
cd "$OUT"

# Three processes, since each has its stack at another depth in its page. Each takes 1 s.
WORK='for _ in 1 2 3; do workload elapsed 1000; done'

there() {
	if [ "$place" = dom0 ]; then
		sh -c "$1"
	else
		guest-run "$place" "$1"
	fi
}

# note NAME LINE: the numbers that it prints there.
note() {
	there "$2" >/tmp/numbers
	sed "s/^/$place $1 /" /tmp/numbers | tee -a figures
}

# under NAME OPTION...: what is read once, as a kernel and a program are, is no part of the lasting cost.
under() {
	name=$1
	shift
	xenoprof record -o /tmp/cost.data "$@" 2>/tmp/said &
	recorder=$!
	sleep 3
	there 'workload elapsed 300' >/dev/null
	# The shell gets a sample in some runs and not in others, and would then be read.
	there 'for _ in $(seq 50000); do :; done'
	sleep 2
	note "$name" "$WORK"
	kill $recorder
	wait $recorder
	rm /tmp/cost.data
}

# under_perf NAME OPTION...
under_perf() {
	name=$1
	shift
	note "$name" "perf record -q -B -F 1000 $* -o /tmp/perf.data sh -c '$WORK'"
	note "$name-samples" 'perf script -G -i /tmp/perf.data -F ip | wc -l'
}

# It is a process for each sample, and too slow for 1 kHz. So it takes 10 in that second.
under_xenctx() {
	id=$(xl domid "$place")
	(sleep 0.1 && for _ in $(seq 10); do xenctx "$id" 0; done >/dev/null) &
	note xenctx-10-Hz 'workload elapsed 1000'
	wait $!
}

measure_perf() {
	note none-vpmu "$WORK"
	event=cycles
	there 'perf record -B -e cycles -o /tmp/perf.data true' || event=cpu-clock
	under_perf perf-$event -e $event
	under_perf perf-$event-stacks -e $event -g
}

measure_the_rest() {
	note none "$WORK"
	for event in cycles timer; do
		under $event -e $event
		if [ "$place" = dom0 ]; then
			under $event-stacks -e $event -g
		else
			under $event-stacks -e $event --guest-stacks --introspect
		fi
	done
	under poll --source poll
	[ "$place" = dom0 ] || under_xenctx
}

xl vcpu-pin 0 all 0
for place in dom0 pv pvh; do
	[ $place = dom0 ] || guest-start $place $place 'cpus = "1"' 'memory = 512'
	sleep 5
	if xl info | grep -q vpmu; then
		measure_perf
	else
		measure_the_rest
	fi
	[ $place = dom0 ] || xl destroy $place
done
