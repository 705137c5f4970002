# shellcheck shell=sh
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

needs_pv
needs_pvh
must xenoprof record -o idle.data --duration 2 -F 200
to_json idle.data
holds 'blocked guests are not charged' idle.json '.source == "poll" and total(.domain > 0) < 20'

both_spin_on_one_cpu
must xl sched-credit2 -d pv -w 768
times="raw-caller cpu-time $pv; raw-caller cpu-time $pvh"
must xenoprof record -o both.data -F 400 -- sh -c "{ $times; workload callers 4 >&2; $times; } >times"
to_json both.data
holds "guests get the shares that Xen's accounting gives them" both.json \
	"adds_up and (share(.domain == $pv; .domain > 0) | near($(jq -s '100 * (.[2] - .[0]) / (.[2] - .[0] + .[3] - .[1])' times); 2))"
spins_in_user_mode PV both.data "$pv"
spins_in_user_mode PVH both.data "$pvh"
holds 'dom0 is in the same recording' both.json 'total(.domain == 0 and .process == "workload" and .symbol == "callee") > 500'
holds 'the report says what it cannot see, and how long guests were held' both.json 'notes("own functions cannot be seen") and notes("held for at most") and .held_ns > 0'

while_paused pv xenoprof record -o paused.data --duration 1 -F 200
end_work pv
must xl sched-credit2 -d pv -w 256
to_json paused.data
holds 'a paused guest is not charged' paused.json "total(.domain == $pv) == 0 and total(.domain == $pvh) > 100"

finish
