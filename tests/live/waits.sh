# shellcheck shell=sh
# Each cause of a slow guest gets its finding and no other, under both credit schedulers, by the source that there is.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must xl vcpu-pin 0 all 0
must xl vcpu-pin pv all 1
must xl vcpu-pin pvh all 1

# run NAME OPTION...: a plain recording as NAME.json, and a trace of the same time as NAME.waits.json.
run() {
	run_name=$1
	shift
	must xenoprof record -o "$run_name.data" --waits -F 250 "$@"
	must xenoprof report -i "$run_name.data" --by domain --format json -o "$run_name.json"
	must xenoprof waits -i "$run_name.data" --format json -o "$run_name.waits.json"
}

# finds TITLE NAME CONDITION: the report and the trace each have one finding, of which that holds.
finds() {
	holds "$scheduler: $1, by the accounts" "$2.json" ".findings | length == 1 and (.[0] | $3)"
	holds "$scheduler: and by the trace" "$2.waits.json" ".findings | length == 1 and (.[0] | $3)"
}

# agrees NAME: the trace's times are Xen's own. A stock Xen tells only how long a vCPU ran.
agrees() {
	holds "$scheduler: $1: the times add up to the run, and agree with Xen's account within 2%" "$1.waits.json" \
		"$(jq -c "{source, cpus: (.domains[] | select(.domain == $pv).cpus)}" "$1.json")"' as $xen | .duration_ns as $run
		| all(.vcpus[]; .running_ns + .runnable_ns + .capped_ns + .paused_ns + .blocked_ns + .unknown_ns == $run)
		and (.vcpus[] | select(.domain == '"$pv"') | .unknown_ns == 0
			and (100 * .running_ns / $run / $xen.cpus.use | near(100; 2))
			and ($xen.source == "poll" or $xen.cpus.steal < 0.05
				or (100 * (.runnable_ns + .capped_ns) / $run / $xen.cpus.steal | near(100; 2))))'
}

under_scheduler() {
	scheduler=$1
	run "healthy-$1" --duration 1
	holds "$1: a healthy host has no finding" "healthy-$1.json" \
		".findings == [] and (.domains[] | select(.domain == $pv) | .cpus.use > 0.9 and .cpus.steal < 0.1)"
	holds "$1: nor has its trace" "healthy-$1.waits.json" '.findings == []'

	must xl "sched-$1" -d pv -c 10
	run "cap-$1" --duration 6
	must xl "sched-$1" -d pv -c 0
	finds 'a cap' "cap-$1" ".kind == \"capped\" and .domain == $pv and .cpus > 0.8 and (.text | test(\"pv .* cap of 10%\"))"
	agrees "cap-$1"
	holds "$1: the settings are recorded" "cap-$1.json" \
		".domains[] | select(.domain == $pv) | .cap == 10 and .weight == 256 and .scheduler == \"$1\""

	run "pause-$1" -- sh -c 'sleep 0.3; xl pause pv; sleep 1.5; xl unpause pv; sleep 0.7'
	finds 'a pause' "pause-$1" ".kind == \"paused\" and .domain == $pv and .cpus > 0.4"
	agrees "pause-$1"

	in_background pvh 'workload split 600'
	run "noisy-$1" --duration 2
	end_work pvh
	finds 'a noisy neighbour' "noisy-$1" \
		".kind == \"waited\" and ([.domain, .by] | sort) == ([$pv, $pvh] | sort) and (.cpus | near(0.5; 0.12)) and .by_percent > 90"
	agrees "noisy-$1"
}

in_background pv 'workload split 600'
under_scheduler credit2
holds "so are Xen's, and the pinning" cap-credit2.json \
	"(.xen | .scheduler == \"credit2\" and .cpus == 2 and (.version | startswith(\"4.\")) and (.command_line | test(\"dom0_mem=\")))
	and (.domains[] | select(.domain == $pv).pinning) == \"1\""
shows 'the report opens with its finding' '^Finding: pvh? waited for a CPU .* behind pvh? on CPU 1' \
	sh -c 'xenoprof report -i noisy-credit2.data | head -n 1'
holds "the profiler's own cost is stated" noisy-credit2.json '.duration_ns as $run | all(.cost.recorder_ns, .cost.sampling_ns; . > 0 and . < $run)'
shows 'diff shows the setting that differs' '^pv +cap +none +10$' xenoprof diff healthy-credit2.data cap-credit2.data

must xl vcpu-pin pv all all
must xl vcpu-pin pvh all all
must xl cpupool-cpu-remove Pool-0 1
must xl cpupool-create 'name="old"' 'sched="credit"' 'cpus="1"'
must xl cpupool-migrate pv old
must xl cpupool-migrate pvh old
under_scheduler credit

must xl sched-credit -d pv -c 10
must xentrace -D -e 0x21000 -T 2 bare.bin
must xl sched-credit -d pv -c 0
must xenoprof waits -i bare.bin --cpu-hz 1G --format json -o bare.json
holds "in a file of xentrace's, a cap is given as a pause, and that is said" bare.json \
	".paused_includes_capped and (.duration_ns as \$run | .vcpus[] | select(.domain == $pv) | .capped_ns == 0 and .paused_ns > 0.7 * \$run)"

# The pool stays, so this test comes last in its boot. When a CPU leaves a pool that a guest has just left, Xen 4.17's
# schedule_cpu_rm() writes to that guest's freed sched_unit.
finish
