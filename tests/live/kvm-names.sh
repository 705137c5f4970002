# shellcheck shell=sh
# KVM's guests as domains, with the names and stacks from their memory.
# shellcheck source=tests/live/kvm-host.sh
. /usr/local/bin/kvm-host.sh

needs_guest web
needs_guest db vcpus=2
shows "a guest's memory lies on both sides of the hole" '^100000000-.*System RAM' guest-run web cat /proc/iomem
shows 'doctor names the guests' '^KVM guests: +2: web, db$' xenoprof doctor
also 'and has tried their memory' '^Their names: +with xenoprof record --introspect, or --image DOMAIN=FILE$'

if grep -q -w la57 /proc/cpuinfo; then
	check 'guests have five levels of page tables, as their host has' guest-run db grep -w la57 /proc/cpuinfo
fi

# A guest counts the time that was stolen from it as its own, so the work begins once the readers have had their first look.
must xenoprof record -o both.data --introspect --guest-stacks -F 500 -- sh -ec "$UNTIL_READERS_REST
	guest-run web workload split 5 &
	guest-run db 'taskset 2 workload callers 12; workload kernel 1; for i in \$(seq 100); do workload where; done' >/dev/null
	guest-run db dd if=/dev/zero bs=1M count=96 >/dev/null
	wait"
to_json both.data
holds 'each guest is a domain with its name' both.json \
	'adds_up and [.domains[].name] == ["linux", "web", "db"]'
holds 'the 60/30/10 program in a guest' both.json 'only("web") | total(in_split and .process == "workload") > 1000 and splits'
holds 'two guests are told apart' both.json \
	'(only("web") | total(.symbol == "callee") == 0) and (only("db") | total(in_split) == 0 and total(.symbol == "callee") > 1000)'
holds "a guest's samples have their processes" both.json 'only("db") | share(.process != null; true) | debug > 99'
holds 'short-lived ones too, with their libraries' both.json 'only("db") | total(.process == "workload" and (.image // "" | test("^ld-"))) > 5'
holds 'and its modules have names' both.json 'only("db") | total((.image // "" | test("virtio|vsock")) and .symbol != null) > 5'
check "each sample's mode agrees with its address" modes_agree both.data 2
check "kernel samples have the names of the guest's own /proc/kallsyms" agrees_with_kallsyms db both.data
tail -n 1 "$LAST"
must xenoprof report -i both.data --domain db --by vcpu,symbol --format json -o vcpus.json
holds 'each sample has its vCPU' vcpus.json 'total(.symbol == "callee" and .vcpu == 1) > 1000 and total(.symbol == "callee" and .vcpu != 1) == 0'

stacks_json both
holds 'stacks lead from a program into its kernel' both.stacks.json \
	'share(.stack | test(";main;kernel;syscall;entry_SYSCALL_64[^;]*;do_syscall_64;.*get_random_bytes_user"); .stack | test("chacha")) | debug > 95'
holds 'callers have their shares' both.stacks.json 'share(.stack | test("main;callers;often;callee$"); .stack | test("callee$")) | near(75; 3)'
holds 'they were read while the vCPU stood still' both.json 'notes("approximate") | not'
shows "a guest's hot function can be annotated" 'rol' xenoprof annotate -i both.data --domain db chacha_permute

# The guest's kernel has moved itself, and its file has the addresses that it was linked for.
must xenoprof record -o image.data --image db=/boot/guest/vmlinuz --guest-stacks --domains db -- guest-run db workload kernel 0.5
check '--image names a kernel in spite of KASLR' agrees_with_kallsyms db image.data ffffffff81000000
stacks_json image
holds 'and unwinds it' image.stacks.json 'share(.stack | test("do_syscall_64;.*chacha"); .stack | test("chacha")) | debug > 95'
to_json image.data
holds 'the host is only counted if it is not asked for' image.json 'only("linux") | total(true) > 0 and total(.symbol != null) == 0'

must xenoprof record -o plain.data -a -- guest-run db workload kernel 0.5
to_json plain.data --image "db=$GUEST_VMLINUX"
holds 'a report can be given the image too' plain.json 'only("db") | share(.symbol // "" | test("chacha"); true) > 50'
mkdir -p /tmp/symfs/guests
cp "$GUEST_VMLINUX" /tmp/symfs/guests/kernel
to_json plain.data --symfs /tmp/symfs --image db=/guests/kernel
holds "--symfs holds for a guest's kernel" plain.json 'only("db") | share(.symbol // "" | test("chacha"); true) > 50'
refuses 'and keeps to its folder' 'No such file' xenoprof report -i plain.data --symfs /tmp/symfs --image "db=$GUEST_VMLINUX"

# The guest runs a copy that has no symbols.
must guest-run db 'cp /usr/local/bin/bare-workload /tmp/workload'
mkdir -p /tmp/symfs/tmp/root/tmp /tmp/root/tmp
cp /usr/local/bin/workload /tmp/root/tmp/
must xenoprof record -o rooted.data --introspect --domains db -- guest-run db /tmp/workload split 0.3
in_program() {
	must xenoprof report -i rooted.data --format json -o rooted.json --domain db "$@"
	jq '[.rows[] | select(.symbol == "sixty") | .samples] | add // 0' rooted.json
}
check 'a stripped program has no names by itself' test "$(in_program)" = 0
check '--guest-root gives them' test "$(in_program --guest-root db=/tmp/root)" -gt 100
check 'but not from outside --symfs' test "$(in_program --guest-root db=/tmp/root --symfs /tmp/symfs)" = 0
cp /usr/local/bin/workload /tmp/symfs/tmp/root/tmp/
check 'only from inside' test "$(in_program --guest-root db=/tmp/root --symfs /tmp/symfs)" -gt 100

finish
