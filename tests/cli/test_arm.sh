# shellcheck shell=bash
# Arm's recordings and files, on this machine. The recording is from the rig's dom0, with a part of its kernel's symbols.
# What is expected of it is what the commands for Arm printed there.
. "$(dirname "$0")/setup.sh"

mkdir nothing
cp "$DATA"/arm64.* .

to_json arm64.data
holds 'a recording says which machine made it' arm64.json '.machine == "arm64" and adds_up'
shows 'and so does its table' '^Source: +xen on arm64' xenoprof report -i arm64.data
to_json "$DATA/format-1.data"
holds "release 0.1's is of x86" format-1.json '.machine == "x86-64"'
prints 'its names and stacks are the same here' arm64.folded xenoprof report -i arm64.data --symfs nothing --format folded
check 'and they reach from main into Xen' grep -q ';main;hypercalls;ioctl;.*;privcmd_call;.*;do_xen_version' arm64.folded
prints 'so is its annotated code' arm64.annotated \
	env LD_LIBRARY_PATH="$BUILD/debian/opcodes/usr/lib/x86_64-linux-gnu" xenoprof annotate chacha_permute -i arm64.data --symfs nothing
shows "Xen's samples have their hypercall" ' xen_version$' xenoprof report -i arm64.data --by hypercall
must xenoprof archive -i arm64.data --symfs nothing -o archive
prints 'an archive of it reads the same' arm64.folded xenoprof report -i archive --format folded

# A PV guest whose kernel could not be placed, on that kind of machine.
unplaced() {
	scene unplaced.data "host(flags=$1); event(1); facts.append(fact(DOMAIN, (1, PASSIVE, 1))); sample(1, kernel=[1])"
	xenoprof report -i unplaced.data --image 1=entries.map
}
printf 'ffffffff81000%s\n' '000 T entry_SYSCALL_64' '100 T xen_entry_SYSCALL_64' '200 T _etext' >entries.map
shows "a kernel that was not placed has Arm's causes" 'or has pages of more than 4 KiB' unplaced 2048
shows "and on x86 those of x86" 'or hides its entry point' unplaced 0

# The second has stubs with branch protection.
for program in workload signed-workload; do
	file=$BUILD/arm64/tests/$program
	"${ARM64_TOOLS}objdump" -d -j .plt "$file" | sed -n 's/^0*\([0-9a-f]*\) <\(.*@plt\)>:$/\1 \2/p' >stubs.txt
	awk '{ print NR, 0, 1, 0, "kernel", $1 }' stubs.txt | must xenoprof import - -o stubs.data
	into named.csv xenoprof report -i stubs.data --image "1=$file" --by symbol --format csv
	check "$program: each PLT stub has objdump's name" diff <(cut -d' ' -f2 stubs.txt | sort) <(sed '1d; s/,.*//' named.csv | sort)
done

finish
