# shellcheck shell=sh
# A CPU gets stuck during a counter session. It must be the last test of its boot: tests/live/run expects the panic.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must xl vcpu-pin 0 all 0
must opcontrol --start --no-vmlinux --event=cycles:200000
shows 'a counter session is on' '^state 2$' raw-caller state
apply_patch stuck --nodeps
sleep 20
check 'Xen has not come to a stop' false

finish
