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
	guest-run "$1" 'killall workload' >/dev/null
}

# session_json NAME [OPTION]...: report opcontrol's session into NAME.json.
session_json() {
	session_name=$1
	shift
	to_json "$SESSION" -o "$session_name.json" "$@"
}

# guest_json GUEST INPUT NAME: a guest's own report.
guest_json() {
	guest-run "$1" xenoprof report -i "$2" --by domain,mode,process,image,symbol --format json >"$3.json"
}

# stacks_json NAME: the folded stacks of NAME.data as the rows of a report, in NAME.stacks.json.
stacks_json() {
	must xenoprof report -i "$1.data" --format folded -o "$1.folded"
	jq -R -n '{rows: [inputs | (. / " ") | {stack: (.[:-1] | join(" ")), samples: (.[-1] | tonumber)}]}' "$1.folded" >"$1.stacks.json"
}

modes_agree() {
	xenoprof script -i "$1" | awk -v id="$2" '
		$3 == id && $5 != (length($6) <= 12 ? "user" : $6 ~ /^ffff82/ ? "xen" : "kernel") { print; wrong = 1 }
		END { exit wrong }'
}

# spins_in_user_mode TITLE INPUT ID
# Under emulation a guest's own tick can truly take most of its time, so this asks about each sample and not about shares.
spins_in_user_mode() {
	check "$1: each sample's mode agrees with its address" modes_agree "$2" "$3"
	to_json "$2" --domain "$3" -o spinning.json
	holds "$1: its spinning is not filed where Xen takes the interrupt" spinning.json \
		'total(.mode == "user") as $user | $user > 300 and $user > 2 * ([.rows[] | select(.mode == "xen") | .samples] | max // 0)'
}

# both_spin_on_one_cpu RECORD_OPTION...: the guests pv and pvh, with dom0 out of their way.
# pvh is judged while it is alone. With a small share of an emulated CPU, its overdue ticks can take most of it.
both_spin_on_one_cpu() {
	must xl vcpu-pin 0 all 0
	must xl vcpu-pin pv all 1
	must xl vcpu-pin pvh all 1
	in_background pvh 'workload split 600'
	must xenoprof record -o alone.data "$@"
	spins_in_user_mode PVH alone.data "$(xl domid pvh)"
	in_background pv 'workload split 600'
}

# agrees_with_kallsyms GUEST ID: in looked.data, each kernel sample has the name that the guest's own list gives.
agrees_with_kallsyms() {
	guest-run "$1" "grep -i ' [tw] ' /proc/kallsyms | gzip -1" >"/tmp/$1.gz"
	xenoprof script -i looked.data | awk -v id="$2" '$3 == id && $5 == "kernel"' | xenoprof import - -o /tmp/bare.data
	xenoprof report -i /tmp/bare.data --by symbol --image "$2=/tmp/$1.gz" --format csv | cut -d, -f1,2 | sort >/tmp/theirs
	xenoprof report -i looked.data --by symbol,mode --domain "$2" --format csv | grep -v ',user,\|,xen,' | cut -d, -f1,3 | sort | diff /tmp/theirs -
}

# each_has CONDITION SAMPLES GUESTS: so far, in looked.data. How long that takes depends on the emulator.
each_has() {
	sleep 4
	xenoprof report -i looked.data --by domain,mode,process --format json |
		is_true "[.rows[] | select(.domain > 0 and $1)] | group_by(.domain) | map(select((map(.samples) | add) >= $2)) | length == $3"
}

# introspects GUEST...: with no file and no agent.
introspects() {
	for guest; do
		must guest-run "$guest" 'cp /usr/local/bin/workload /tmp/caller'
		in_background "$guest" 'workload split 600 & /tmp/caller hypercalls 600'
	done
	xenoprof record -o looked.data --introspect --guest-stacks 2>looked.log &
	recorder=$!
	must eventually 300 each_has '.mode == "kernel"' 600 $#
	must eventually 300 each_has '.mode == "user" and .process == "caller"' 20 $#
	for guest; do
		must guest-run "$guest" killall caller
	done
	must eventually 300 each_has '.mode == "user"' 4000 $#
	kill $recorder
	must wait $recorder
	for guest; do
		end_work "$guest"
	done
	stacks_json looked
	for guest; do
		id=$(xl domid "$guest")
		to_json looked.data --guest-root "$guest=/" --domain "$guest"
		holds "$guest: 99% of kernel and Xen samples have names, a module's too" looked.json \
			'adds_up and (share(.symbol != null; .mode != "user") | near(100; 1)) and total(.image == "xen_privcmd" and .symbol == "privcmd_ioctl") > 0'
		holds "$guest: 95% of user samples have the right process" looked.json \
			'(share(.process == (if in_split then "workload" else .process // "" end); .mode == "user") | near(100; 5)) and total(.process == "caller" and .symbol == "ioctl") > 0'
		holds "$guest: --guest-root shows 60/30/10" looked.json splits
		holds "$guest: its stacks are unwound, through a module too" looked.stacks.json "total(.stack | test(\"^domain $id .*;__x64_sys_ioctl;privcmd_ioctl\")) > 0"
		check "$guest: each name is the one in its /proc/kallsyms" agrees_with_kallsyms "$guest" "$id"
	done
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

fresh_session() {
	opcontrol --shutdown >/dev/null
	rm -rf "$SESSION" ~/.oprofile
}
