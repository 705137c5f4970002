# shellcheck shell=bash
# ia64 from the PMU model to opreport, with symbols from real ia64 ELF files.
. "$(dirname "$0")/setup.sh"

images=$BUILD/tests/ia64
accessors() {
	grep -o 'xenoprof_[a-z_]*(' "$TOP/xen/arch/ia64/oprofile/registers.h" | tr -d '(' | sort
}
check 'the assembly defines each accessor' diff <(accessors) <("$BUILD/debian/ia64/tools/usr/bin/ia64-linux-gnu-nm" -g -j "$images/registers.o" | sort)
shows 'the images are for ia64' 'Machine: +Intel IA-64' readelf -h "$images/vmlinux"

# splits NAME RECORDING IMAGE...: opreport -l gives 60/30/10 within each image, to 1 point.
splits() {
	local name=$1 recording=$2
	shift 2
	opreport -l "session:./$recording" >listing.txt 2>/dev/null
	check "$name" awk -v images="$*" '
		{ count[$3, $4] = $1; total[$3] += $1 }
		function off(image, symbol, wanted, share) {
			share = 100 * count[image, symbol] / total[image]
			print image, symbol, share
			return share < wanted - 1 || share > wanted + 1
		}
		END {
			for (i = split(images, list); i; i--)
				if (total[list[i]] < 5000 || off(list[i], "sixty", 60) + off(list[i], "thirty", 30) + off(list[i], "ten", 10))
					exit 1
		}' listing.txt
}

# scenario MODEL KIND [EVENT]...
scenario() {
	mkdir -p "$1-$2"
	"$images/scenario" "$1" "$2" "$images" "$1-$2" "${@:3}"
}

for model in itanium itanium2 montecito; do
	must scenario $model passive
	splits "$model, dom1 passive: 60/30/10 in each layer" $model-passive/dom0.data program vmlinux xen-syms domain1-kernel domain1-xen
	must scenario $model active
	splits "$model, both active: in dom0" $model-active/dom0.data program vmlinux xen-syms domain1-kernel domain1-xen
	splits "$model, both active: in dom1" $model-active/dom1.data program vmlinux xen-syms
	to_json $model-active/dom1.data
	holds "$model: dom1 sees only itself" dom1.json 'adds_up and total(.domain != 1) == 0'
done

shows 'the default event is CPU_CYCLES:1000000' '^Counted CPU_CYCLES events .* count 1000000$' opreport -d session:./itanium-passive/dom0.data vmlinux
also 'opreport -d shows the bundle and slot' '^  a000000100000010 [0-9]+ +7[45]\.[0-9]+  slot 2$'

must scenario itanium2 passive CPU_CYCLES:1000000 IA64_INST_RETIRED:1000000:0:0:1
to_json itanium2-passive/dom0.data
holds 'two events count together, each with its filter' dom0.json \
	'[.events[].name] == ["CPU_CYCLES", "IA64_INST_RETIRED:u"] and (.events[0].busy / .events[1].busy | near(6; 0.1)) and adds_up'
refuses 'five events on four counters' '5 events do not fit the 4 free counters' scenario itanium passive r12:9000 r12:9000 r12:9000 r12:9000 r12:9000

shows 'a second daemon says who holds the context, within a second' '^daemon after [0-9]{1,3} ms: process [0-9]+ \(oprofiled\) holds' scenario itanium2 rival
also 'one context serves all CPUs' '^contexts created for 2 CPUs: 1$'
also 'a daemon starts with no --xen, once that owner has gone' '^daemon after [0-9]+ ms: ready$'
splits "and the first owner's profile is unharmed" itanium2-rival/dom0.data program vmlinux xen-syms

finish
