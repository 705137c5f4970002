# shellcheck shell=bash
# The report's findings, use and steal, and whose work dom0 did, on made-up recordings.
. "$(dirname "$0")/setup.sh"

# report NAME PYTHON [OPTION]...: one second on two CPUs, with three guests, into NAME.data and NAME.json.
report() {
	scene "$1.data" 'host(flags=1 | MARKS_LATE); event(1); xen_settings(); sample(0, kernel=[1])
for id, name in enumerate(["web", "noisy", "db"], 1): domain(id, name)
'"$2"
	must xenoprof report -i "$1.data" --format json -o "$1.json" "${@:3}"
}

# finds TITLE PYTHON SENTENCE...: those are its findings, and it has no others.
finds() {
	report found "$2"
	check "$1" diff <(jq -r '.findings[].text' found.json) <([ $# = 2 ] || printf '%s\n' "${@:3}")
}

PINNED='settings(0, cpus="0"); settings(1, cpus="1"); settings(2, cpus="1"); spent(0, 0.9)'
finds 'a noisy neighbour' "$PINNED"'; spent(1, 0.05, 0.4, cpu=1); spent(2, 0.95, 0.05, cpu=1)' \
	'web waited for a CPU 40% of the time, about 100% of that behind noisy on CPU 1.'
holds 'use and steal are in CPUs' found.json '.domains[] | select(.name == "web").cpus | .use == 0.05 and .steal == 0.4'
shows 'the table opens with it' '^Finding: web waited' sh -c 'xenoprof report -i found.data | head -n 1'
shows 'and lists a starved guest that has no sample' '^1 web +0 .* 0.05 +0.40$' xenoprof report -i found.data
finds 'two that wait for each other are one finding' "$PINNED"'; spent(1, 0.3, 0.7, cpu=1); spent(2, 0.7, 0.3, cpu=1)' \
	'web waited for a CPU 70% of the time, about 100% of that behind noisy on CPU 1; noisy in turn waited 30%.'
shows 'which --domain turns round' '^Finding: noisy waited for a CPU 30%' xenoprof report -i found.data --domain noisy
finds 'one starved vCPU of two' 'settings(1, cpus="1", vcpus=2); spent(1); spent(1, 0.5, 0.5, vcpu=1, cpu=1); spent(2, 0.5, cpu=1)' \
	'web waited for a CPU 50% of the time (vCPU 1), about 100% of that behind noisy on CPU 1.'
finds 'a cap' 'settings(1, cap=10); spent(1, 0.1, 0.3, 0.6); spent(2, 1); spent(3, 0.9, cpu=1)' \
	'web is held back by its cap of 10%: it was kept from running 90% of the time.'
finds 'a pause' 'settings(1); spent(1, 0.4, paused=0.6)' 'web was paused 60% of the time.'
finds 'a healthy host has none' 'settings(1, cap=80); settings(2); spent(1, 0.5, 0.02); spent(2, 1, cpu=1)'
finds 'a wait with a CPU free is blamed on nobody' 'settings(1); spent(1, 0.3, 0.2); spent(2, 1, cpu=1)'
finds 'unless it is long' 'settings(1); spent(1, 0.3, 0.4); spent(2, 1, cpu=1)' \
	'web waited for a CPU 40% of the time, though one was mostly free.'
report many 'for id in range(1, 10): spent(id, paused=id / 10)'
holds 'there are five at most, the weightiest first' many.json '.findings | map(.domain) == [9, 8, 7, 6, 5]'
report part 'settings(1); spent(1, paused=1); spent(1, 1, second=1)' --time 0.75,1.75
holds '--time takes its part of each second' part.json '.findings[0].cpus == 0.25 and .domains[1].cpus.use == 0.75'
report unknown 'spent(1, 0.5, flags=0); sample(1, user=[1])'
holds 'where the source cannot tell, there is no steal' unknown.json '.domains[1].cpus | .use == 0.5 and .steal == null'
report ticks 'sample(1, user=[1], count=250)'
holds "with no accounts, use is from the timer's ticks" ticks.json '.domains[1].cpus | .use == 0.25 and .steal == null'
report hostile 'domain(1, "a\033[2Jb"); spent(1, paused=1)'
into hostile.txt xenoprof report -i hostile.data
lacks "a guest's name stays text in a finding" $'\033' hostile.txt

report served 'domain(4, "db-dm"); settings(3, stub=4); spent(0, 0.6); spent(1, 0.2); spent(3, 0.1); spent(4, 0.05)
tasks = {"1.xvda-0": 200, "vif1.0-q0-guest-rx": 50, "vif2.0-q1-deall": 20, "4.xvda-0": 10, "9.xvda-0": 9,
         "kworker/u4:2-loop1": 30, "kworker/0:1H+kblockd": 10, "kworker/R-loop1": 10}
for pid, (name, count) in enumerate(tasks.items(), 10):
    process(pid, name); sample(0, kernel=[1], task=(pid, pid), count=count)
for pid, name in enumerate(["2.fake-0", "qemu", "tapdisk", "shared"], 30):
    process(pid, name, "/bin/program"); sample(0, xen=[1], task=(pid, pid + 100), count=50)
process(40, "gone", "/bin/program"); process(40, "successor", "/bin/program", forked_at=500); sample(0, user=[1], task=(40, 40), count=60)
backend(31, 2, DEVICE_MODEL); backend(32, 1, DISK); backend(33, 1, DISK); backend(33, 2, DISK); backend(40, 1, DISK)
sample(1, user=[1], count=150); sample(1, xen=[1], count=50); sample(4, kernel=[1], count=50)' --by served,process
SERVED='def served($name): [.rows[] | select(.process == $name).served] | unique;'
holds "blkback's and netback's threads work for their guests" served.json \
	"$SERVED"'[served("1.xvda-0", "vif1.0-q0-guest-rx", "vif2.0-q1-deall")] == [[1], [1], [2]]'
holds 'so do the device model and tapdisk' served.json "$SERVED"'[served("qemu", "tapdisk")] == [[2], [1]]'
holds 'a stub domain, and its own back ends, work for its guest' served.json 'total(.served == 3) == 60 and total(.served == 4) == 0'
holds "what cannot be told stays dom0's: a program with such a name, no such guest, two guests, a reused pid" served.json \
	"$SERVED"'[served("2.fake-0", "9.xvda-0", "shared", "successor")] == [[0], [0], [0], [0]]'
holds "a kworker's name loses its last job" served.json \
	"$SERVED"'[served("kworker/u4:2", "kworker/0:1H", "kworker/R-loop1")] == [[0], [0], [0]]'
holds "each domain has its own cost, Xen's and dom0's" served.json \
	'[.domains[].cpus | [.own, .xen, .backends, .full]] | .[0] == [0.12, 0.1, 0, 0.22] and .[1] == [0.15, 0.05, 0.3, 0.5] and .[3][2] == 0.06 and .[4][3] == 0'
holds 'and dear back ends are a finding' served.json '.findings | map(.text) == ["web keeps 0.30 CPUs busy in dom0'"'"'s back ends, mostly for its disks."]'
shows 'the table has that cost, whichever domains are chosen' '^1 web .* 0.20 +0.00 +0.15 +0.05 +0.30 +0.50$' xenoprof report -i served.data --domain web
must xenoprof report -i served.data --by served,domain --domain web --format json -o chosen.json
holds 'by served, --domain also chooses the work for a guest' chosen.json '.rows | map([.served, .domain, .samples]) == [[1, 0, 300], [1, 1, 200]]'

report late 'sample(1, xen=[1], count=9, late=True); sample(1, xen=[1]); cost(0.02, 0.005, 0)' --by domain
holds 'a row has its late ticks' late.json '.rows | map(.late) == [9, 0]'
shows 'the table has their share' '^ 90.91% +10 +90% +1 web ' xenoprof report -i late.data
also 'and what that means' '^Late ticks were held off'
also "the profiler's cost is one line" '^Cost: +recorder 2.00%, sampling 0.50%, tracing none \(of one CPU\)$'

report before 'settings(1); settings(2); sample(1, user=[1], count=300); sample(2, user=[1], count=100)'
report after 'xen_settings(scheduler="credit"); settings(1, cap=50, cpus="1"); settings(2); domain(3, "mail"); counts["lost"] = 5
sample(1, user=[1], count=600); sample(2, user=[1], count=200)'
into diff.json xenoprof diff before.data after.data --by domain --format json
holds 'diff sees CPU time double where no share moves' diff.json \
	'.rows[] | select(.domain == 1) | .noise and .cpu_ns_before == 3e8 and .cpu_ns_after == 6e8 and (.cpu_noise | not)'
holds 'it has the settings that differ' diff.json '.settings | map([.[]]) == [[null, "scheduler", "credit2", "credit"],
	["web", "cap", "none", "50"], ["web", "pinning", "none", "1"], ["mail", "present", "no", "yes"], ["db", "present", "yes", "no"]]'
holds 'each note names its file' diff.json \
	'(.notices[0] | startswith("after.data: 5 samples")) and all(.notices[1:][]; startswith("before.data and after.data: "))'
shows 'the table has the times' ' noise .* 300.00 ms +600.00 ms +\+100% +1 web$' xenoprof diff before.data after.data --by domain
scene other.data 'host(source="poll"); event(5); sample(0, user=[1], count=20)'
into other.json xenoprof diff before.data other.data --format json
holds 'and runs that cannot be compared get a warning for each reason' other.json \
	'notes("cannot be compared: their sources, xen and poll") and notes("took 1.0 s and 5.0 s") and notes("^other.data: Its 20 busy samples are too few")'

# Its two times were read a moment apart.
scene over.data 'host(); event(1); xen_settings(); domain(1, "web"); domain(2, "noisy"); settings(1, cpus="0"); settings(2, cpus="0")
spent(1, 0.4, 0.61); spent(2, 0.65); sample(1, kernel=[1])'
shows 'no more is blamed than was waited' 'web waited .* 100% of that behind noisy' xenoprof report -i over.data

finish
