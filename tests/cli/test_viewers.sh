# shellcheck shell=bash
# The Firefox Profiler, speedscope and pprof each give our totals for the exports that they read.
. "$(dirname "$0")/setup.sh"

export GOCACHE=$OUT/go GOFLAGS=-mod=mod GOPROXY=off
pprof() {
	go tool pprof -sample_index=samples "$@"
}

# view VIEWER NAME FORMAT [OPTION]...: NAME.VIEWER.FORMAT gets what it shows of that export, and NAME.json our totals.
view() {
	must xenoprof report -i "$2.data" --format "$3" -o "$2.$3" "${@:4}"
	must xenoprof report -i "$2.data" --children --by symbol --format json -o "$2.json" "${@:4}"
	into "$2.$1.$3" "$TOP/tests/cli/viewers.py" "$1" "$2.$3"
}

# agrees TITLE NAME.VIEWER.FORMAT SCALE: it has each function's own samples and its total, times the scale.
# A slice is 1 µs short, so times are rounded.
agrees() {
	jq -s '{ours: .[0], theirs: (.[1].functions | with_entries(.key |= sub("\\(\\)$"; "") | .value[] |= round))}' "${2%%.*}.json" "$2" >both.json
	holds "$1" both.json ".theirs as \$theirs | [.ours.rows[] | select(.symbol and (.inlined | not))] |
		length > 3 and all(\$theirs[.symbol] == [.samples * $3, .total * $3])"
}

# Two of the functions have names that mean something else in a trace.
printf 'ffffffff81000%s00 T %s\n' 1 start 2 Profile 3 thread_name 4 '(idle)' 5 walk 6 _etext >kernel.map
printf 'ffff82d040200%s00 T %s\n' 1 leaf 2 _etext >xen.map
images=(--xen xen.map --image all=kernel.map)

# The ticks are at random places in their periods, as Xen's are, and the CPUs are idle now and then.
scene host.data 'import random
random.seed(1)
host(depth=8); event(1); xen_settings(); domain(1, "web"); domain(2, "db"); trace += traces.rivals()
start, *rest = (0xffffffff81000108 + 256 * n for n in range(5))
for cpu in range(3):
    for tick in range(300):
        where = {"cpu": cpu, "vcpu": cpu % 2, "at": (tick + random.random()) / 1000}
        if random.random() < 0.2:
            idle(1, **where)
        else:
            sample(1 + cpu // 2, xen=[0xffff82d040200108] * (tick % 7 == 0), **where,
                   kernel=[*random.choices(rest, k=random.randrange(4)), start])'

view firefox host firefox "${images[@]}"
agrees 'the Firefox Profiler has our totals from its own format' host.firefox.firefox 1
must xenoprof report -i host.data --by domain,vcpu,mode --format json -o vcpus.json
jq -s '{ours: .[0].rows, theirs: .[1].threads}' vcpus.json host.firefox.firefox >both.json
holds 'with a track for each vCPU, and a category for each layer' both.json '.theirs as $threads | .ours | length == 6 and all(
	.samples == $threads["domain \(.domain) \(["web", "db"][.domain - 1])/vCPU \(.vcpu)"].categories[{kernel: "Kernel", xen: "Xen"}[.mode]])'
states='{running: 199, waiting: 401, blocked: 400}'
holds 'and the run states as markers' host.firefox.firefox ".threads[\"domain 1 web/vCPU 0\"].markers == $states"

view firefox host trace "${images[@]}"
agrees 'it has them from a trace too' host.firefox.trace 1
holds 'with the run states' host.firefox.trace ".threads[\"domain 1 web/vCPU 0\"].markers == $states"
view speedscope host trace "${images[@]}"
agrees 'and so has speedscope' host.speedscope.trace 1

# Without the CPU profiles, speedscope reads the slices, as Perfetto does. It would make a row of each count.
jq '.traceEvents |= map(select(.ph != "P" and .cat != "state") | if .ph == "X" then del(.args) else . end)' host.trace >slices.json
into host.speedscope.slices "$TOP/tests/cli/viewers.py" speedscope slices.json
agrees "a trace's slices nest rightly, and have the same totals" host.speedscope.slices 1
view speedscope host folded "${images[@]}"
agrees 'speedscope has our totals from folded stacks' host.speedscope.folded 1

