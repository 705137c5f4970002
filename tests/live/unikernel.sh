# shellcheck shell=sh
# A guest that is no Linux, polled. It must be the last test of its boot.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

for guest in $(xl list | awk 'NR > 2 { print $1 }'); do
	must xl destroy "$guest"
done
must rmmod xenoprof
printf '%s\n' 'name = "uni"' 'kernel = "/usr/local/bin/unikernel"' 'memory = 16' 'vcpus = 1' 'cpus = "1"' >uni.cfg
must xl vcpu-pin 0 all 0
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
