# shellcheck shell=sh
# The process and thread of a passive guest's samples: with no stacks, from the first moment, and however short it lives.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_guests
# Each name runs its own functions, so a sample's function tells whose it is. Each process prints its ids.
cat >work.sh <<'WORK'
sleep "$3"
for turn in $(seq "$2"); do
	guest-run "$1" '/tmp/long threads 0.3' >>"$1.threads"
	guest-run "$1" 'for i in 1 2 3 4 5 6 7 8 9 10; do /tmp/brief periodic 0.02 & echo $!; wait; /tmp/kernel kernel 0.02; done' >>"$1.pids"
done
WORK
# Polling reaches a part of the rate under emulation, so it needs more work for as many samples.
# It names programs only after the first look.
turns=$TURNS first_look=0
xenoprof record -o probe.data --source xen -- true 2>/dev/null || turns=$((3 * TURNS)) first_look=8
for guest in $KINDS; do
	must guest-run "$guest" 'for name in long brief kernel; do cp /usr/local/bin/workload /tmp/$name; done'
	must xenoprof record -o "$guest.data" --introspect --domains "0,$guest" -- sh -e work.sh "$guest" $turns $first_look
	into "$guest.json" xenoprof report -i "$guest.data" --domain "$guest" --by mode,process,pid,thread,symbol --format json
	threads=$(jq -R -c -n '[inputs / " " | map(tonumber)]' "$guest.threads")
	pids=$(jq -c -s . "$guest.pids")

	holds "$guest: samples have a process and a thread, in user mode and in the kernel" "$guest.json" \
		'def known: .process != null and .thread != null;
		adds_up and (share(known; .mode == "user") | near(100; 1)) and (share(known; .mode == "kernel") | near(100; 5))'
	holds "$guest: two threads have their own ids, and their process's name" "$guest.json" \
		"def right: .process == \"long\" and (. as \$row | $threads | any(.[0] == \$row.pid and .[if \$row.symbol == \"callee\" then 1 else 0 end] == \$row.thread));
		total(in_split) > 150 and total(.symbol == \"callee\") > 150 and total((in_split or .symbol == \"callee\") and (right | not)) == 0"
	holds "$guest: processes of 20 ms have their own too, with their functions' names" "$guest.json" \
		"def brief: .symbol == \"early\" or .symbol == \"late\"; def right: .process == \"brief\" and .thread == .pid and (.pid | IN(${pids}[]));
		total(brief) > 100 and total(brief and (right | not)) == 0"
	# Every exec draws a few random bytes too.
	holds "$guest: and so does the kernel's work for them" "$guest.json" \
		'total(.symbol == "chacha_permute") > 50 and (share(.process == "kernel"; .symbol == "chacha_permute") | near(100; 3))'
done

finish
