# shellcheck shell=sh
# Our live patch beside a vendor's, and on a host that does not come to rest.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

record() {
	xenoprof record --live-patch -o vendor.data "$@"
}

apply_patch vendor
check "ours goes on top of a vendor's" record -g -- sh -c 'yes /sys/hypervisor/version/extra | head -n 400 | xargs cat'
to_json vendor.data
holds "samples in the vendor's have names" vendor.json \
	'total(.image == "vendor.livepatch" and .symbol == "vendor_extra_version") | near(200; 40)'
shows "which is still applied" '^-vendor$' cat /sys/hypervisor/version/extra

needs_pv
must xl vcpu-pin 0 all 0
must xl vcpu-pin pv all 1
guest-run pv 'cat /sys/hypervisor/properties/changeset' >/dev/null &
must eventually 30 sh -c "xl vcpu-list pv | grep -e ' r-- ' && sleep 0.3 && xl vcpu-list pv | grep -e ' r-- '"
refuses 'a CPU that stays busy in Xen' 'did not all come to rest.*Nothing was changed. Try again' xenoprof livepatch load
wait $!
check 'leaves nothing of ours' our_patch_is_gone
remove_patch vendor

apply_patch clash
refuses 'a function that a vendor has patched' 'another live patch \(clash\) has changed a function.*--source poll' record
check 'leaves nothing of ours either' our_patch_is_gone
remove_patch clash

must xenoprof livepatch load
apply_patch vendor --nodeps
shows "status names a vendor's patch" '^Other patches: vendor$' xenoprof livepatch status
refuses 'which holds ours in when it is on top' 'another live patch \(vendor\) was applied on top.*Revert that' xenoprof livepatch unload
remove_patch vendor

must xen-livepatch upload vendor "$PATCHES/vendor.livepatch"
must opcontrol --start --no-vmlinux
check "a vendor's replace fails during a session" sh -c '! xen-livepatch replace vendor'
shows 'which goes on' '^state 2$' raw-caller state
must opcontrol --shutdown
check 'and succeeds after it' xen-livepatch replace vendor
ends_with 1 'status says what is left of ours' 'not applied, but still in' xenoprof livepatch status
check 'the next recording clears that away' record --duration 0.2
check 'and itself' our_patch_is_gone
remove_patch vendor

finish
