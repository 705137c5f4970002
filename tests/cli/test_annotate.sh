# shellcheck shell=bash
# xenoprof annotate and opannotate, on scenes. objdump and addr2line have the right answers.
. "$(dirname "$0")/setup.sh"

mkdir -p src root/elsewhere
cp "$TOP/tests/workloads/hot-spots.c" src
must cc -O1 -g -Wl,--build-id -o app src/hot-spots.c

# listed FILE FUNCTION: the address and the mnemonic of each instruction.
listed() { objdump --no-show-raw-insn --disassemble="$2" "$1" | awk '/^ *[0-9a-f]+:\t/ { print "0x" substr($1, 1, length($1) - 1), $2 }'; }
# annotated SYMBOL OPTION...: likewise.
annotated() { xenoprof annotate "$@" --format json | jq -r '.rows[] | "\(.address) \(.instruction / " " | .[0])"'; }

listed app hot >hot.txt
divide=$(awk '$2 ~ /^div/ { print $1 }' hot.txt)
multiply=$(awk '$2 ~ /^mul/ { print $1 }' hot.txt)
scene s.data "host(); event(1); run(0, 'app', '$PWD/app', *[$divide] * 3, $multiply, $(address_of once app))"

prints "a program's instructions are objdump's" hot.txt annotated hot -i s.data
into hot.json xenoprof annotate hot -i s.data --format json
holds 'each has its share of the function' hot.json \
	"[.rows[] | select(.samples > 0) | [.address, .percent]] == [[\"$multiply\", 25], [\"$divide\", 75]] and .percent == 80"
holds 'and its line, and what is inlined there' hot.json \
	"any(.rows[]; .address == \"$divide\" and .line == $(addr2line -e app "$divide" | grep -o -E ':[0-9]+' | tr -d :) and (.source | test(\"the division\")))
	and any(.rows[]; .address == \"$multiply\" and .inlined == \"mix\")"
shows 'a table has the source among the instructions' '^ +hot-spots\.c:[0-9]+: sink = value / ' xenoprof annotate hot -i s.data
also 'and names what is called' 'call +[0-9a-f]+ <note>$'
shows '--top shows only the hottest' '^ 25\.00% +1 +\.\.\. [0-9]+ instructions$' xenoprof annotate hot -i s.data --top 1
shows 'an inlined function is a frame of its own' ';hot;mix \(inlined\) 1$' xenoprof report -i s.data --format folded
shows 'and its time stays with the symbol in the flat table' '^ 80\.00% +4 .* hot$' xenoprof report -i s.data
refuses 'so it cannot be annotated alone' 'part of its caller' xenoprof annotate mix -i s.data
refuses 'a function must be named' 'name a function' xenoprof annotate -i s.data

shows 'opannotate -a' "^ +3 60\\.0000 : +${divide#0x}:"$'\t'div opannotate -a session:./s.data
also "with each function's total" '^0+[0-9a-f]+ <hot>: /\* hot total: +4 80\.0000 \*/$'
shows 'opannotate -s' '^ +3 60\.0000 : +sink = value / ' opannotate -s session:./s.data
also "with each file's" "Total samples for file : \"$PWD/src/hot-spots.c\""
shows 'both together' '^ {15}: +sink = value / ' opannotate -s -a -i hot session:./s.data
refuses 'but not neither' '-s for the source' opannotate session:./s.data

# As an editor on Windows saves it, and with something for a terminal in it.
{ printf '\357\273\277' && sed 's/the division/\x1b[2J/; s/$/\r/' src/hot-spots.c; } >root/elsewhere/hot-spots.c
mv src gone
shows 'source that has moved is missed' 'hot-spots\.c was not found.*--source-dir' xenoprof annotate hot -i s.data
shows 'and found by --source-dir' 'the division' xenoprof annotate hot -i s.data --source-dir gone
shows 'or by --search-dirs' 'the division' opannotate -s -d "gone,$PWD" session:./s.data
cp --parents "$PWD/app" root
shows 'which is inside --symfs' ': sink = value / ' xenoprof annotate hot -i s.data --symfs root --source-dir /elsewhere
cp "$LAST" odd.txt
lacks 'source stays text' $'[\033\r]' odd.txt
refuses 'and nothing outside that is read' gone xenoprof annotate hot -i s.data --symfs root --source-dir "$PWD/gone"

must xenoprof archive -i s.data -o saved
must cc -O2 -g -Wl,--build-id -o app gone/hot-spots.c
prints 'an archive has the code that ran' hot.txt annotated hot -i saved
refuses "another build's code is never shown" 'no function' xenoprof annotate hot -i s.data

# Debian's own Xen and kernel, as they are booted and as their symbols come.
xen=$(echo "$BUILD"/debian/xen-stock/usr/lib/debug/boot/xen-syms-*-amd64)
start=$(address_of do_mmuext_op "$xen")
scene xen.data "host(xen='$(build_id_of "$xen")'); event(1); sample(0, xen=[$start])"
listed "$xen" do_mmuext_op >xen.txt
prints "Xen's instructions are objdump's" xen.txt annotated do_mmuext_op -i xen.data --xen "$xen"

must cc -O1 -g -nostdlib -static -no-pie -fno-pic -mcmodel=kernel -Dstrtol=note_too -Wl,-e,main,-Ttext=0xffffffff81000000,--unresolved-symbols=ignore-all \
	-o vmlinux gone/hot-spots.c
must cc -O1 -g -c -fno-pic -mcmodel=kernel -o spots.ko gone/hot-spots.c
listed vmlinux hot >kernel.txt
scene kernel.data "host(); event(1); domain(1); sample(1, kernel=[$(address_of hot vmlinux)])"
prints "and a kernel's" kernel.txt annotated hot -i kernel.data --image 1=vmlinux
nm vmlinux >System.map
refuses 'a list of names has no code' 'code of .* was not found.*--image 1=FILE' xenoprof annotate hot -i kernel.data --image 1=System.map
printf 'ffffffffc0000000 t main\t[spots]\nffffffffc0001000 t end\t[spots]\n' | cat System.map - >kallsyms
scene module.data 'host(); event(1); domain(1); sample(1, kernel=[0xffffffffc0000000])'
shows "a module's calls are named by its relocations" 'call +<strtol>$' xenoprof annotate main -i module.data --image 1=kallsyms --image 1=spots.ko

# What a guest has handed over may be anything.
scene kept.data "import random
host(); event(1); domain(1); random.seed(1); sample(1, kernel=[0xffffffff81000000])
facts.append(fact(32, (1, 0, 0xffffffff81000000, 1), '0f01f8' + random.randbytes(0x40000 - 3).hex()))"
printf 'ffffffff810%s T %s\n' 00000 patched 40000 _etext >kept.map
shows 'kept code is shown as it ran, whatever its bytes' '^100\.00% +1 +ffffffff81000000  swapgs$' xenoprof annotate patched -i kept.data --image 1=kept.map

mkdir ia64
must "$BUILD/tests/ia64/scenario" itanium2 passive "$BUILD/tests/ia64" ia64
shows 'ia64: each slot of a bundle is an instruction' '^ 7[45]\.[0-9]+% +[0-9]+ +a000000100000018 +adds r10=1,r10;;$' \
	env LD_LIBRARY_PATH="$BUILD/debian/opcodes/usr/lib/x86_64-linux-gnu" xenoprof annotate sixty -i ia64/dom0.data --domain 0 --mode kernel

finish
