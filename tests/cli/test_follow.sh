# shellcheck shell=bash
# record -p, as root and as a user; and the code that a recording keeps of a program that has no file.
. "$(dirname "$0")/setup.sh"

refuses 'a process that is not there' 'no running process 2147483647' xenoprof record -p 2147483647
refuses 'an id that is none' "'12x' is not one" xenoprof record -p 12x
refuses 'a process of a guest' "this domain's processes alone" xenoprof record -p $$ --introspect
check 'and those leave no file' test ! -e xenoprof.data
needs_perf_event

# Two threads are running already, beside another process. Later, the shell that is followed too starts a child.
cat >scenario.sh <<'SCENARIO'
./workload kernel 60 &
other=$!
mkfifo go
./workload threads 2 >/dev/null &
threads=$!
sh -c 'read -r _ <go; ./workload periodic 0.3; true' &
shell=$!
until second=$(grep -l second /proc/$threads/task/*/comm); do sleep 0.01; done
second=${second%/comm}
./xenoprof record -e timer -g -p "${second##*/}" -p "$shell" -o followed.data &
until [ -e followed.data ]; do sleep 0.01; done
echo >go
wait $!
status=$?
kill $other
exit $status
SCENARIO

# follows TITLE FOLDER [PREFIX]...
follows() {
	cp scenario.sh "$BUILD/tests/workload" "$BUILD/bin/xenoprof" "$2"
	check "$1: it ends when the processes do" "${@:3}" env -C "$2" timeout 300 sh scenario.sh
	into followed.json xenoprof report -i "$2/followed.data" --by process,thread,symbol --format json
	holds "$1: it has both threads, by their names" followed.json \
		'adds_up and total(in_split and .thread_name == "workload") > 100 and total(.symbol == "callee" and .thread_name == "second") > 100'
	holds "$1: and the new child, and no other process" followed.json \
		'total(.symbol == "early" or .symbol == "late") > 100 and total(.symbol == "chacha_permute" or .symbol == "getrandom") < 5
		and total(.process | IN("workload", "sh") | not) == 0'
}

mkdir own
follows 'record -p' own
if [ "$(id -u)" = 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]; then
	public=$(mktemp -d)
	trap 'rm -rf "$public"' EXIT
	chown nobody "$public"
	as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	follows 'without privileges' "$public" "${as_nobody[@]}"
	refuses "but not another user's" 'cannot follow that process|perf_event_paranoid' "${as_nobody[@]}" env -C "$public" ./xenoprof record -p $$ --duration 1
else
	skip 'record -p as another user: that needs root, and a kernel that lets users profile'
fi

must cc -O1 -Wl,--build-id -o app "$TOP/tests/workloads/hot-spots.c"
objdump --no-show-raw-insn --disassemble=hot app | awk '/^ *[0-9a-f]+:\t/ { print $2 }' >hot.txt
mnemonics() { xenoprof annotate hot -i deleted.data --format json | jq -r '.rows[].instruction / " " | .[0]'; }
must xenoprof record -e timer -o deleted.data -- sh -c 'exec 3<app; rm app; ulimit -t 2; /proc/self/fd/3 1000000000; true'
prints 'a program that has been deleted is annotated from its memory' hot.txt mnemonics

finish
