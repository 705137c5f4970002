# shellcheck shell=bash
# Names that are in no list of symbols: PLT stubs, MiniDebugInfo and Go's function table.
. "$(dirname "$0")/setup.sh"

# names FILE ADDRESS...: on one line, with "-" for none.
names() {
	local file=$1 cpu=0 address
	for address in "${@:2}"; do
		echo "1 $((cpu++)) 1 0 kernel $address"
	done | xenoprof import - -o names.data &&
		xenoprof report -i names.data --image "1=$file" --by cpu,symbol --format csv >names.csv &&
		awk -F, 'NR > 1 { print $2 == "" ? "-" : $2 }' names.csv | xargs
}

# The first and the sixth byte of the stub that each via_FUNCTION calls.
stubs_of() {
	local function target
	for function in "${@:2}"; do
		target=$(objdump -d --disassemble="via_$function" "$1" | sed -n -E 's/.*call +([0-9a-f]+) <.*/\1/p' | tail -n 1)
		printf '%x %x ' "0x$target" $((0x$target + 5))
	done
}

cat >library.c <<'END'
int first(void) { return 1; }
int taken(void) { return 2; }
int _ZN2ns4lastEv(void) { return 3; }
END
cat >caller.c <<'END'
int first(void), taken(void), _ZN2ns4lastEv(void);
static int chosen(void) { return 4; }
static void *resolve(void) { __asm__(".fill 40, 1, 0x90"); return chosen; }
static void *again(void) { __asm__(".fill 41, 1, 0x90"); return chosen; }
int second(void) __attribute__((ifunc("again")));
int picked(void) __attribute__((ifunc("resolve")));
void *address(void) { return taken; }
int via_first(void) { return first() + 1; }
int via_taken(void) { return taken() + 1; }
int via_last(void) { return _ZN2ns4lastEv() + 1; }
int via_second(void) { return second() + 1; }
int via_picked(void) { return picked() + 1; }
END
for bits in 32 64; do
	must cc -m$bits -O1 -fPIC -shared -nostdlib -o library$bits.so library.c
done
# has_stubs BITS OPTION...
has_stubs() {
	must cc -m"$1" -O1 -fPIE -pie "${@:2}" -nostdlib -Wl,-e,via_first,-E -o caller caller.c "./library$1.so"
	must strip -o stripped caller
	# shellcheck disable=SC2046
	shows "the stubs of a stripped $1-bit program: ${*:2}" \
		'^(first@plt ){2}(taken@plt ){2}(ns::last\(\)@plt ){2}(picked(@plt)? ){2}second(@plt)? second(@plt)?$' \
		names stripped $(stubs_of caller first taken last picked second)
}
for bits in 32 64; do
	for linker in bfd gold lld mold; do
		has_stubs $bits -fuse-ld=$linker
	done
	has_stubs $bits -fno-pie -no-pie
	has_stubs $bits -Wl,-z,now
	has_stubs $bits -fcf-protection -Wl,-z,ibtplt
	has_stubs $bits -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt
done
for linker in bfd lld; do
	must cc -O1 -static -nostdlib -fuse-ld=$linker -Wl,-e,via_first -o static caller.c library.c
	# shellcheck disable=SC2046
	shows "an ifunc's stub in a static program: $linker" '^picked@plt picked@plt$' names static $(stubs_of static picked)
done
must "$TOP/tests/cli/elf_files.py"
for file in plt-*; do
	shows "a stub, but not the header nor a nameless ifunc's: $file" '^- puts@plt puts@plt -$' names "$file" 100f 1010 101f 1020
done

for file in go-*; do
	shows "Go's table: $file" '^- main.first main.first main.second main.second -$' names "$file" 100f 1010 103f 1040 10ff 1100
done
for file in bad-*; do
	refuses "but no part of one that is not sound: $file" 'names no function' names "$file" 1010
done

# report_of FILE ADDRESS...: as a process's program.
report_of() {
	scene run.data "host(); run(0, '$1', '$PWD/$1', $(printf '%s,' "${@:2}"))"
	xenoprof report -i run.data --by symbol --format csv 2>&1
}
end_of_text() {
	objdump -h "$1" | awk '$2 == ".text" { print "0x" $4 " + 0x" $3 }'
}

echo 'package main; func main() {}' >main.go
GOCACHE=$PWD/cache GOPROXY=off must go build -ldflags='-B 0x0123456789' -o whole main.go
must strip -o released whole
into go.csv report_of released "$(address_of main.main whole)" "$(end_of_text whole) + 1"
check 'a stripped Go program has its names' grep '^main.main,1,' go.csv
lacks 'and is not called stripped' stripped go.csv

echo 'static int hidden(void) { return 1; } int exported(void) { return hidden(); }' >mini.c
must cc -fPIC -shared -Wl,--build-id -o whole mini.c
must objcopy --only-keep-debug whole debug
must objcopy -S --keep-symbol=hidden debug mini
must strip -o bare whole
# with_mini FILE: the report, when the library has that as its MiniDebugInfo.
with_mini() {
	objcopy --add-section .gnu_debugdata="$1" bare packaged
	report_of packaged "$(address_of hidden whole)" "$(address_of exported whole)" "$(end_of_text whole)"
}
xz -k mini
into mini.csv with_mini mini.xz
check 'MiniDebugInfo names what is not exported' grep '^hidden,1,' mini.csv
check 'and the exports name the rest' grep '^exported,1,' mini.csv
lacks 'such a file is not called stripped' stripped mini.csv
head -c 100 mini.xz >cut.xz
shows 'one that is cut is passed over' 'is stripped' with_mini cut.xz
also 'and the exports remain' '^exported,1,'
must cc -fPIC -shared -Wl,--build-id=0x12345678 -o other mini.c
xz other
shows 'so is that of another build' 'is stripped' with_mini other.xz

must objcopy --add-section .gnu_debugdata=mini.xz stripped
for file in stripped go-lld; do
	shows "each allocation fails in turn: $file" ' [1-9][0-9]* refusals, 0 faults$' \
		"$BUILD/tests/fail-allocations" report names.data csv symbol . "1=/$file"
done

finish
