# shellcheck shell=sh
# Names from the memory of guests, with no file and no agent: PV, and PVH with KASLR.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

# agrees_with_kallsyms GUEST ID: each kernel sample has the name that the guest's own list gives.
agrees_with_kallsyms() {
	guest-run "$1" "grep -F -i -e ' t ' -e ' w ' /proc/kallsyms | gzip -1" >"/tmp/$1.gz" || return
	awk -v id="$2" '$3 == id && $5 == "kernel" { print $1, $2, $3, $4, $5, $6 }' samples.txt | xenoprof import - -o /tmp/bare.data || return
	xenoprof report -i /tmp/bare.data --by symbol --image "$2=/tmp/$1.gz" --format csv | cut -d, -f1,2 | sort >/tmp/theirs
	grep '^privcmd_ioctl,' /tmp/theirs || return
	xenoprof report -i looked.data --by symbol,mode --domain "$2" --format csv | grep -v ',user,\|,xen,' | cut -d, -f1,3 | sort | diff /tmp/theirs -
}

needs_pv
needs_pvh
# dom0's root stands for the guests'.
must cp /usr/local/bin/workload /tmp/caller
# A process is named only between two looks. So each is there before the first, and does its work after it.
for guest in pv pvh; do
	must guest-run $guest 'cp /usr/local/bin/workload /tmp/caller'
	in_background $guest 'workload split 600 & /tmp/caller ioctls 600 & sleep 0.1; killall -STOP workload caller'
done
# Polling reaches about a quarter of this rate under emulation, so it needs more work for as many samples.
turns='pv pvh'
xenoprof record -o probe.data --source xen -- true 2>/dev/null || turns="$turns $turns $turns $turns $turns"
cat >work.sh <<'WORK'
sleep 10
for guest in $1; do
	guest-run $guest 'workload kernel 0.2; workload hypercalls 0.1; killall -CONT caller; sleep 0.7; killall -STOP caller; killall -CONT workload; sleep 2.2; killall -STOP workload'
done
sleep 10
WORK
must xenoprof record -o looked.data -F 2000 --introspect --guest-stacks -- sh -e work.sh "$turns"
must xenoprof report -i looked.data --format folded -o looked.folded
into samples.txt xenoprof script -i looked.data
for guest in pv pvh; do
	must guest-run $guest killall -KILL workload caller
	id=$(xl domid $guest)
	to_json looked.data --guest-root $guest=/ --domain $guest
	holds "$guest: 99% of kernel and Xen samples have names, a module's too" looked.json \
		'adds_up and total(.mode == "kernel") >= 600 and (share(.symbol != null; .mode != "user") | near(100; 1)) and total(.image == "xen_privcmd" and .symbol == "privcmd_ioctl") > 0'
	# The two processes run one program, so the function tells which of them a sample belongs to.
	holds "$guest: 95% of user samples have the right process" looked.json \
		'def calling: (.symbol == "ioctl" or .symbol == "ioctls") and .process == "caller";
		(share((in_split and .process == "workload") or calling; .mode == "user") | near(100; 5)) and total(calling) > 0'
	holds "$guest: --guest-root shows 60/30/10" looked.json 'total(.mode == "user") >= 4000 and splits'
	check "$guest: its stacks are unwound, through a module too" grep -m1 "^domain $id .*;__x64_sys_ioctl;privcmd_ioctl" looked.folded
	check "$guest: each name is the one in its /proc/kallsyms" agrees_with_kallsyms $guest "$id"
done

finish
