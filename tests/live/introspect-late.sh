# shellcheck shell=sh
# Guests that run nothing of ours: two with KASLR, and one with KPTI that comes and goes mid-run.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

must guest-start kaslr pvh-kaslr
must guest-start other pvh-kaslr
for guest in kaslr other; do
	into $guest.stext guest-run $guest grep -m1 ' _stext' /proc/kallsyms
done
check 'two guests of one image have different slides' [ "$(grep -h '^ffffffff[0-9a-f]* T _stext$' kaslr.stext other.stext | uniq | wc -l)" = 2 ]
must xenoprof record -o slides.data -- sh -ec 'guest-run kaslr workload kernel 0.5; guest-run other workload kernel 0.5'
to_json slides.data --image kaslr=/boot/guest/vmlinuz --image other=/boot/guest/vmlinuz
holds 'and both resolve, from the compressed kernel' slides.json '[.rows[] | select(.symbol == "chacha_permute" and .samples > 20)] | length == 2'
must xenoprof record -o all.data --image all=/boot/guest/vmlinuz -- sh -ec 'guest-run kaslr workload kernel 0.5; guest-run other workload kernel 0.5'
to_json all.data
holds 'as they do when the recorder has it for all' all.json '[.rows[] | select(.symbol == "chacha_permute" and .samples > 20)] | length == 2'
must xl destroy other
must xl destroy kaslr

# A guest comes and goes while the daemon looks.
needs_pv
must opcontrol --start --passive-domains=all --introspect
# Its other child, which reads the symbols of dom0's programs, is niced.
reader=$(cat /proc/[0-9]*/stat 2>/dev/null | awk -v daemon="$(daemon_pid)" '$4 == daemon && $19 == 0 { print $1 }')
shows 'the reader is nobody' '^Uid:.65534.65534.65534' cat "/proc/$reader/status"
also 'under a filter of system calls' '^Seccomp:.2'
check 'with one descriptor' [ "$(ls "/proc/$reader/fd")" = 0 ]
must guest-start kpti pvh "cmdline = '$(cat /boot/guest/pvh.args) mitigations=auto pti=on'"
shows 'a guest has KPTI' 'page tables isolation: enabled' guest-run kpti dmesg
has_names() {
	sleep 2
	opcontrol --dump && xenoprof report -i "$SESSION" --domain kpti --by process --format json | is_true 'total(.process == "workload") > 4000'
}
in_background kpti 'workload split 600'
must eventually 90 has_names
end_work kpti
must guest-run kpti 'for i in 1 2 3 4 5 6 7 8; do cp /usr/local/bin/workload /tmp/short$i; /tmp/short$i callers 0.02; done'
kill -9 "$reader"
must guest-run pv workload kernel 1
must xl destroy kpti
must xl destroy pv
check 'guests that were introspected leave xl list at once' eventually 3 only_dom0
must opcontrol --shutdown
session_json late --domain kpti --guest-root kpti=/
holds 'a guest created mid-run, with KPTI, has its processes named' late.json 'total(.process == "workload" and in_split) > 2000 and splits'
holds 'and no sample has the name of another process' late.json 'total(in_split and .process != "workload") + total(.symbol == "callee" and (.process // "short" | startswith("short") | not)) == 0'
holds 'and those of 20 ms have their own' late.json 'total(.symbol == "callee") > 50 and total(.symbol == "callee" and .process == null) == 0'
holds "a reader's death is told, and costs no sample" late.json 'adds_up and notes("could not be fully introspected")'

finish
