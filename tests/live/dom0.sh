# shellcheck shell=sh
# Helpers for the live tests, which run in dom0.
# shellcheck source=tests/checks.sh
. /usr/local/bin/checks.sh
cd "$OUT" || exit

SESSION=/var/lib/oprofile

# Under emulation, jq 1.6 takes over a second to start.
jq() {
	gojq "$@"
}

# needs_pv, needs_pvh: start that guest, unless an earlier test of this boot has. Its id is then $pv or $pvh.
needs_pv() {
	[ -e /etc/xen/pv.cfg ] || must guest-start pv pv
	pv=$(xl domid pv)
	export pv
}

needs_pvh() {
	[ -e /etc/xen/pvh.cfg ] || must guest-start pvh pvh-kaslr
	pvh=$(xl domid pvh)
	export pvh
}

# The machine's kinds of guest; two names on the way of a system call; an event; and two patterns of instructions.
# On Arm a guest shares one CPU with the recorder, so its work takes more turns.
if [ "$(uname -m)" = aarch64 ]; then
	export KINDS=arm TURNS=2 SYSCALL=invoke_syscall IOCTL=__arm64_sys_ioctl CYCLES=cycles ROTATE='^ror ' BRANCH='^(b|cb)'
else
	export KINDS='pv pvh' TURNS=1 SYSCALL=do_syscall_64 IOCTL=__x64_sys_ioctl CYCLES=CPU_CLK_UNHALTED ROTATE='^rol ' BRANCH='^j'
fi

# One of each kind, which is its name.
needs_guests() {
	if [ "$KINDS" = arm ]; then
		[ -e /etc/xen/arm.cfg ] || must guest-start arm arm
	else
		needs_pv
		needs_pvh
	fi
}

# in_background GUEST LINE
in_background() {
	must guest-run "$1" "($2) >/dev/null 2>&1 </dev/null &"
}

# while_paused GUEST COMMAND...: keep it short, since a guest takes a pause of 20 s for a soft lockup.
while_paused() {
	paused_guest=$1
	shift
	must xl pause "$paused_guest"
	must "$@"
	must xl unpause "$paused_guest"
}

end_work() {
	must guest-run "$1" killall workload
}

# session_json NAME [OPTION]...: report opcontrol's session into NAME.json.
session_json() {
	session_name=$1
	shift
	to_json "$SESSION" -o "$session_name.json" "$@"
}

# guest_json GUEST INPUT NAME: a guest's own report.
guest_json() {
	into "$3.json" guest-run "$1" xenoprof report -i "$2" --by domain,mode,process,image,symbol --format json
}

# stacks_json NAME: the folded stacks of NAME.data as the rows of a report, in NAME.stacks.json.
stacks_json() {
	must xenoprof report -i "$1.data" --format folded -o "$1.folded"
	# Only the frames that were unwound: what is inlined depends on the compiler, and on whether Xen has DWARF.
	sed -E 's/;[^;]+ \(inlined\)//g' "$1.folded" |
		jq -R -n '{rows: [inputs | (. / " ") | {stack: (.[:-1] | join(" ")), samples: (.[-1] | tonumber)}]}' >"$1.stacks.json"
}

modes_agree() {
	xenoprof script -i "$1" | awk -v id="$2" '
		$3 == id && $5 != (length($6) <= 12 ? "user" : $6 ~ /^ffff82/ ? "xen" : "kernel") { print; wrong = 1 }
		$3 == id { seen = 1 }
		END { exit wrong || !seen }'
}

# spins_in_user_mode TITLE INPUT ID
spins_in_user_mode() {
	check "$1: each sample's mode agrees with its address" modes_agree "$2" "$3"
	to_json "$2" --domain "$3" -o spinning.json
	holds "$1: a guest that spins in user mode is filed there" spinning.json \
		'total(.mode == "user") > 300 and (share(.mode == "user"; true) | near(100; 10))'
}

# both_spin_on_one_cpu: the guests pv and pvh, with dom0 out of their way.
both_spin_on_one_cpu() {
	must xl vcpu-pin 0 all 0
	for guest in pv pvh; do
		must xl vcpu-pin $guest all 1
		in_background $guest 'workload split 600'
	done
}

