# shellcheck shell=bash
# shellcheck disable=SC2016
# Programs keep their names as they really run: deleted, rebuilt, generated, in containers and among namespaces.
. "$(dirname "$0")/setup.sh"
needs_perf_event

# build FILE OPTION...
build() { must cc -O1 -D_GNU_SOURCE -pthread -o "$1" "${@:2}" "$TOP/tests/workloads/odd-programs.c"; }
# record NAME OPTION...: into NAME.data, and its report into NAME.json.
record() {
	must "${recorder[@]}" record -e timer -o "$1.data" "${@:2}"
	to_json "$1.data"
}
# named TITLE NAME PROCESS SYMBOL: nearly all of that process's user samples have that function.
named() { holds "$1" "$2.json" "share(.symbol == \"$4\"; .process == \"$3\" and .mode == \"user\") > 90"; }
# start NAME COMMAND...: run it in the background until it is ready. It works once "sh go.sh NAME" tells it to.
start() {
	mkfifo "$1.in" "$1.out"
	"${@:2}" <>"$1.in" >"$1.out" &
	exec {output}<"$1.out"
	read -r -u "$output" _
}
echo 'for name; do { echo >"$name.in"; cat; } <"$name.out"; done' >go.sh
# For "sh -c": run a command in this very process, and leave word of its perf map for the end.
NOTE_MAP='echo /tmp/perf-$$.map >>maps; exec "$@"'
trap 'xargs rm -f <maps' EXIT
: >maps
recorder=(xenoprof)

build odd -Wl,--build-id
build other -Wl,--build-id -DHOT=other_hot
build bare -Wl,--build-id=none -DHOT=bare_hot

record gone -g -- sh -c 'cp odd job; ./job plain 150; rm job; cp other job; ./job plain 150
	cp bare brief; ./brief plain 150; rm brief; ./odd memfd 150'
holds 'two builds at one path have their own names' gone.json \
	'[("hot", "other_hot") as $name | share(.symbol == $name; .process == "job" and .mode == "user")] | min > 25 and add > 90'
named 'so has a deleted program with no build-id' gone brief bare_hot
holds 'and one that was only in memory' gone.json 'share(.symbol == "hot"; .image == "memfd:in-memory") > 90'
holds 'with no complaint' gone.json 'notes("could not be read|not the build") | not'
shows 'and with their callers' ';brief;.*;main;bare_hot ' xenoprof report -i gone.data --format folded
must xenoprof archive -i gone.data -o archive
jq '{rows, notices}' gone.json >host.txt
must xenoprof report -i archive --by domain,mode,process,image,symbol --format json -o archive.json
prints 'an archive says the same' host.txt jq '{rows, notices}' archive.json

cp odd job
must xenoprof record -e timer -o series --rotate 0.25 -- ./job plain 700
rm job
into second.json xenoprof report -i series.000002 --by process,mode,symbol --format json
named 'each file of a series has its own' second job hot

# Its section headers are nonsense, which does not stop it from running.
cp odd damaged
head -c 1500 /dev/zero | tr '\0' '\177' | dd of=damaged bs=1 seek=$(($(stat -c %s odd) - 1500)) conv=notrunc status=none
record damaged -- sh -c './damaged plain 50; cp other job; ./job plain 100; rm job damaged'
named 'a damaged program costs no other its names' damaged job other_hot
holds 'and gets none of its own, but advice' damaged.json 'total(.image == "damaged" and .symbol != null) == 0 and notes("damaged.*add --symfs")'
to_json damaged.data --symfs archive
holds 'which is not given twice' damaged.json 'notes("damaged could not be read") and (notes("add --symfs") | not)'

record clock -- ./odd clock 100
holds 'the vdso has names' clock.json 'share(.symbol // "" | test("time"); .image == "[vdso]") > 90'

record jit -- sh -c "for kind in jit late-jit reused-jit; do cp odd \$kind; sh -c '$NOTE_MAP' - ./\$kind \$kind 300; done"
xargs rm -f <maps
to_json jit.data
named 'a perf map names generated code, and need not outlast the recording' jit jit 'JS:*made up.js:1'
named 'even if it is written at exit' jit late-jit listed_late
holds 'an address that is used again has each name in its time' jit.json \
	'[("first", "second") as $name | share(.symbol == $name; .process == "reused-jit" and .mode == "user")] | max | . > 25 and . < 65'
record messy -- sh -c "printf '\357\273\277# a title\r\n\r\n10000000 10 stale\r\n0x10000000\t0XA  last one ' >/tmp/perf-\$\$.map
	set -- ./odd unlisted-jit 300; $NOTE_MAP"
