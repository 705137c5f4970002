# shellcheck shell=sh
# Guests with Linux 6.12, whose ORC tables have the newer format.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pvh
shows 'the guest runs Linux 6.12' '^6\.12\.' guest-run pvh uname -r
must opcontrol --start --callgraph=64 --active-domains=pvh --passive-images=pvh="$GUEST_VMLINUX"
must guest-run pvh xenoprof record -g -o /tmp/own.data -- workload kernel 1
must opcontrol --shutdown
cp "$SESSION"/samples/current/*.data host.data
stacks_json host
holds "dom0 unwinds its kernel from the file's tables" host.stacks.json \
	'share(.stack | test(";entry_SYSCALL_64[a-z_]*;do_syscall_64;.*__x64_sys_getrandom;.*chacha_permute$"); .stack | test("^domain 1.*chacha_permute$")) > 90'
shows 'and the guest, with our driver, from its own' ';main;kernel;getrandom;entry_SYSCALL_64.*;chacha_permute ' \
	guest-run pvh 'xenoprof report -i /tmp/own.data --format folded'

finish
