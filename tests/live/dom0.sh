# shellcheck shell=sh
# Helpers for the live tests, which run in dom0.
# shellcheck source=tests/checks.sh
. /usr/local/bin/checks.sh
cd "$OUT" || exit

SESSION=/var/lib/oprofile

# in_background GUEST LINE
in_background() {
	must guest-run "$1" "($2) >/dev/null 2>&1 </dev/null &"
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
