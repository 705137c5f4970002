# shellcheck shell=sh
# What a recording costs a guest of KVM. It needs --icount=1, where the recorder's instructions slow the guest too.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

# One guest computes, and one does nothing but exit. Each figure is a speed.
cat >/tmp/speeds <<'SCRIPT'
now() { awk '{ print $1 }' /proc/uptime; }
computing=$(guest-run web workload speed 2)
before=$(now)
tiny-vm 60000
echo "{\"$1\": {\"computing\": $computing, \"exiting\": $(now | awk -v before="$before" '{ print 1 / ($1 - before) }')}}" >>speeds.txt
SCRIPT

# measure NAME OPTION...
measure() {
	name=$1
	shift
	must xenoprof record -o "/tmp/$name.data" -a "$@" -- \
		sh -ec "$UNTIL_READERS_REST guest-run web workload split 0.2; $UNTIL_READERS_REST sh -e /tmp/speeds $name"
}

needs_guest web
must sh -e /tmp/speeds none
measure plain
measure introspect --introspect
measure stacks --introspect --guest-stacks
measure exits --exits
jq -s 'add | .none as $none | map_values(with_entries(.value = (1000 * (1 - .value / $none[.key]) | round) / 10))' speeds.txt >losses.json
jq -M -c . losses.json
holds 'a plain recording costs a guest under 2% of its speed' losses.json '[.plain[]] | max | near(0; 2)'
to_json /tmp/introspect.data
holds 'the figure for --introspect is of samples with processes' introspect.json 'only("web") | total(.process == "workload") > 2000'
shows 'that for --guest-stacks, of whole stacks' '^domain 1 web;workload;_start;.*;sixty [0-9]{4}$' xenoprof report -i /tmp/stacks.data --format folded
into exits.json xenoprof exits -i /tmp/exits.data --domain tiny-vm --format json
holds 'and that for --exits, of every exit' exits.json 'count(.reason == "IOIO") == 60000 and .lost_records == 0'

finish
