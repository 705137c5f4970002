# shellcheck shell=sh
# Xen's own callers, and the guest's behind them.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
must xenoprof record -o ways.data --live-patch --guest-stacks --image pv="$GUEST_VMLINUX" --image pvh="$GUEST_VMLINUX" \
	-F 2000 -- sh -ec "$MANY_WAYS"
cp "$LAST" record.txt

# A stack is whole if Xen's addresses lead to another, with no gap: script prints a gap as 0.
xenoprof script -i ways.data | awk '$5 == "xen" {
	for (i = 6; $i ~ /^ffff8[0-7]/; i++)
		continue
	count[$3 ", \"whole\": " ($i != "" && $i != "0" ? "true" : "false")]++
} END { for (row in count) print "{\"domain\": " row ", \"samples\": " count[row] "}" }' | jq -s '{rows: .}' >whole.json
holds "98% of the samples in Xen unwind to its entry, and join their guest's stack" whole.json \
	'total(true) > 1500 and (share(.whole; true) | debug) >= 98 and ([.rows[] | select(.whole) | .domain] | length) == 3'

stacks_json ways
holds 'a hypercall reads main, kernel, entry, handler' ways.stacks.json \
	'share(.stack | test(";main;hypercalls;ioctl;.*;privcmd_ioctl;[^;]*;lstar_enter;([a-z_]*pv_hypercall;)+do_xen_version");
		.stack | test("^domain 0 .*;do_xen_version")) | debug >= 98'
holds 'a page fault and an exit come by their own entries' ways.stacks.json \
	'total(.stack | test(";handle_exception_saved;do_page_fault")) > 0 and total(.stack | test(" pvh;.*;svm_[a-z_]+;svm_vmexit_handler")) > 50'

to_json ways.data
holds "every sample in Xen has a name" ways.json 'share(.symbol != null; .mode == "xen") | debug > 99.5'
if xenoprof doctor | grep -q '^Source xen: *works$'; then
	check 'a Xen that has the extension gets no live patch' grep 'built in, so no live patch was loaded' record.txt
else
	holds 'those in the live patch too' ways.json 'total(.image == "xenoprof.livepatch" and .symbol != null) | debug > 50'
fi

finish