cp "$DATA/format-1.data" rig.data
mkdir no-files
view firefox rig firefox --symfs no-files
agrees "the Firefox Profiler has those of a real host's recording" rig.firefox.firefox 1

scene counted.data 'host(depth=8); event(1, "cycles", PMU); domain(1, "web")
for n in range(5):
    sample(1, kernel=[0xffffffff81000108 + 256 * n], count=20 + n, at=n / 10, every=0.002)'
view speedscope counted trace "${images[@]}"
agrees "a counter's samples last as long as they are apart" counted.speedscope.trace 2
view firefox counted firefox "${images[@]}" --time 0.9,
holds 'an empty profile opens' counted.firefox.firefox '.functions == {}'

# The trace's clock is 12 ms behind, and the vCPU runs for 3 ms at uneven times.
scene shifted.data 'host(); event(1); xen_settings(); domain(1, "web"); starts = [n * n + 5 * n for n in range(25)]
trace += traces.turns(0, *(step for ms in starts for step in [(ms, 1, 1, 0), (ms + 3, 1, 0, 1)]))
for ms in starts:
    sample(1, kernel=[1], at=(ms + 12.1) / 1000, every=0.0014, count=3)'
must xenoprof report -i shifted.data --format firefox -o shifted.json
holds 'run states are moved to where the samples show that they belong' shifted.json '.threads[] | select(.pid == "1") | .markers.startTime[:3] | map(round) == [12, 15, 18]'

scene dense.data 'host(); event(1, period=10**5); sample(0, kernel=[1], count=9, every=1e-4)'
shows 'a trace that the Firefox Profiler would thin out says so' 'use --format firefox' xenoprof report -i dense.data --format trace
must "$TOP/tests/cli/oprofile_archive.py" legacy
refuses "OProfile's files have no times for a trace" 'no times; export them as' xenoprof report -i legacy --format trace

awk 'BEGIN { srand(1); for (i = 0; i < 30000; i++) { printf "%d000000 %d 0 0 kernel", 1 + i / 16, i % 16
	for (depth = 0; depth < 24; depth++) printf " ffffffff81000%d08", 1 + rand() * 5; print "" } }' | xenoprof import - -o large.data
shows 'a large trace says so, and what to do' 'the trace is large.*left out.* --time' \
	xenoprof report -i large.data --format trace -o large.trace "${images[@]}"
lacks 'it has no slices of functions' '"cat":"kernel"' large.trace
rm large.trace

# Two programs whose functions are linked at the same addresses.
cat >first.c <<'EOF'
__attribute__((noinline)) int hot(int n)
{
	return n * 3 + 1;
}

int main(int argc, char **argv)
{
	return hot(argc) + !argv;
}
EOF
sed s/hot/cold/ first.c >second.c
must gcc -g -O1 -o first first.c -Wl,--build-id
must gcc -g -O1 -o second second.c -Wl,--build-id
hot=$(address_of hot first)
check 'two programs overlap' [ "$hot" = "$(address_of cold second)" ]
scene code.data "host(); event(1); run(0, 'first', '$PWD/first', *[$hot] * 7); run(1, 'second', '/second', *[$hot] * 2)"
must xenoprof report -i code.data --guest-root 1=. --format pprof -o code.pb.gz
shows "pprof has each program's file and build-id" " $PWD/first $(build_id_of first) " pprof -raw code.pb.gz
also 'and addresses as linked' "$(printf ' %#x ' "$hot").* hot $PWD/first.c:3 "
shows 'pprof -list finds the source' '^ +7 +7 +3:.*return n \* 3 \+ 1;' pprof -list hot code.pb.gz
shows "a guest's too" '^ +2 +2 +3:.*return n \* 3 \+ 1;' pprof -list cold code.pb.gz
shows "pprof -disasm has a function's samples, and not the other program's" "^ +7 +7 +$(printf %x "$hot"): LEA" pprof -disasm hot code.pb.gz
ends_with 1 'and shows none for the colder function' 'at the address of a hotter function' pprof -disasm cold code.pb.gz
must xenoprof report -i code.data --guest-root 1=. --symbol cold --format pprof -o cold.pb.gz
shows 'until that is exported by itself' "^ +2 +2 +$(printf %x "$hot"): LEA" pprof -disasm cold cold.pb.gz

finish