# as_typed TITLE GUEST [OPTION]...: profile an active guest, with OProfile's commands in their usual order.
as_typed() {
	title=$1 guest=$2 id=$(xl domid "$2")
	shift 2
	fresh_session
	fresh_guest "$guest"
	must opcontrol --start-daemon --xen="$XEN_SYMS" --vmlinux="$VMLINUX" --active-domains="0,$id" --rate=2000 "$@"
	must guest-run "$guest" opcontrol --start-daemon --xen="$XEN_SYMS" --vmlinux="$VMLINUX"
	must opcontrol --start
	must guest-run "$guest" opcontrol --start
	for _ in $(seq "$TURNS"); do
		must guest-run "$guest" 'workload split 1.2; workload hypercalls 0.2; workload ioctls 0.4'
	done
	must guest-run "$guest" opcontrol --stop
	must opcontrol --stop
	into own.txt guest-run "$guest" opreport -l
	check "$title: its opreport has its program, kernel and Xen's work for it" \
		sh -c "grep -E 'workload +sixty' own.txt && grep -E 'vmlinux +$SYSCALL' own.txt && grep -E 'xen-syms +(vsnprintf|do_xen_version)' own.txt"
	guest_json "$guest" "$SESSION" "own-$guest"
	holds "$title: 60/30/10, and no other domain" "own-$guest.json" "total(in_split) > 2000 and splits and adds_up and total(.domain != $id) == 0"
	shows "$title: dom0's opreport has the guest" "domain$id-apps" opreport -l
}

daemon_pid() {
	cat "$SESSION/lock"
}

# status_of DOMAIN COLUMN: from opcontrol --status, whose columns are
# 1 id, 2 name, 3 role, 4 state, 5 samples, 6 lost, 7 own samples, 8 own lost.
status_of() {
	opcontrol --status | awk -v domain="$1" -v column="$2" '$1 == domain || $2 == domain { found = $column } END { print found }'
}

has_state() {
	[ "$(status_of "$1" 4)" = "$2" ]
}

only_dom0() {
	[ "$(xl list | tee /dev/stderr | wc -l)" = 2 ]
}

free_pages() {
	raw-caller free-pages
}

same_free_pages() {
	echo "before: $1, now: $(free_pages)"
	[ "$(free_pages)" -ge "$1" ]
}

# For the command of a recorder: wait until its helpers, which are its other children, have rested for a while.
# shellcheck disable=SC2034
UNTIL_READERS_REST='
helpers_time() {
	for pid in $(pidof xenoprof); do [ "$pid" = "$PPID" ] || cut -d" " -f14,15 "/proc/$pid/stat"; done | awk "{ sum += \$1 + \$2 } END { print sum }"
}
until before=$(helpers_time) && sleep 1 && [ $(($(helpers_time) - before)) -lt 20 ]; do :; done
'

PATCHES=/usr/local/bin

xen_has_our_patch() {
	xen-livepatch list | grep xenoprof
}

our_patch_is_gone() {
	! xen_has_our_patch
}

# apply_patch NAME [OPTION], remove_patch NAME: one of tests/patches.
apply_patch() {
	must xen-livepatch upload "$1" "$PATCHES/$1.livepatch"
	must xen-livepatch apply "$@"
}

remove_patch() {
	must xen-livepatch revert "$1"
	must xen-livepatch unload "$1"
}

# xen_said WORD: the rest of the last such line from one of those.
xen_said() {
	xl dmesg | sed -n "s/.*livepatch: test: $1 //p" | tail -n 1
}

# Of Xen's text and the pointers that our patch swaps.
xen_digest() {
	apply_patch digest
	remove_patch digest
	xen_said digest
}

# A command that enters Xen by hypercalls, system calls, faults, switches and exits, in dom0 and both guests.
# The last part runs the extension's own code, and makes Xen recover from faults.
MANY_WAYS='workload hypercalls 0.2; workload ioctls 0.1; seq 20 | xargs -n 1 /bin/true; seq 9000 | cat >/dev/null'
MANY_WAYS="$MANY_WAYS; guest-run pv '$MANY_WAYS'; guest-run pvh '$MANY_WAYS'; guest-run pv raw-caller refusals passive 1500"

fresh_session() {
	opcontrol --shutdown >/dev/null
	rm -rf "$SESSION" ~/.oprofile
}

fresh_guest() {
	must guest-run "$1" "opcontrol --shutdown && rm -rf $SESSION ~/.oprofile"
}
