# shellcheck shell=bash
# import, script, report and opreport, on samples whose answers are known.
. "$(dirname "$0")/setup.sh"

images=(--xen "$DATA/xen.map" --image "1=$DATA/System.map")
must xenoprof import "$DATA/samples.txt"
check 'script gives back what was imported' diff <(xenoprof script) "$DATA/samples.txt"

xenoprof report --format json "${images[@]}" >named.json
holds 'JSON has the counts, with idle apart' named.json '.stored == 6 and .taken == 6 and .lost == 0 and .idle == 1 and total(true) == 5'
holds 'and rows with the keys asked for' named.json '.rows[0] == {domain: 1, image: "System.map", symbol: "tcp_sendmsg", samples: 3, percent: 60}'
holds 'an unknown name is null' named.json 'any(.rows[]; .domain == 2 and .image == null and .symbol == null)'
xenoprof report --format json --by cpu,vcpu --domain 1 --time 0.1,1 >chosen.json
holds '--by, --domain and --time choose' chosen.json '.rows == [{cpu: 0, vcpu: 0, samples: 1, percent: 50}, {cpu: 1, vcpu: 1, samples: 1, percent: 50}]'
shows 'the table has a line for each domain' '^1 +4 +80.0% +0.0% +75.0% +25.0%$' xenoprof report "${images[@]}"
also 'and for each function' '^ 20.00% +1 +1 +xen.map +do_mmu_update$'
shows 'a folded stack runs from the program to Xen' '^domain 1;\[user\];sock_write;do_mmu_update 1$' xenoprof report --format folded "${images[@]}"
shows 'an empty report says why' 'empty: no sample falls in that range' xenoprof report --time 50,

# As Windows and editors save them.
as_saved() {
	sed 's/$/\r/' "$1" | cat <(printf '\xef\xbb\xbf') - >crlf
	iconv -t UTF-16 "$1" >utf16
	tr ' ' '\t' <"$1" | sed 's/$/  \n/' | head -c -2 >spaced
}
as_saved "$DATA/samples.txt"
for form in crlf utf16 spaced; do
	must xenoprof import $form -o $form.data
	check "samples saved as $form read the same" diff <(xenoprof script -i $form.data) "$DATA/samples.txt"
done
as_saved "$DATA/System.map"
for form in crlf utf16 spaced; do
	shows "a map saved as $form reads the same" "60.00% .* tcp_sendmsg$" xenoprof report --image 1=$form
done

printf 'ffffffff81000100 T a;b\033[2J"\xff\nffffffff81000400 T _etext\n' >hostile.map
for format in table json folded; do
	must xenoprof report --image 1=hostile.map --format $format -o hostile.$format
	LC_ALL=C lacks "a symbol stays text in $format" $'\033|\xff' hostile.$format
done
holds 'and is still shown' hostile.json '.rows[0].symbol == "a;b\\x1b[2J\"\\xff"'
lacks 'and adds no frame' 'a;b' hostile.folded

cp xenoprof.data before.data
echo '1 0 1 0 kernal ffff' >bad.txt
refuses 'a bad line is named' "bad.txt, line 1: the mode 'kernal'" xenoprof import bad.txt
refuses 'nor is an empty file imported' 'is empty' xenoprof import /dev/null
refuses 'a recording is not text' 'needs no import' xenoprof import before.data
refuses 'a report never overwrites a recording' 'would destroy it' xenoprof report -o xenoprof.data
(ulimit -f 0 && xenoprof import "$DATA/samples.txt" 2>&1 | cat) | cat >limit.txt
check 'a file that cannot grow is an error' grep 'File too large' limit.txt
check 'none of that harmed the recording' cmp xenoprof.data before.data
must xenoprof import "$DATA/samples.txt" -o spaced.data
check 'an earlier recording is kept as .old' test -s spaced.data.old

head -c -20 before.data >cut.data
shows 'a cut recording is reported as far as it is sound' '6 stored' xenoprof report -i cut.data
also 'saying what was skipped' 'damaged: skipped bytes [0-9]+ to [0-9]+'
# 10,000 chunks with sound headers, which claim 4 GiB or the 64 MiB of the limit. The sanitizers cannot run so confined.
python3 - >huge.data <<'END'
import struct, sys, zlib
sys.stdout.buffer.write(b"XENOPROF\1" + bytes(7))
for kind, size in [(kind, size) for kind in range(1, 5) for size in (2**32 - 1, 2**26)] * 1250:
    head = b"XPCK" + struct.pack("<3I3Q3I", kind, 8, size, 0, 0, 0, 65536, 0, zlib.crc32(bytes(8)))
    sys.stdout.buffer.write(head + struct.pack("<I", zlib.crc32(head)) + bytes(8))
END
shows 'a file that claims huge sizes is dealt with at once, in little memory' 'damaged: skipped' \
	timeout 10 sh -c "ulimit -v 60000 && exec '$BUILD/bin/xenoprof' report -i huge.data"
: >empty
sed 's/^ffffffff81000.../0000000000000000/' "$DATA/System.map" >zero.map
{ head -c 8 before.data && printf '\2' && tail -c +10 before.data; } >newer.data
refuses 'no recording' 'there is no recording at nowhere' xenoprof report -i nowhere
refuses 'an empty file' 'empty is empty' xenoprof report -i empty
refuses 'text for a recording' "use 'xenoprof import'" xenoprof report -i bad.txt
refuses 'a later format' 'format version 2' xenoprof report -i newer.data
refuses 'an unknown domain' "no domain 'web'. It has: 1, 2" xenoprof report --domain web
refuses 'an unknown key' "cannot report by 'colour'" xenoprof report --by colour
refuses 'an unknown format' "no format 'xml'" xenoprof report --format xml
refuses 'a bad range' 'ends before it begins' xenoprof report --time 2,1
refuses 'a missing image' 'cannot read nowhere' xenoprof report --image 1=nowhere
refuses 'an image of zeros' 'every address in zero.map is zero' xenoprof report --image 1=zero.map
refuses 'an image with no domain' 'is not DOMAIN=FILE' xenoprof report --image vmlinux
refuses 'a full disk' 'No space left' xenoprof report -o /dev/full

shows "opreport gives a passive domain OProfile's names" '^ +3 60.0000 domain1-kernel$' opreport session:./xenoprof.data
shows 'and takes domain:' '^ +1 100.000 domain2-apps$' opreport session:./xenoprof.data domain:2
shows 'and --separate=domain' '^ +0 +0 +1 100.000 domain2-apps$' opreport session:./xenoprof.data --separate=domain
shows '-d lists addresses' '^  ffffffff81000120 1 +33.3333$' opreport session:./xenoprof.data -d
refuses 'an unknown specification' "cannot use the specification 'colour:red'" opreport colour:red

finish
