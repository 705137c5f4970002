# shellcheck shell=sh
# The poll source where it is hardest pressed: on dom0's own CPU, at its highest rate, and killed.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must rmmod xenoprof
needs_pvh
in_background pvh 'workload split 600'
must xl vcpu-pin 0 all 0
must xl vcpu-pin pvh all 0
must xenoprof record -o shared.data --duration 3 -F 200
to_json shared.data
holds "a guest on dom0's own CPU is sampled" shared.json "total(.domain == $pvh) > 100"
must xl vcpu-pin pvh all 1

xenctx_rate=$(timeout 1 sh -c "while xenctx $pvh 0; do :; done" | grep -c '^rip')
must xenoprof record -o fast.data --duration 1 -F 10000 --domains pvh
to_json fast.data
holds 'it takes 20 times the samples of xenctx in a loop' fast.json "total(.domain == $pvh) / $xenctx_rate | debug | . >= 20"

xenoprof record -o killed.data -F 5000 --guest-stacks 2>/dev/null &
must eventually 60 test -s killed.data
sleep 1
kill -9 $!
check 'kill -9 leaves no guest paused' guest-run pvh true

finish