named 'of a map that was saved by hand, the last line counts' messy odd 'last one'
record unlisted -- ./odd unlisted-jit 100
holds 'without a map, the advice is about that' unlisted.json 'notes("perf-PID.map") and (notes("anon|symfs") | not)'
record vast -- sh -c "truncate -s 4G /tmp/perf-\$\$.map; set -- ./odd unlisted-jit 100; $NOTE_MAP"
holds 'a map past its limit is refused by name' vast.json 'notes("the limit for a perf map is 4 GiB")'

if [ "$(id -u)" != 0 ] || ! unshare -mpf --mount-proc true; then
	skip 'containers and the whole machine: that needs root, and namespaces'
	finish
	exit
fi

record foreign -- sh -c "echo '10000000 10 planted' >/tmp/perf-\$\$.map; chown nobody /tmp/perf-\$\$.map
	set -- ./odd unlisted-jit 100; $NOTE_MAP"
holds "another user's map is refused" foreign.json 'total(.symbol == "planted") == 0 and notes("map was not used")'

if (($(cat /proc/sys/kernel/perf_event_paranoid) <= 2)); then
	public=$(mktemp -d)
	install "$BUILD/tests/bin/xenoprof" odd "$public"
	chown nobody "$public"
	must setpriv --reuid=nobody --regid=nogroup --clear-groups env -C "$public" ./xenoprof record -o user.data -- \
		sh -c 'cp odd job; { rm job; /dev/fd/3 plain 150; } 3<job'
	to_json "$public/user.data"
	holds 'a deleted program has names without root too' user.json 'share(.symbol == "hot"; .image == "job") > 90'
	rm -r "$public"
fi

mkdir box
strange=$'box/new\nline (deleted)'
start boxed unshare -m sh -c 'mount -t tmpfs none box; cp other box/boxed; exec box/boxed wait 150'
cp odd "$strange"
start strange "$strange" wait 150
cp bare upgraded
start upgraded ./upgraded wait 150
rm upgraded
cp odd upgraded
cp odd orphan
start orphan ./orphan orphan 150
record all -a -g -- sh -c "sh go.sh boxed strange upgraded orphan
	unshare -mpf sh -c 'exec 3<odd; mount -t tmpfs none /tmp; cat <&3 >/tmp/inner; chmod +x /tmp/inner; exec /tmp/inner jit 300'"
named 'a container' all boxed other_hot
named 'a program that was upgraded before the recording' all upgraded bare_hot
holds 'under the name that it had' all.json 'total(.image == "upgraded") > 0'
named 'a process whose first thread has exited' all orphan hot
holds 'a strange path' all.json 'share(.symbol == "hot"; .image // "" | test("^new.*line \\(deleted\\)$"; "s")) > 90'
named "a perf map in a container's own /tmp, by its own id" all inner 'JS:*made up.js:1'
shows "a container's stacks are whole" ';boxed;_start;.*;other_hot ' xenoprof report -i all.data --format folded
check 'the recorder keeps no file system busy' unshare -m xenoprof record -o busy.data -- \
	sh -ec 'mount -t tmpfs none box; cp odd box; box/odd plain 0; box/odd wait 0 </dev/null; box/odd plain 30; umount box'

start outsider ./odd wait 100
recorder=(unshare -pf xenoprof)
record inside -a -- sh -c 'sh go.sh outsider; cp other job; ./job plain 150; rm job'
holds 'in a PID namespace, outsiders are not taken for the idle task' inside.json \
	'total(.process == "swapper" and .mode != "idle") == 0 and notes("PID namespace")'
named "and insiders have names, even with the outer namespace's /proc" inside job other_hot

shows 'hidepid has a notice, which does not tell root to be root' 'hidepid.*CAP_SYS_PTRACE' unshare -m sh -c \
	'mount -t proc -o hidepid=2 proc /proc && ASAN_OPTIONS=detect_leaks=0 \
	setpriv --regid nogroup --clear-groups --bounding-set -sys_ptrace xenoprof record -a -o hidden.data -- true'

if unshare -Tf --monotonic 100000 true; then
	start earlier ./odd wait 100
	recorder=(unshare -Tf --monotonic 100000 xenoprof)
	record shifted -a -- sh go.sh earlier
	named 'a time namespace makes no difference' shifted odd hot
fi

if [ "$(cat /proc/sys/net/core/bpf_jit_{enable,kallsyms} | tr -d '\n')" = 11 ] && ./odd bpf 0 </dev/null >/dev/null; then
	start filter ./odd bpf 150
	recorder=(xenoprof)
	record bpf -a -- sh -c 'exec 3>filter.in; echo >&3; sh go.sh filter'
	holds 'BPF programs have names, if loaded before the recording or in it' bpf.json \
		'[("first", "second") as $name | share(.symbol // "" | test("^bpf_prog_.*_" + $name); .process == "odd")] | min > 25'
else
	skip 'BPF programs: this kernel does not list them'
fi
wait

finish
