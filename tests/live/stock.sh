# shellcheck shell=sh
# rig: --stock
# Debian's own Xen, which lacks our extension, and no driver: the poll source.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

for command in 'xenoprof record --source xen --duration 1' 'opcontrol --start --active-domains=0,1'; do
	# shellcheck disable=SC2086
	refuses "$command says that Xen is unpatched" 'this Xen does not have the xenoprof extension.*make xen-patch' $command
done
check 'and leaves no file' [ -z "$(find . -name 'xenoprof.data*')" ]
shows 'doctor names the gap, and how to close it' '^Source xen: +no: .*make xen-patch' xenoprof doctor
also 'and what works' '^The best source here is poll'
must rmmod xenoprof
refuses 'an event needs the extension' 'the poll source has only the timer' xenoprof record -e cycles --duration 1

must guest-start pv pv &
must guest-start pvh pvh-kaslr
wait
pv=$(xl domid pv) pvh=$(xl domid pvh)
must xenoprof record -o idle.data --duration 2 -F 200
to_json idle.data
holds 'blocked guests are not charged' idle.json '.source == "poll" and total(.domain > 0) < 20'

both_spin_on_one_cpu --duration 8 -F 200
must xl sched-credit2 -d pv -w 768
times="raw-caller cpu-time $pv; raw-caller cpu-time $pvh"
must xenoprof record -o both.data -F 100 -- sh -c "{ $times; workload callers 12 >&2; $times; } >times"
to_json both.data
holds "guests get the shares that Xen's accounting gives them" both.json \
	"adds_up and (share(.domain == $pv; .domain > 0) | near($(jq -s '100 * (.[2] - .[0]) / (.[2] - .[0] + .[3] - .[1])' times); 2))"
spins_in_user_mode PV both.data "$pv"
holds 'dom0 is in the same recording' both.json 'total(.domain == 0 and .process == "workload" and .symbol == "callee") > 500'
holds 'the report says what it cannot see, and how long guests were held' both.json 'notes("own functions cannot be seen") and notes("held for at most") and .held_ns > 0'

while_paused pv xenoprof record -o paused.data --duration 2 -F 200
end_work pv
to_json paused.data
holds 'a paused guest is not charged' paused.json "total(.domain == $pv) == 0 and total(.domain == $pvh) > 100"

must xl vcpu-pin pvh all 0
must xenoprof record -o shared.data --duration 8 -F 200
to_json shared.data
holds "a guest on dom0's own CPU is sampled" shared.json "total(.domain == $pvh) > 100"
must xl vcpu-pin pvh all 1

xenctx_rate=$(timeout 4 sh -c "while xenctx $pvh 0; do :; done" | grep -c '^rip')
must xenoprof record -o fast.data --duration 4 -F 10000 --domains pvh
to_json fast.data
holds 'it takes 20 times the samples of xenctx in a loop' fast.json "total(.domain == $pvh) / $xenctx_rate | debug | . >= 20"

xenoprof record -o killed.data -F 5000 --guest-stacks 2>/dev/null &
must eventually 60 test -s killed.data
sleep 1
kill -9 $!
check 'kill -9 leaves no guest paused' guest-run pvh true
end_work pvh

must xl sched-credit2 -d pv -w 256
introspects pv pvh
must xl destroy pv
must xl destroy pvh

printf '%s\n' 'name = "uni"' 'kernel = "/usr/local/bin/unikernel"' 'memory = 16' 'vcpus = 1' 'cpus = "1"' >uni.cfg
must xl create -q uni.cfg
must xenoprof record -o uni.data --duration 1 --guest-stacks --domains uni --image uni=/usr/local/bin/unikernel
stacks_json uni
also 'stacks are marked as approximate' 'stacks are approximate'
holds "a unikernel's stacks come from its ELF file" uni.stacks.json 'share(.stack | endswith(";unikernel_main;serve;spin"); true) > 90'

must opcontrol --start --passive-domains=uni --passive-images=/usr/local/bin/unikernel --no-vmlinux --rate=200
sleep 1
must xl destroy uni
check 'a guest that was polled leaves xl list at once' eventually 3 only_dom0
must opcontrol --shutdown
shows 'opcontrol polls too' 'domain[0-9]+-kernel +spin$' opreport -l

finish
