# shellcheck shell=sh
# Guests with another Linux than dom0's: its symbols, its ORC tables and our driver.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pvh
into release.txt guest-run pvh uname -r
check "the guest runs another Linux: $(cat release.txt)" [ "$(cut -d. -f1,2 release.txt)" != "$(uname -r | cut -d. -f1,2)" ]
must opcontrol --start --callgraph=64 --active-domains=pvh --passive-images=pvh=/boot/guest/vmlinuz
must guest-run pvh xenoprof record -g -o /tmp/own.data -- workload kernel 1
must opcontrol --shutdown
cp "$SESSION"/samples/current/*.data host.data
stacks_json host
holds "dom0 names and unwinds its kernel from its vmlinuz" host.stacks.json \
	'share(.stack | test(";entry_SYSCALL_64[a-z_]*;do_syscall_64;.*__x64_sys_getrandom;.*chacha_permute$"); .stack | test("^domain 1.*chacha_permute$")) > 90'
shows 'and the guest, with our driver, from its own memory' ';main;kernel;syscall;entry_SYSCALL_64.*;chacha_permute ' \
	guest-run pvh 'xenoprof report -i /tmp/own.data --format folded'

finish
