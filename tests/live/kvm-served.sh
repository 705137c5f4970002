# shellcheck shell=sh
# What a host of KVM does for its guests.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

served_json() {
	must xenoprof report -i "$1.data" --by domain,served,process,thread --format json -o "$1.json"
}

needs_guest web
needs_guest db vcpus=2

in_background web 'workload split 600'
must guest-monitor web stop
must xenoprof record -o paused.data -a -- sh -c 'for i in $(seq 8); do guest-monitor web "info mtree -f"; done'
must guest-monitor web cont
must guest-run web killall workload
served_json paused
holds 'a paused guest has no samples' paused.json 'only("web") | total(true) == 0'
holds "its QEMU's time is served for it" paused.json \
	'id_of("web") as $web | total(.domain == 0 and .served == $web and .process == "qemu-system-x86") | debug > 20'
holds "and no other program's" paused.json 'total(.domain == 0 and .served != 0 and (.process | test("^(qemu|vhost|kvm-pit)") | not)) == 0'
holds 'so it has a cost, and no use' paused.json '.domains[] | select(.name == "web") | .cpus | debug | .use == 0 and .backends > 0.02 and .full == .backends'
shows 'and a line among the domains' '^1 web +0 ' xenoprof report -i paused.data

must xenoprof record -o busy.data -a -- \
	guest-run db 'dd if=/dev/zero bs=1M count=8; seq 400 >/dev/ttyS0'
served_json busy
holds "the host's time in a vCPU's thread is served for its guest" busy.json \
	"id_of(\"db\") as \$db | total(.domain == 0 and .served == \$db and (.thread_name // \"\" | test(\"^CPU ./KVM\"))) | debug > 50"
holds "and so is a vhost worker's" busy.json \
	"id_of(\"db\") as \$db | [total(.thread_name == \"vhost-$(qemu_of db)\" and .served == \$db), total(.thread_name == \"vhost-$(qemu_of db)\")] | debug | .[0] > 5 and .[0] == .[1]"
holds "a guest's full cost is its own and the host's" busy.json \
	'.domains[] | select(.name == "db") | .cpus | debug | .backends > 0.05 and .own < .use and (.own + .backends - .full | fabs) < 0.001'

finish
