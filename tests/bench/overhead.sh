# shellcheck shell=sh
# In dom0: a guest's turns of work under each profiler, and dom0's wake-ups. Each line of figures is a name and a number.
set -e
cd "$OUT"

speed() {
	echo "$1 $(guest-run guest workload speed 4)" >>figures
}

# under NAME OPTION...
under() {
	name=$1
	shift
	opcontrol --start --passive-domains=guest "$@" >/dev/null
	sleep 1
	speed "$name"
	opcontrol --shutdown >/dev/null
}

wake_ups() {
	awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$(cat /var/lib/oprofile/lock)/status"
}

xl vcpu-pin 0 all 0
# PVH, since perf cannot sample in a PV guest.
guest-start guest pvh 'cpus = "1"' 'memory = 512'

if xl info | grep -q vpmu; then
	for _ in 1 2 3 4 5; do
		speed none-vpmu
		echo "perf $(guest-run guest perf record -q -B -e cycles -F 1000 -o /tmp/perf.data workload speed 4)" >>figures
	done
	guest-run guest perf script -i /tmp/perf.data -F ip | awk 'END { print "perf-samples", NR }' >>figures
	exit
fi

for _ in 1 2 3 4 5; do
	speed none
	under timer --event=timer --rate=1000
	under counters --event=cycles --rate=1000
	rmmod xenoprof
	under poll --event=timer --rate=1000
	insmod /lib/modules/xenoprof.ko
	sh -c "while xenctx $(xl domid guest) 0; do :; done" >/dev/null &
	speed xenctx
	kill $!
done

opcontrol --start --passive-domains=guest --event=timer --rate=1000 >/dev/null
for _ in 1 2 3; do
	before=$(wake_ups)
	guest-run guest workload speed 5 >/dev/null
	echo "wake-ups-in-5-s $(($(wake_ups) - before))" >>figures
done
opcontrol --shutdown >/dev/null
