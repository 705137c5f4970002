# shellcheck shell=sh
# Exits and waits from the tracepoints of KVM and the scheduler, on AMD.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

needs_guest web
needs_guest db vcpus=2
tiny_vm_exits IOIO MSR HLT

# The first writes the serial port 200 times, and the second reads the HPET's counter.
same_exits_as_perf db 'workload split 0.2; printf %0200d 0 >/dev/ttyS0; for i in $(seq 20); do devmem 0xfed000f0; done >/dev/null'
holds 'and its reasons' exits.json \
	"$(cat perf.json) as \$perf | count(.reason == \"IOIO\") == \$perf.io and count(.reason == \"MSR\") == \$perf.msr and count(.reason == \"INTR\") == \$perf.interrupt"
must xenoprof exits -i exits.data --by port,symbol --format json -o ports.json
holds "an exit has the guest's function" ports.json 'count(.port == "0x3f8" and .access == "write" and .symbol == "io_serial_out") | near(200; 4)'
must xenoprof exits -i exits.data --by mmio --format json -o mmio.json
holds "an access that QEMU emulates has its address" mmio.json 'count(.mmio == "0xfed000f0" and .access == "read") == 20'
must xenoprof exits -i exits.data --domain db --by msr --format json -o msrs.json
holds 'each exit for an MSR has its number' msrs.json "count(.reason == \"MSR\") == $(jq .msr perf.json)"

for guest in web db; do
	must taskset -a -p 2 "$(qemu_of $guest)"
	in_background $guest 'taskset 1 workload split 600'
done
# On that CPU the idle vCPU would wait for a time slice at each of its guest's timers.
idle=$(grep -l '^CPU 1/KVM' "/proc/$(qemu_of db)"/task/*/comm | cut -d/ -f5)
must taskset -p 1 "$idle"
must taskset 1 xenoprof record -o waits.data --waits -F 100 --duration 2
must xenoprof waits -i waits.data --format json -o waits.json
holds 'two guests on one CPU each wait half of the time' waits.json \
	'.duration_ns as $all | [id_of("web"), id_of("db")] as $ids | [.vcpus[] | select(.vcpu == 0)] |
	map(.domain) == $ids and all(100 * .runnable_ns / $all | near(50; 5)) and all(.unknown_ns < $all / 100)'
holds 'behind each other' waits.json 'id_of("web") as $web | [.displaced[] | select(.domain == $web)][0].by == id_of("db")'
holds 'and a vCPU with no work is blocked' waits.json '.duration_ns as $all | .vcpus[] | select(.vcpu == 1) | .blocked_ns > 0.9 * $all'
shows 'the report finds that too' '^Finding: (web|db) waited for a CPU (4[5-9]|5[0-5])% .* behind (web|db) on CPU 1' xenoprof report -i waits.data
shows '--waits has no exits' 'Record with --exits' xenoprof exits -i waits.data
for format in html trace firefox pprof; do
	must xenoprof report -i exits.data --format $format -o "/tmp/report.$format"
done
for guest in web db; do
	must taskset -a -p 3 "$(qemu_of $guest)"
done

finish
