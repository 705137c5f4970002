# shellcheck shell=sh
# The timer's samples divide as the guests' time does.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must opcontrol --start-daemon --passive-domains=all --event=timer
# The PVH guest gets the larger share, since its ticks cost more.
must xl sched-credit2 -d pvh -w 768
both_spin_on_one_cpu
must opcontrol --start
pv_ns=$(raw-caller cpu-time "$pv") pvh_ns=$(raw-caller cpu-time "$pvh")
sleep 4
pv_ns=$(($(raw-caller cpu-time "$pv") - pv_ns)) pvh_ns=$(($(raw-caller cpu-time "$pvh") - pvh_ns))
must opcontrol --stop
end_work pvh
must xl sched-credit2 -d pvh -w 256
must opcontrol --shutdown
while_paused pv xenoprof record -o paused.data -e timer --domains 0,pv -- guest-run pvh workload split 0.5
end_work pv

session_json weights
holds "guests weighted 3:1 get the shares that Xen's accounting gives them" weights.json \
	"(100 * $pvh_ns / ($pv_ns + $pvh_ns)) as \$xen | (\$xen | near(75; 10)) and (share(.domain == $pvh; .domain > 0) | near(\$xen; 3))"
spins_in_user_mode PV "$SESSION" "$pv"
spins_in_user_mode PVH "$SESSION" "$pvh"
to_json paused.data
holds 'a paused guest has no samples' paused.json "total(.domain == $pv) == 0 and any(.domains[]; .name == \"pv\")"
holds 'a domain that was not asked for is counted, without addresses' paused.json "total(.domain == $pvh) > 300 and total(.domain == $pvh and .image != null) == 0"

# The guest's clock is Xen's, and its program repeats at a multiple of our period.
must xenoprof record -o periodic.data -e timer -F 1000 -- guest-run pv workload periodic 3
where=$(workload where)
xenoprof script -i periodic.data | awk -v id="$pv" -v early="${where% *}" -v late="${where#* }" '
	$3 == id && $5 == "user" { page = substr($6, 1, length($6) - 2); e += page == early; l += page == late }
	$3 == id { phase[int($1 % 1000000 / 250000)]++; n++ }
	END { printf "{\"early\": %d, \"late\": %d, \"phases\": [%f, %f, %f, %f]}\n", e, l,
		100 * phase[0] / n, 100 * phase[1] / n, 100 * phase[2] / n, 100 * phase[3] / n }' >periodic.json
holds "sampling does not lock step with a guest's clock" periodic.json '.early > 500 and (100 * .early / (.early + .late) | near(50; 5)) and all(.phases[]; near(25; 5))'

finish
