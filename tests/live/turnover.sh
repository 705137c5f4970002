# shellcheck shell=sh
# One guest goes and another comes, in the middle of a run. It must be the last test of its boot.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
[ ! -e /etc/xen/pvh.cfg ] || must xl destroy pvh
must opcontrol --start --passive-domains=all --event=timer
in_background pv 'workload split 600'
sleep 1
must xl destroy pv
check 'a guest destroyed mid-run leaves xl list at once' eventually 2 only_dom0
must guest-start newcomer pv
id=$(xl domid newcomer)
newcomer_ns=$(raw-caller cpu-time "$id")
must opcontrol --shutdown
session_json lives
holds 'a guest destroyed mid-run keeps its samples and its name' lives.json \
	"total(.domain == $pv) > 300 and any(.domains[]; .domain == $pv and .name == \"pv\") and adds_up"
holds 'a guest created mid-run is there from its start' lives.json \
	"any(.domains[]; .name == \"newcomer\") and total(.domain == $id) + .cpus[0].missed + .cpus[1].missed >= $newcomer_ns / 1e6 * 0.97"
xenoprof script -i "$SESSION" | awk -v id="$id" '$3 == id' >newcomer.txt
lacks 'and each of its samples has an address' ' 0$' newcomer.txt

finish
