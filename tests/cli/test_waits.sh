# shellcheck shell=bash
# xenoprof waits, on traces whose answers are known.
. "$(dirname "$0")/setup.sh"

# waits NAME INPUT [OPTION]...: into NAME.json, with times in ms.
waits() {
	into "$1.raw" xenoprof waits -i "$2" --cpu-hz 1G --format json "${@:3}"
	jq 'walk(if type == "object" then with_entries(if .key | test("(^|_)ns$") then .value /= 1e6 else . end) else . end)' "$1.raw" >"$1.json"
}

STATES='def of($id): .vcpus[] | select(.domain == $id);
def states: [.running_ns, .runnable_ns, .capped_ns, .paused_ns, .blocked_ns, .unknown_ns];
def behind($id): [.displaced[] | select(.domain == $id) | [.by, .ns]];'

for name in rivals lossy crowd; do
	"$TOP/tests/cli/traces.py" $name >$name.bin
done
waits rivals rivals.bin
holds "a vCPU's states add up to the run" rivals.json "$STATES"'.duration_ns == 1000 and (of(1) | states) == [199, 401, 0, 0, 400, 0]'
holds 'its waits have a count, a median, a p99 and a longest' rivals.json "$STATES"'of(1) | [.waits, .p50_ns, .p99_ns, .max_ns] == [3, 100, 300, 300]'
holds 'they are behind those on its own CPU, and a waking is behind nobody' rivals.json "$STATES"'behind(1) == [[2, 300], [3, 100]] and behind(2) == [[1, 50]]'
holds 'with no settings, a cap counts as a pause' rivals.json "$STATES"'(of(4) | states) == [500, 0, 0, 500, 0, 0] and .paused_includes_capped'
shows 'the table says so' 'cannot tell a cap from a pause' xenoprof waits -i rivals.bin --cpu-hz 1G
also 'it has each vCPU' '^1 +0 +19.9% +40.1% +0.0% +0.0% +40.0% +0.0% +3 +100.00 ms +300.00 ms +300.00 ms$'
also 'and who was in its way' '^1 +2 +300.00 ms +74.81%$'
also 'a finding for the wait' '^Finding: domain 1 waited for a CPU 40% of the time, 75% of that behind domain 2.$'
also 'and one that does not claim to know the cause' '^Finding: domain 4 was paused, or held back by a cap, 50% of the time.$'
shows 'CSV has the vCPUs' '^1,0,199000000,401000000,0,0,400000000,0,3,.*,vcpus$' xenoprof waits -i rivals.bin --cpu-hz 1G --format csv
also 'and the displacements' '^1,,+2,300000000,+displaced$'

waits part rivals.bin --time 0.15,0.5 --domain 1
holds '--time and --domain choose, and others are still named' part.json \
	"$STATES"'.duration_ns == 350 and (.vcpus | map(states)) == [[50, 300, 0, 0, 0, 0]] and (.displaced | length) == 2 and behind(1) == [[2, 250], [3, 50]]'
cp rivals.bin again.bin
waits both rivals.bin -i again.bin
holds 'inputs are added up' both.json "$STATES"'.duration_ns == 2000 and (of(1) | .waits == 6 and .runnable_ns == 802)'
waits lossy lossy.bin
holds 'time in which records were lost is unknown' lossy.json "$STATES"'(of(1).unknown_ns > 0.2) and notes("lost")'
waits crowd crowd.bin
holds 'where short waits are sampled, their sum is exact, and they are shared as they were' crowd.json \
	"$STATES"'of(1).waits == 150000 and (behind(1) | (map(.[1]) | add) == 300 and (.[] | select(.[0] == 3)[1] | near(225; 5)))'

scene long.data 'host(); event(1); trace += traces.window(0, traces.change(0, 1, traces.BLOCKED, traces.RUNNABLE), *(
    traces.change(10 * n + offset, 2 + n % 2, *states) for n in range(2000)
    for offset, states in ((0, (traces.BLOCKED, traces.RUNNING)), (1 + n % 2 * 8, (traces.RUNNING, traces.BLOCKED)))),
    traces.change(20000, 1, traces.RUNNABLE, traces.RUNNING))'
