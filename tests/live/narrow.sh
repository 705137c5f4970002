# shellcheck shell=sh
# 32-bit guests call the extension.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# shutdown_reason GUEST: as xl list -v gives it; 0 is a power-off.
shutdown_reason() {
	xl list -v "$1" | awk 'NR == 2 { print $8 }'
}

has_ended() {
	[ "$(shutdown_reason "$1")" != - ]
}

# run_narrow KIND [ROLE]
run_narrow() {
	printf '%s\n' "name = '$1'" "type = '$1'" 'kernel = "/usr/local/bin/narrow-guest"' 'memory = 16' 'vcpus = 1' \
		'on_poweroff = "preserve"' 'on_crash = "preserve"' >"$1.cfg"
	must xl create -q -p "$1.cfg"
	must opcontrol --start "--$2-domains=$1"
	must xl unpause "$1"
	must eventually 30 has_ended "$1"
	shutdown_reason "$1" >reason
	must xl destroy "$1"
	fresh_session
}

for kind in pv pvh; do
	run_narrow $kind active
	check "a 32-bit $kind guest profiles itself, by hypercalls and by multicalls" grep -x 0 reason
	run_narrow $kind passive
	check 'which it cannot while it is passive' grep -x 3 reason
done
check 'and neither is left behind' eventually 10 only_dom0

finish
