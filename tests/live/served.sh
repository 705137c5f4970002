# shellcheck shell=sh
# What dom0's back ends do for a guest is charged to that guest.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must xl vcpu-pin 0 all 0
must xl vcpu-pin pv all 1
must xl vcpu-pin pvh all 1
must guest-attach pv disk
must guest-attach pvh disk

# reads PASSES: a command for a guest, which reads its whole disk so many times.
reads() {
	echo "for pass in \$(seq $1); do dd if=/dev/xvda of=/dev/null bs=256k iflag=direct; done 2>/dev/null"
}

by_served() {
	must xenoprof report -i "$1.data" --by served,domain,process --format json -o "$1.json"
}

must xenoprof record -o one.data -- guest-run pv "$(reads 12)"
by_served one
holds 'a disk-heavy guest has its finding, and no other' one.json \
	".findings | length == 1 and (.[0] | .kind == \"backends\" and .domain == $pv and (.text | test(\"disks\")))"
holds "its full cost is its use and dom0's work for it" one.json \
	".domains[] | select(.domain == $pv).cpus | .backends > 0.1 and (.use + .backends - .full | fabs) < 0.001"
holds 'and the full costs add up to the use' one.json '[.domains[].cpus | .full - .use] | add | fabs < 0.001'
holds "no kworker's name has a device or a job in it" one.json 'all(.rows[].process // ""; test("^kworker/[0-9u].*[-+]") | not)'

must xenoprof record -o two.data -- sh -c "guest-run pv '$(reads 24)'; guest-run pvh '$(reads 8)'"
by_served two
holds "guests that read at 3:1 are charged dom0's time in that ratio" two.json \
	"total(.domain == 0 and .served != 0) > 300 and (share(.served == $pv; .domain == 0 and .served != 0) | near(75; 10))"
holds 'all that is charged is of their back ends' two.json \
	'all(.rows[] | select(.domain == 0 and .served != 0); .process == "\(.served).xvda-0")'

must guest-attach pv network
must xenoprof record -o net.data -- ping -q -A -c 600 -s 60000 "10.0.$pv.2"
by_served net
holds "netback's threads are charged too" net.json \
	"total(.domain == 0 and .served == $pv and (.process | startswith(\"vif$pv.0\"))) > 10 and total(.process == \"ping\" and .served != 0) == 0"

finish
