# shellcheck shell=bash
# Each limit of docs/performance.md: what is past it is refused by its name.
. "$(dirname "$0")/setup.sh"

# frugally COMMAND...: in too little memory to have read the file. The sanitizers cannot run so confined.
frugally() {
	(ulimit -v 100000 && exec "$BUILD/bin/$1" "${@:2}")
}

# sparse FILE SIZE BEGINNING: one byte more than the size.
sparse() {
	printf '%b' "$3" >"$1"
	truncate -s "$2" "$1"
	echo >>"$1"
}

must xenoprof import "$DATA/samples.txt"
record=(xenoprof record --source linux -o unused.data)

refuses 'the rate' 'rate.* 1 to 10000' "${record[@]}" -F 10001 -- true
refuses 'the depth' 'depth.* 1 to 128' "${record[@]}" --depth 129 -- true
push=("${record[@]}" --rotate 9 --push http://127.0.0.1:1)
mapfile -t labels < <(seq -f '--label=key%g=a' 21)
refuses 'labels' 'at most 20 labels' "${push[@]}" "${labels[@]}" -- true
refuses "a label's value" '2048' "${push[@]}" --label "key=$(printf '%02049d' 0)" -- true
sparse token 64K ''
refuses "a token's file" "limit for a token's file is 64 KiB" "${push[@]}" --push-token-file token -- true

sparse long.map 256M 'ffffffff81000000 T first\n'
refuses 'a symbol map' 'long.map is too large: the limit for a symbol map is 256 MiB' frugally xenoprof report --image 1=long.map
sparse long.gz 256M '\x1f\x8b\x08'
refuses 'a compressed image' 'limit for a compressed image is 256 MiB' frugally xenoprof report --image 1=long.gz
yes | head -c 1025M | zstd -1 >deep.zst
refuses 'what it holds' 'limit for what a compressed image holds is 1 GiB' "$BUILD/bin/xenoprof" report --image 1=deep.zst
sparse Image 256M "$(printf '%56s' '')ARMd"
refuses "Arm's Image" 'limit for an Arm Image is 256 MiB' frugally xenoprof report --image 1=Image
refuses 'a list of domains' 'the limit is 255 bytes' xenoprof report --image "$(seq -s, 100)=$DATA/System.map"

long_name=$(printf '%01000d' 0)
seq -f "ffffffff81%05g0 T f$long_name" 0 68000 >wordy.map
refuses 'a table in a recording' 'limit for one symbol table in a recording is 64 MiB' \
	"$BUILD/bin/xenoprof" archive --image 1=wordy.map -o wordy.tar
rm wordy.map

sparse long.txt 4G '1 0 1 0 kernel 1\n'
refuses 'text to import' 'long.txt is too large: the limit for text to import is 4 GiB' frugally xenoprof import long.txt -o unused.data
refuses 'its addresses' 'line 1: there are more than 255 addresses' xenoprof import - -o unused.data <<<"1 0 1 0 user $(seq -s ' ' 256)"
refuses 'its CPUs' 'CPU .* from 0 to 65535' xenoprof import - -o unused.data <<<'1 65536 1 0 user 1'
refuses 'its domains' 'domain .* from 0 to 32767' xenoprof import - -o unused.data <<<'1 0 32768 0 user 1'

# traced KIND COUNT: a recording with so many chunks of a trace, each of which claims 64 MiB.
traced() {
	python3 - "$@" <<'END'
import struct, sys, zlib
head = b"XPCK" + struct.pack("<3I3Q3I", int(sys.argv[1]), 8, 2**26, 0, 0, 0, 0, 0, zlib.crc32(bytes(8)))
sys.stdout.buffer.write(b"XENOPROF\1" + bytes(7) + (head + struct.pack("<I", zlib.crc32(head)) + bytes(8)) * int(sys.argv[2]))
END
}
traced 4 257 >xen.data
traced 5 257 >kvm.data
traced 4 256 >fitting.data
refuses "Xen's trace" 'xen.data is too large: the limit for the trace in one recording is 16 GiB' frugally xenoprof exits -i xen.data
refuses "KVM's" 'limit for the trace in one recording is 16 GiB' frugally xenoprof waits -i kvm.data
refuses 'one that just fits is read, and found to be empty' 'has no trace' frugally xenoprof exits -i fitting.data

# A tar file between them keeps libarchive from taking several layers off at once.
cp xenoprof.data packed.0
for layer in 1 2 3 4 5; do
	tar -cf packed.$layer packed.$((layer - 1))
done
shows 'an input may be packed four times over' stored xenoprof report -i packed.4
refuses 'but not five' 'packed more than 4 times over' xenoprof report -i packed.5
mkdir small
if unshare -rm mount -t tmpfs none small; then
	refuses 'nor to over half of the free space' 'limit for what a packed input holds is half of the free space in small' \
		unshare -rm sh -c 'mount -t tmpfs -o size=1m none small && TMPDIR=small exec xenoprof report -i deep.zst'
else
	skip 'a small disk: this machine allows no namespace'
fi

mkdir -p .oprofile 'session/samples/current/{root}/a/{dep}/{root}/a'
sparse 'session/samples/current/{root}/a/{dep}/{root}/a/TIMER.0.0.all.all.all' 1G 'DAE\n'
refuses "OProfile's sample file" 'limit for a sample file is 1 GiB' frugally opreport --session-dir="$PWD/session"
sparse .oprofile/daemonrc 1M ''
refuses 'a daemonrc' 'limit for a daemonrc is 1 MiB' opcontrol --status

printf '.globl _start\n.type _start, @function\n_start: .fill 140000, 8, 0x841f0f\n.size _start, . - _start\n' >long.s
must cc -nostdlib -static -Wl,--build-id -o long long.s
scene long.data "host(); event(1); run(0, 'long', '$PWD/long', $(address_of _start long) + 1100000)"
shows 'a function that is too long to annotate whole' '_start is longer than 1 MiB, the limit' \
	"$BUILD/bin/xenoprof" annotate _start -i long.data --top 1

{
	echo 'volatile int sink; static void inlined41(void) {}'
	for n in {40..1}; do
		echo "__attribute__((always_inline)) static inline void inlined$n(void) { $( ((n == 40)) && echo 'sink = 7;') inlined$((n + 1))(); }"
	done
	echo 'int main(void) { inlined1(); }'
} >nested.c
must cc -O1 -g -Wl,--build-id -o nested nested.c
scene nested.data "host(); event(1); run(0, 'nested', '$PWD/nested', $(address_of main nested))"
shows 'of 40 inlined calls at one address, the outer 31 are shown' ";main$(printf ';inlined%d \\(inlined\\)' {1..31}) 1$" \
	xenoprof report -i nested.data --format folded
truncate -s 65M nested.c
shows 'a source file' 'nested.c is not shown: the limit for a source file is 64 MiB' xenoprof annotate main -i nested.data
shows 'in opannotate too' 'the limit for a source file is 64 MiB' opannotate -s session:./nested.data

# heir COUNT: the program of a process that has so many ancestors, each of which mapped a library.
heir() {
	scene heir.data "host(); event(1); process(1, 'first', '/program')
for pid in range(2, $1 + 2):
    facts.append(fact(TASK, (pid, pid, 1, pid - 1)) + fact(MAPPING, (pid, pid, 4096, 8192), '/library', '?'))
sample(0, user=[BASE], task=(pid, pid))"
	xenoprof report -i heir.data --by process,image --format csv
}
shows 'a process inherits through 256 ancestors' '^first,program,' heir 256
shows 'and beyond them has no name, and no wrong one' '^,,1,' heir 257

rm nested.c long.map long.gz long.txt Image session/samples/current/*/a/*/*/a/*

needs_perf_event
mapfile -t events < <(yes -- --event=timer | head -n 17)
refuses 'the events' 'more than 16 events' "${record[@]}" "${events[@]}" -- true

finish
