# shellcheck shell=sh
# More helpers, for the live tests that run on a host of KVM.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# needs_guest NAME [SETTING]...: start it, unless an earlier test of this boot has.
needs_guest() {
	needed=$1
	shift
	[ -e "/run/guests/$needed.pid" ] || must guest-start "$needed" kvm "$@"
}

qemu_of() {
	cat "/run/guests/$1.pid"
}

# For a report's JSON. Domains have no ids that a test could know beforehand.
JQ_WORDS="$JQ_WORDS"'
def id_of($name): [.domains[] | select(.name == $name) | .domain] | if length == 1 then .[0] else error("domains called \($name): \(.)") end;
def only($name): id_of($name) as $id | .rows |= map(select(.domain == $id));
def count(test): [.rows[] | select(test) | .count] | add // 0;
'

# agrees_with_kallsyms GUEST INPUT [TEXT]: of over 300 samples in its kernel, 99% have a name that the guest has for
# that place. A report that names them from a file gives the addresses there, where the kernel begins at TEXT.
agrees_with_kallsyms() {
	guest-run "$1" "grep -i '^ffffffff.* [tw] ' /proc/kallsyms" >/tmp/kallsyms
	text=$(awk '$3 == "_text" { print $1; exit }' /tmp/kallsyms)
	xenoprof report -i "$2" --domain "$1" --mode kernel --by address,symbol --format json |
		jq -r '.rows[] | "\(.address[2:]) \(.symbol) \(.samples)"' >/tmp/sampled
	awk -v slide=$((0x$text - 0x${3:-$text})) '
		{ address = ("0x" substr($1, 9)) + 0 }
		FILENAME ~ /kallsyms/ { printf "%.0f a %s\n", address, $3; next }
		{ printf "%.0f b %s %s\n", address + slide, $2, $3 }' /tmp/kallsyms /tmp/sampled | sort | awk '
		$2 == "a" { names = ($1 == place ? names : " ") $3 " "; place = $1 }
		$2 == "b" { all += $4; if (index(names, " " $3 " ")) right += $4; else print }
		END { print right + 0, "of", all + 0; exit !(all > 300 && right >= 0.99 * all) }'
}

# same_exits_as_perf GUEST COMMAND: the guest runs only while both trace it, so neither has any exit that the other lacks.
same_exits_as_perf() {
	must guest-monitor "$1" stop
	must perf kvm stat record -p "$(qemu_of "$1")" -m 1024 -o /tmp/perf.data -- \
		xenoprof record -o exits.data --exits -F 10 --image "$1=$GUEST_VMLINUX" -- \
		sh -ec "guest-monitor $1 cont; guest-run $1 '$2'; guest-monitor $1 stop"
	must guest-monitor "$1" cont
	into perf.txt with_errors perf kvm -i /tmp/perf.data stat report
	awk '$2 ~ /^[0-9]+$/ && $3 ~ /%$/ { printf "%s\"%s\": %d", n++ ? "," : "{", $1, $2 } END { print "}" }' perf.txt >perf.json
	must xenoprof exits -i exits.data --domain "$1" --format json -o exits.json
	holds "each reason has the count of perf kvm stat report" exits.json \
		"([.rows[].count] | sort | debug) == ($(cat perf.json) | [.[]] | sort | debug) and count(true) > 500 and .lost_records == 0"
}

# tiny_vm_exits PORT_REASON MSR_REASON HLT_REASON: the last HLT has no entry after it.
tiny_vm_exits() {
	must xenoprof record -o tiny.data --exits -- tiny-vm 300
	must xenoprof exits -i tiny.data --domain tiny-vm --format json -o reasons.json
	holds 'a machine that starts and ends mid-run has its exits by reason' reasons.json \
		"count(.reason == \"$1\") == 300 and count(.reason == \"$2\") == 300 and count(.reason == \"$3\") == 299 and .hypervisor == \"kvm\""
	for detail in port=0x10,write mmio=0x8000,read msr=0x1b,read; do
		key=${detail%=*} value=${detail#*=}
		must xenoprof exits -i tiny.data --domain tiny-vm --by "$key" --format json -o "$key.json"
		holds "and by $key" "$key.json" "all(.rows[]; \"\\(.$key),\\(.access)\" == \"$value\") and count(true) == 300"
	done
}
