# shellcheck shell=sh
# A host of KVM with no guest. It must be the first test of its boot.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

shows 'doctor finds no guest' '^KVM guests: +none' xenoprof doctor
also 'and says that exits can be traced' '^Their exits: +with xenoprof record --exits'
must xenoprof record -o none.data --exits --introspect --duration 0.5
for command in exits waits; do
	shows "with no guest, $command says so" "There are no $command: no guest ran" xenoprof "$command" -i none.data
	into "$command.txt" xenoprof "$command" -i none.data
	lacks 'and has no table' '^Domain' "$command.txt"
done
refuses 'a domain that is not there' "no domain 'web'.*0 linux" xenoprof record --domains web --duration 0.1
refuses 'an active domain' 'Xen' xenoprof record --source linux --active-domains 1 --duration 0.1

must umount /sys/kernel/tracing
refuses 'without tracefs, it says how to mount that' 'mount -t tracefs' xenoprof record --exits --duration 0.1
must mount -t tracefs tracefs /sys/kernel/tracing

finish
