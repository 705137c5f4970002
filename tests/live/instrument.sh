# shellcheck shell=sh
# What the extension tells of itself: ticks that came late, and the ends of PV hypercalls.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# Xen writes each trace record with interrupts off.
must xenoprof record -o late.data -e timer --exits --xen "$XEN_SYMS" -- sh -c 'workload hypercalls 1.5; workload split 0.5'
must xenoprof report -i late.data --by symbol --format json -o late.json
holds 'the ticks that land where interrupts come back on are marked as late' late.json \
	'.rows[] | select(.symbol == "_spin_unlock_irqrestore") | .samples > 50 and (100 * .late / .samples | near(100; 25))'
holds "and those in a program's loop are not" late.json \
	'total(in_split) > 300 and (100 * ([.rows[] | select(in_split).late] | add) / total(in_split) | near(0; 2))'
shows 'the table has their share' '^ +[0-9.]+% +[0-9]+ +[0-9]+% .*_spin_unlock_irqrestore$' xenoprof report -i late.data
also 'and says what it means' '^Late ticks were held off'
holds 'the cost of tracing is measured' late.json '.cost.tracing_ns > 0 and .cost.tracing_ns < .duration_ns'

must xenoprof exits -i late.data --format json -o calls.json
holds 'PV hypercalls are timed' calls.json \
	'.hypercalls[] | select(.domain == 0 and .hypercall == "xen_version") | .count > 1000 and .min_ns > 0 and .min_ns <= .p50_ns and .p50_ns <= .max_ns'
must xenoprof report -i late.data --by mode --domain 0 --format json -o modes.json
holds "and together they take most of the time that the samples have in Xen" calls.json \
	"100 * ([.hypercalls[] | select(.domain == 0).total_ns] | add) / 1e6 / $(jq '.rows[] | select(.mode == "xen").samples' modes.json) | near(80; 20)"

finish
