# shellcheck shell=sh
# The other register layouts: AMD's legacy counters, family 15h, PerfMonV2, and Hygon.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

shows 'the self-test passes' '^CPU 1 +ok' xenoprof doctor --self-test
grep Counters "$LAST"
must xenoprof record -o split.data -F 2000 -e cycles -e cycles:u -- workload split 3
to_json split.data
holds 'two counters give 60/30/10' split.json 'all(.events[]; .busy > 2000) and splits and adds_up'

finish
