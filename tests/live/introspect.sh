# shellcheck shell=sh
# Names from the memory of guests, with no file and no agent. All but a PV guest have KASLR.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# agrees_with_kallsyms GUEST ID: each kernel sample has the name that the guest's own list gives.
agrees_with_kallsyms() {
	guest-run "$1" "grep -F -i -e ' t ' -e ' w ' /proc/kallsyms | gzip -1" >"/tmp/$1.gz" || return
	awk -v id="$2" '$3 == id && $5 == "kernel" { print $1, $2, $3, $4, $5, $6 }' samples.txt | xenoprof import - -o /tmp/bare.data || return
	# On Arm a module's stubs for far calls lie behind its last function. They have no name, though the list gives that.
	xenoprof report -i /tmp/bare.data --by symbol --image "$2=/tmp/$1.gz" --format csv | cut -d, -f1,2 | sed 's/^cleanup_module,/,/' | sort >/tmp/theirs
	grep '^privcmd_ioctl,' /tmp/theirs || return
	xenoprof report -i looked.data --by symbol,mode --domain "$2" --format csv | grep -v ',user,\|,xen,' | cut -d, -f1,3 | sort | diff /tmp/theirs -
}

needs_guests
# Polling knows the libraries of a process only if that lives until the next round, so its stacks may end at main.
above_main=';workload;_start;__libc_start_main;[^;]+'
xenoprof record -o probe.data --source xen -- true 2>/dev/null || above_main=
# Throttling and polling lower the rate by what the emulator's load makes of them, so the work is counted in samples.
# It begins after the first looks, which take seconds here. processes.sh has the time before.
cat >work.sh <<'WORK'
recorded() {
	xenoprof report -i looked.data --domain "$guest" --by mode --format csv 2>/dev/null |
		awk -F, -v mode="$1" '$1 == mode { count = $2 } END { print count + 0 }'
}

# reach COUNT MODE LINE: the guest runs LINE until the recording has that many of its samples in MODE.
# The pause only saves turns, by letting the guest's reader catch up.
reach() {
	for turn in $(seq 30); do
		guest-run "$guest" "$3"
		sleep 5
		[ "$(recorded "$2")" -lt "$1" ] || return 0
	done
	return 1
}

sleep 12
for guest in $KINDS; do
	reach 2300 user 'workload split 2.8'
	reach 700 kernel 'workload kernel 0.4; workload hypercalls 0.2; workload ioctls 0.7; workload callers 0.4'
done
WORK
must xenoprof record -o looked.data --introspect --guest-stacks -- sh -e work.sh
stacks_json looked
into samples.txt xenoprof script -i looked.data
for guest in $KINDS; do
	id=$(xl domid "$guest")
	to_json looked.data --domain "$guest"
	holds "$guest: 99% of kernel and Xen samples have names, a module's too" looked.json \
		'adds_up and total(.mode == "kernel") >= 600 and (share(.symbol != null; .mode != "user") | near(100; 1)) and total(.image == "xen_privcmd" and .symbol == "privcmd_ioctl") > 0'
	holds "$guest: with no file, its program shows 60/30/10" looked.json 'total(in_split) >= 2000 and splits'
	holds "$guest: and a stripped library has the names that it exports" looked.json \
		'total(.image == "libc.so.6" and .symbol == "ioctl") > 0'
	holds "$guest: its program, which has no frame pointers, is unwound" looked.stacks.json \
		"def own: .stack | startswith(\"domain $id \"); def in_callee: own and (.stack | endswith(\";callee\"));
		share(.stack | test(\"$above_main;main;callers;(often|seldom);callee\$\"); in_callee) | near(100; 2)"
	check "$guest: its stacks are unwound, through a module too" grep -m1 "^domain $id .*;$IOCTL;privcmd_ioctl" looked.folded
	check "$guest: each name is the one in its /proc/kallsyms" agrees_with_kallsyms "$guest" "$id"
done

finish
