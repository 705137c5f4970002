# shellcheck shell=bash
# Whichever allocation fails, the library says so, or gives the right answer all the same.
. "$(dirname "$0")/setup.sh"

# survives NAME TASK INPUT [FORMAT [KEYS [SYMFS [KERNEL]]]]
survives() {
	shows "each allocation fails in turn: $1" ' [1-9][0-9]* refusals, 0 faults$' "$BUILD/tests/fail-allocations" "${@:2}"
}

# A kernel with mangled names and source lines. It also stands where the recording of the rig has another program.
mkdir -p root/usr/local/bin
must g++ -O1 -g -DTURNS=1 -nostdlib -static -no-pie -Wl,-e,main,--build-id -o root/kernel "$DATA/program.cc"
cp root/kernel root/usr/local/bin/workload
read -r -d '' spin rust main < <(for name in Circle4spin 4mine4spin ' main'; do nm root/kernel | grep "$name" | cut -d' ' -f1; done)
printf '%s\n' "1000 0 1 0 kernel $spin $(printf %x $((0x$main + 1)))" "2000 1 1 0 kernel $rust" '3000 0 2 0 user 401000' \
	'4000 1 32767 1 idle 0' >samples.txt
must xenoprof import samples.txt -o small.data
shows 'the small recording has names and lines' 'shapes::Circle::spin.* program.cc:[0-9]' \
	xenoprof report -i small.data --by symbol,line --symfs root --image 1=/kernel
must "$TOP/tests/cli/oprofile_archive.py" archive

survives 'a report of the rig' report "$DATA/format-1.data" table '' root
survives 'a report with lines' report small.data json symbol,line root 1=/kernel
for format in csv folded html pprof trace firefox brief; do
	survives "a report as $format" report small.data "$format"
done
for task in children callers names views; do
	survives "$task" $task small.data table '' root 1=/kernel
done
survives 'an annotation' annotate small.data table shapes::Circle::spin root 1=/kernel
survives 'a diff' diff small.data table '' root 1=/kernel
survives 'a diff as a page' diff small.data html
for format in html pprof; do
	survives "$format with code and lines" report small.data $format '' root 1=/kernel
done
survives 'a diff as JSON' diff small.data json
survives 'exits' exits "$DATA/format-1.data" table symbol root
survives "KVM's exits" exits "$DATA/kvm.data" table port root
scene waits.data 'host(); event(1); xen_settings(); domain(1, "web"); settings(1, cpus="5", cap=50); trace += traces.rivals()
spent(0, 0.5, cpu=5); spent(1, 0.2, 0.4, cpu=5); process(9, "1.xvda-0"); sample(0, kernel=[1], task=(9, 9), late=True)'
survives 'waits' waits waits.data table
survives 'waits as CSV' waits waits.data csv
survives 'a report with findings' report waits.data table served
for format in html trace firefox; do
	survives "$format with run states" report waits.data $format
done
survives 'a diff with settings' diff waits.data json
survives 'the iterators' samples small.data '' line root 1=/kernel
survives 'opreport' opreport "$DATA/format-1.data" '' l root
for flags in '' d c lX; do
	survives "opreport ${flags:+-}$flags on a small recording" opreport small.data '' "$flags" root
done
scene code.data "host(); event(1); run(0, 'root/kernel', '/kernel', 0x$spin)"
for flags in s sa; do
	survives "opannotate -$flags" opannotate code.data '' $flags root
done
survives "opreport on OProfile's files" opreport archive '' c archive

finish
