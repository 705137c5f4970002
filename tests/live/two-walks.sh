# shellcheck shell=sh
# A Xen with frame pointers: the derived rules give the callers that they give.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
for event in timer cycles; do
	must xenoprof record -o "$event.data" --live-patch="$PATCHES/two-walks.livepatch" -g -e $event -F 2000 -- sh -ec "$MANY_WAYS"
	xen_said walks >"$event.json"
	holds "by $event, the two walks agree wherever frame pointers can see" "$event.json" \
		'debug | .different == 0 and .same > 1500 and .cut < (.same + .blind) / 50'
done

finish
