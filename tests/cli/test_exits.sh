# shellcheck shell=bash
# xenoprof exits, on traces whose answers are known.
. "$(dirname "$0")/setup.sh"

# exits TRACE [OPTION]...: into TRACE.json.
exits() {
	"$TOP/tests/cli/traces.py" "$1" >"$1.bin"
	must xenoprof exits -i "$1.bin" --cpu-hz 1G --format json -o "$1.json" "${@:2}"
}

two='.unmatched == 0 and (.rows | map({domain, reason, count, total_ns, min_ns, max_ns}))
	== [{domain: 1, reason: "CPUID", count: 2, total_ns: 10000, min_ns: 3000, max_ns: 7000}]'
exits simple --vendor amd
holds 'exits at 100 and 500 with entries at 0, 103 and 507' simple.json "$two"
exits intel --vendor intel
holds "with Intel's codes" intel.json "$two"
exits recent
holds "with the record ids of Xen 4.19, which tell the vendor" recent.json "$two and .vendor == \"amd\" and .notices == []"
shows 'the table has them' '^1 +CPUID +2 +100.00% +100.00% ' xenoprof exits -i simple.bin --cpu-hz 1G
shows 'and CSV' '^1,CPUID,2,' xenoprof exits -i simple.bin --format csv
shows 'an assumed clock is stated' '2.4 GHz is assumed' xenoprof exits -i simple.bin

exits spread
holds 'percentiles' spread.json '.rows[0] | .count == 200 and .mean_ns == 100500 and .p50_ns == 100000 and .p99_ns == 198000'
exits lossy
holds 'nothing is timed across lost records' lossy.json '.unmatched >= 1 and all(.rows[]; .count == 1 and .max_ns == 7000) and notes("lost")'
exits damaged
holds 'nor across damage' damaged.json '.unmatched == 1 and (.rows | map([.count, .max_ns])) == [[1, 7000]] and notes("36 bytes")'
exits bad-stamp
holds 'nor to an impossible time' bad-stamp.json '.unmatched == 1 and (.rows | map([.reason, .total_ns, .time_percent])) == [["CPUID", 7000, 100]]'
exits moving
holds 'time off the CPU is kept apart' moving.json '.rows[0] | .reason == "HLT" and .total_ns == 15000 and .descheduled_ns == 1100000'
holds 'as blocked and stolen time' moving.json '.vcpus[0] | .blocked_ns == 900000 and .runnable_ns == 200000'
exits untimed
holds 'a trace that begins with no time counts from its first one' untimed.json \
	'.duration_ns == 100000 and (.vcpus | map([.domain, .running_ns, .runnable_ns, .blocked_ns]) | sort) == [[1, 40000, 60000, 0], [2, 70000, 0, 30000]]'
exits untimed-exit
holds 'and an exit before that is not timed' untimed-exit.json '.unmatched == 1 and .rows == []'
exits noted --vendor amd
holds 'a recording gives the same exits' noted.json "$two"
holds "of its notes, those on a shared trace are shown, in any words" noted.json \
	'notes("Another program read") and notes("In other words") and (notes("Xen keeps") | not)'

exits detailed
holds 'an unknown code keeps its number' detailed.json 'any(.rows[]; .reason | test("999|0x3e7"))'
holds "a PV guest's hypercalls are counted" detailed.json '[.hypercalls[] | select(.domain == 2)] | map({(.hypercall): .count}) | add == {multicall: 1, mmu_update: 2}'
for answer in msr=0x6e0 port=0x3f8 mmio=0x1fee00000 hypercall=sched_op; do
	exits detailed --by "${answer%=*}"
	holds "--by ${answer%=*}" detailed.json ".rows | length == 1 and .[0].${answer%=*} == \"${answer#*=}\""
done
exits simple --by vcpu,symbol --image "1=$DATA/System.map"
holds '--by vcpu and symbol' simple.json '.rows[0] | .vcpu == 0 and .symbol == "tcp_sendmsg"'

exits returns
holds "with the extension's records they are timed, each part of a multicall by itself" returns.json \
	'.hypercalls | map({(.hypercall): [.count, .total_ns, .max_ns]}) | add
	== {xen_version: [2, 6000, 4000], multicall: [1, 1000, 1000], mmu_update: [1, 4000, 4000], mmuext_op: [1, 7000, 7000]}'
exits calls
holds 'without them there is only a bound, and a note' calls.json \
	'all(.hypercalls[]; .total_ns == null) and .hypercalls[0].at_most_ns == 109000 and notes("At most")'
exits rivals
holds 'time that is capped or paused is shown' rivals.json '.vcpus[] | select(.domain == 4) | .running_ns == 5e8 and .offline_ns == 5e8'
into detailed.csv xenoprof exits -i detailed.bin --cpu-hz 1G --format csv
check 'CSV has the rows of every table' python3 -c '
import csv
rows = list(csv.DictReader(open("detailed.csv")))
assert [row["table"] for row in rows] == ["exits"] * 5 + ["hypercalls"] * 2 + ["vcpus"] * 2 + ["trace"]
assert (rows[5]["hypercall"], rows[5]["count"], rows[5]["in_multicall"], rows[5]["reason"]) == ("mmu_update", "2", "1", "")
assert rows[7]["running_ns"] == rows[9]["duration_ns"] == "42000"'

every_cut_is_reported() {
	for first in {0..6}; do
		for last in $(seq $((first + 1)) 7); do
			"$TOP/tests/cli/traces.py" simple "$first" "$last" >cut.bin
			xenoprof exits -i cut.bin --cpu-hz 1G >cut.txt && ! grep -iw 'nan\|inf' cut.txt &&
				xenoprof exits -i cut.bin --cpu-hz 1G --format json >cut.json &&
				is_true "all(.rows[]; .min_ns >= 3000 and .max_ns <= 7000) and ([.rows[].count] | add // 0) ==
					([3, 5] | map(select(. >= $first and . + 1 < $last)) | length)" <cut.json || return
		done
	done
}
check 'a trace cut at any record from either end gives a report' every_cut_is_reported
"$TOP/tests/cli/traces.py" simple 0 6 >cut.bin
shows 'which counts what is unmatched' '"unmatched": ?1' xenoprof exits -i cut.bin --format json

exits idle
shows 'no guest' 'no guest ran during the recording' xenoprof exits -i idle.bin
must xenoprof import "$DATA/samples.txt"
refuses 'a recording without exits' 'record.* --exits' xenoprof exits
refuses 'text for a trace' 'neither a recording nor' xenoprof exits -i "$DATA/samples.txt"
refuses 'an unknown vendor' 'amd' xenoprof exits -i simple.bin --vendor arm
refuses 'a clock of 0' 'cannot be the clock rate' xenoprof exits -i simple.bin --cpu-hz 0

finish
