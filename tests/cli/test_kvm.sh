# shellcheck shell=bash
# Reports of a KVM host. The recording is a second from the rig, without its kernels' symbols: web computes, and db
# writes to its serial port.
. "$(dirname "$0")/setup.sh"

cp "$DATA/kvm.data" xenoprof.data
to_json xenoprof.data
holds 'each machine is a domain' xenoprof.json 'adds_up and [.domains[].name] == ["linux", "web", "db"]'
holds "a guest's program has its names" xenoprof.json 'total(.domain == 1 and .process == "workload" and .symbol == "sixty") == 42'
into report.txt xenoprof report
check 'the table has a column for the host' grep -E '^Domain .* Own +\+Host +=Full$' report.txt
lacks 'and no word of Xen' 'Xen|[Dd]om0' report.txt
check "a guest's exits can be a finding" grep -E '^Finding: db keeps 0.26 CPUs busy on the host, mostly for its exits' report.txt
into served.json xenoprof report --by served,domain,thread --format json
holds "its vCPU's thread is served for it" served.json \
	'[.rows[] | select(.domain != .served) | [.domain, .served, .thread_name]] == [[0, 2, "CPU 0/KVM"]]'
shows 'a stack is whole' '^domain 1 web;workload;_start;.*;main;split;sixty 42$' xenoprof report --format folded

# The codes are those of AMD's manual.
into counted.json "$TOP/tests/cli/vcpu_events.py" xenoprof.data
into exits.json xenoprof exits --format json
holds 'exits have the counts that the format gives' exits.json \
	'{INTR: "0x60", VINTR: "0x64", CPUID: "0x72", HLT: "0x78", IOIO: "0x7b", MSR: "0x7c"} as $codes |
	([.rows[] | {"\(.domain) \($codes[.reason])": .count}] | add) == '"$(cat counted.json)"' and .hypervisor == "kvm"'
shows 'and their ports' '^2 db +IOIO +0x3f8 +write +2968 ' xenoprof exits --by port
into waits.json xenoprof waits --format json
holds "the trace's waits agree with the scheduler's accounts" waits.json \
	'.duration_ns as $run | [.vcpus[] | .runnable_ns / $run] as $traced | '"$(jq -c '[.domains[1:][].cpus.steal]' xenoprof.json)"' as $steal |
	all(0, 1; $traced[.] - $steal[.] | near(0; 0.01))'

must xenoprof archive -o archive
check 'an archive keeps the trace' diff exits.json <(xenoprof exits -i archive --format json)
head -c 40000 xenoprof.data >cut.data
shows 'a recording that is cut short keeps its first exits' '^2 db +IOIO' xenoprof exits -i cut.data
for format in html trace firefox pprof; do
	must xenoprof report --format $format -o "report.$format"
done
check 'the timeline has the run states' grep -q '"waiting"' report.trace

finish
