# shellcheck shell=sh
# Xen's vPMU has the counters.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

refuses 'an event is refused, naming the vPMU' "cannot count cycles: Xen's vPMU holds the counters" xenoprof record -e cycles --duration 1
must opcontrol --start
must workload split 6
must opcontrol --shutdown
session_json timer
holds 'the default falls back to the timer, and says so' timer.json "notes(\"timer, because Xen's vPMU\") and splits and adds_up"

finish
