# shellcheck shell=bash
# Ten times as many of anything may take about ten times the instructions, and no more memory than that.
. "$(dirname "$0")/setup.sh"

# A sort or a search adds its logarithm.
MOST_GROWTH=13
# Valgrind cannot run the sanitized command, and starts faster without debugging information.
must objcopy --strip-debug "${XENOPROF:-$BUILD/bin/xenoprof}" plain

# cost KIND COUNT ARGUMENT...: prints the instructions and the KiB. An argument of EACH stands for each file by name.
cost() {
	local input=$1.$2/data arguments=("${@:3}" -i "$1.$2/data") file
	[ -d "$1.$2" ] || { mkdir "$1.$2" && "$TOP/tests/cli/crowds.py" "$1" "$2" "$input"; } || return
	if [ "${*: -1}" = EACH ]; then
		arguments=("${@:3:$#-3}")
		for file in "$input".*; do
			arguments+=(-i "$file")
		done
	fi
	/usr/bin/time -o memory -f %M ./plain "${arguments[@]}" >"$1.out" || return
	valgrind -q --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts ./plain "${arguments[@]}" >/dev/null || return
	echo "$(sed -n 's/^summary: //p' counts) $(<memory)"
}

is_linear() {
	local small large
	read -ra small < <(cost "$1" "$2" "${@:3}") || return
	read -ra large < <(cost "$1" $((10 * $2)) "${@:3}") || return
	echo "instructions: ${small[0]}, then ${large[0]}; KiB: ${small[1]}, then ${large[1]}" | tee figures
	((large[0] <= MOST_GROWTH * small[0] && large[1] <= 10 * small[1]))
}

# grows KIND COUNT PATTERN ARGUMENT...: the pattern shows that the command has done its work on the larger input.
grows() {
	: >figures
	check "${4} is linear in ${1//_/ }" is_linear "$1" "$2" "${@:4}"
	sed 's/^/    measured /' figures
	check '  and its answer is right' grep -q -E -e "$3" "$1.out"
}

names=(report --format csv --by 'served,process,thread,image,symbol')
grows mappings 500 'lib8' "${names[@]}"
grows late_mappings 400 'lib8' "${names[@]}"
grows losses 400 '^0,app,.*,4000,' "${names[@]}"
grows programs 400 'job3999,.*,f4000,' "${names[@]}"
grows symbol_pieces 1000 ',f9900,' "${names[@]}"
grows forks 100 ',app,1007,' "${names[@]}"
grows execs 400 '^1,stage3999,' "${names[@]}"
grows threads 200 ',2007,app,' "${names[@]}"
grows jit_symbols 300 'method2999,' "${names[@]}"
grows module_lists 200 ',f2001,' "${names[@]}"
grows bpf_programs 300 'prog2999,' "${names[@]}"
grows patch_symbols 400 'patched3999,' "${names[@]}"
grows xen_stacks 3400 '^mmu_update,17000,' report --format csv --by hypercall
grows guest_mappings 500 ',lib,.*,5000,' "${names[@]}"
grows snapshots 300 '^1,app,,a,.*,3000,' "${names[@]}"
grows machines 300 '^3000,app,' "${names[@]}"
grows domains 300 '^3000,.*,f6000,' "${names[@]}" --image all="$DATA/System.map"
grows pinned_vcpus 200 'web waited for a CPU' report
grows settings 400 'web waited for a CPU' report
grows queued_vcpus 300 '^2,1499,3000,' waits --format csv
grows files 30 '^2992,' report --format csv
grows files 30 '^2992,' report --format csv EACH
grows files 30 'guest3001' waits --format csv

finish