waits long long.data
holds 'likewise for one wait that spans very many runs' long.json \
	"$STATES"'behind(1) | (map(.[1]) | add | near(10; 0.001)) and (.[] | select(.[0] == 3)[1] | near(9; 1))'

# The same trace in a recording. Domains 5 and 6 are not in it, and 7 is built meanwhile.
HOST='host(flags=WAITS_ONLY); event(1); xen_settings(cpus=6); trace += traces.rivals()
for id, name in enumerate("web noisy third batch frozen asleep".split(), 1):
    domain(id, name); spent(id, paused=int(name == "frozen"))
'
scene pinned.data "$HOST"'
for id in range(1, 7): settings(id, cpus="2" if id == 4 else "5", cap=50 * (id == 4))'
waits pinned pinned.data
holds 'with a cap on record, a short stop is the cap and a long one a pause' pinned.json \
	"$STATES"'(of(4) | states) == [500, 0, 50, 450, 0, 0] and (.paused_includes_capped | not)'
holds 'a vCPU with no event has the state that the accounts give' pinned.json "$STATES"'of(5).paused_ns == 1000 and of(6).blocked_ns == 1000'
holds 'the settings are there' pinned.json \
	'.xen.scheduler == "credit2" and (.domains[] | select(.name == "batch") | [.weight, .cap, .pinning]) == [256, 50, "2"]'
shows 'a finding has the names and the CPU' '^Finding: web waited for a CPU 40% of the time, 75% of that behind noisy on CPU 5.$' xenoprof waits -i pinned.data
scene credit.data "$HOST"'settings(4, cap=10, scheduler="credit")'
waits credit credit.data
holds 'under credit a cap can hold a vCPU for longer' credit.json "$STATES"'of(4).capped_ns == 500'
scene free.data "$HOST"'settings(1, cpus="2,5")'
waits free free.data
holds 'a wait is shared among all the CPUs that the vCPU may use' free.json \
	"$STATES"'behind(1) | map(.[0]) == [2, 4, 3] and (map(.[1]) | add | near(400; 0.001))'
scene late.data 'host(); event(2); xen_settings(); domain(1, "new"); settings(1); spent(0); spent(0, second=1); spent(1, second=1)
trace += traces.turns(0, (0, 0, traces.RUNNING, traces.BLOCKED), (1500, 1, traces.OFFLINE, traces.RUNNING), (2000, 1, traces.RUNNING, traces.BLOCKED))'
waits late late.data
holds 'a guest was not paused before it was built' late.json "$STATES"'(of(1) | states) == [500, 0, 0, 0, 0, 1500] and .findings == []'

# Domain 1 spins on CPU 0, whose last event is 30 ms before the trace's.
SPINNER='host(); event(1); trace += traces.turns(0, (0, 1, traces.RUNNABLE, traces.RUNNING), (970, 2, traces.BLOCKED, traces.RUNNABLE))
trace += traces.turns(1, (1000, 0, traces.RUNNING, traces.BLOCKED))
'
scene open.data "$SPINNER"
waits open open.data
holds "a run is trusted only as far as its own CPU's records" open.json "$STATES"'(of(1) | states) == [970, 0, 0, 0, 0, 30]'
scene ended.data "$SPINNER"'trace += traces.window(0, traces.record(0x1f002, 10**6))'
waits ended ended.data
holds "which the recorder's padding takes to the end" ended.json "$STATES"'(of(1) | states) == [1000, 0, 0, 0, 0, 0]'

into old.json xenoprof waits -i "$DATA/format-1.data" --format json
holds 'a recording of the first release can be read' old.json \
	'.duration_ns as $run | (.vcpus | length) >= 2 and all(.vcpus[]; .running_ns > 0 and .running_ns + .runnable_ns + .paused_ns + .blocked_ns + .unknown_ns == $run)'
shows 'exits says that --waits has none' 'Record with --exits' xenoprof exits -i pinned.data
must xenoprof import "$DATA/samples.txt"
refuses 'a recording with no trace' 'record --waits' xenoprof waits
refuses 'a domain that is not there' "no domain 'db'" xenoprof waits -i pinned.data --domain db
refuses 'a format that is for reports' 'table, json or csv' xenoprof waits -i pinned.data --format folded
has_kvm || refuses '--waits needs dom0' '--waits is for dom0' xenoprof record --source linux --waits -- true

finish
