# shellcheck shell=sh
# An active guest beside a passive one.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
in_background pvh 'workload split 600'
as_typed 'PV beside a passive guest' pv --passive-domains="$pvh"
also "and the passive one" "domain$pvh-apps"
end_work pvh
in_background pv 'workload split 600'
as_typed 'PVH beside a passive guest' pvh --passive-domains="$pv"
also "and the passive one" "domain$pv-apps"
end_work pv

finish
