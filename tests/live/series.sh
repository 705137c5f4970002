# shellcheck shell=sh
# A series of a whole host: its start, its spans, and the size of a quiet file.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

centiseconds() {
	tr -d . </proc/uptime | cut -d' ' -f1
}

# time_to_start OPTION...: until the command runs, in centiseconds.
time_to_start() {
	began=$(centiseconds)
	xenoprof record -o start.data "$@" -- sh -c 'cat /proc/uptime >started; guest-run pv workload kernel 0.6' 2>start.txt
	echo $(($(tr -d . <started | cut -d' ' -f1) - began))
}

needs_pv
needs_pvh
plain=$(time_to_start)
looking=$(time_to_start --introspect)
echo "    measured $plain cs without --introspect, and $looking cs with it"
check 'introspection delays sampling by less than a second' [ $((looking - plain)) -lt 100 ]
to_json start.data --domain pv
holds "samples from before a guest was read have its kernel's names" start.json \
	'total(.mode == "kernel") > 50 and (share(.symbol != null; .mode == "kernel") | near(100; 1))'
holds 'and their process' start.json 'share(.process == "workload"; .symbol == "chacha_permute") | near(100; 5)'

if [ "$(jq -r .source start.json)" = xen ]; then
	must xenoprof record -o early.data --introspect --guest-stacks -- guest-run pv workload kernel 0.3
	stacks_json early
	holds 'and its callers' early.stacks.json \
		'share(.stack | contains(";do_syscall_64;"); .stack | test("^domain [1-9].*chacha_permute$")) > 90'
	to_json early.data
	holds 'and none is lost by the wait' early.json adds_up
fi

in_background pvh 'workload hypercalls 600'
must xenoprof record -o traced -F 100 --exits --introspect --rotate 3 --duration 14
must guest-run pvh killall workload
for file in traced.0*; do
	xenoprof report -i "$file" --by domain --format json
	xenoprof exits -i "$file" --format json
done | jq -s '{rows: [], all: .}' >spans.json
holds "each file's samples and trace cover the same span" spans.json \
	'.all | [range(0; length; 2) as $at | (.[$at].duration_ns - .[$at + 1].duration_ns) / 1e9 | fabs] | length >= 4 and (max | near(0; 0.25))'
into whole.json xenoprof exits -i traced --format json
holds 'the exits of a series add up' whole.json \
	"(.rows | map(.count) | add) == $(jq '[.all[] | select(.vendor) | .rows[].count] | add' spans.json) and .host == \"$(hostname)\""

must xenoprof record -o quiet --guest-stacks --introspect --rotate 60 -- sh -c 'until [ -e quiet.000003 ]; do sleep 5; done'
echo "    measured $(wc -c <quiet.000002) bytes with stacks and introspection"
must xenoprof record -o still --rotate 60 --duration 61
echo "    measured $(wc -c <still.000001) bytes"
check "a quiet minute's file is under 100 KB" [ "$(wc -c <still.000001)" -lt 100000 ]
cp quiet.000002 alone.data
to_json alone.data
holds 'and stands alone, with the names of Xen and of each kernel' alone.json \
	'adds_up and total(.mode == "kernel") > 0 and (share(.symbol != null; .mode != "user") | near(100; 1))'

finish
