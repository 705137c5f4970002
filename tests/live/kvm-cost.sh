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
jq -c . losses.json
holds 'a guest that computes loses under 2% of its speed' losses.json '[.plain, .introspect | .computing] | max | near(0; 2)'

finish
