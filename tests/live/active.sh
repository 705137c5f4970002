# shellcheck shell=sh
# Guests that profile themselves.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
as_typed PV pv
as_typed PVH pvh

finish
