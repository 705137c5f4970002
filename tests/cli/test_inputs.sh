# shellcheck shell=bash
# Every command reads every kind of input, and adds several up.
. "$(dirname "$0")/setup.sh"
mkdir tmp
export TMPDIR=$PWD/tmp

# has NAME SAMPLES OPTION...: a report has so many, and its counts add up.
has() {
	xenoprof report --format json "${@:3}" >has.json
	holds "$1" has.json ".complete and .taken == $2 and .stored == $2 and total(true) + .idle == $2"
}

cp "$DATA/format-1.data" real
into real.json xenoprof report -i real --format json
into real.folded xenoprof report -i real --format folded
into real.exits xenoprof exits -i real --format csv
into real.script xenoprof script -i real
count=$(jq .stored real.json)

must xenoprof archive -i real -o folder
must xenoprof archive -i real -o archive.tar.gz
must xenoprof archive -i real -o archive.tar
mkdir -p session/samples/current
cp real session/samples/current/000001.data
cp real series.000001
gzip -c real >rotated.000001.gz
for packer in gzip xz zstd lz4 bzip2; do
	# shellcheck disable=SC2094 # the file is named after the program
	$packer -c real >$packer
done
python3 -m zipfile -c zip real
tar -c -f wrapped folder
gzip -c archive.tar.gz >twice
for input in folder archive.tar archive.tar.gz wrapped twice session series rotated gzip xz zstd lz4 bzip2 zip; do
	prints "report reads $input" real.folded xenoprof report -i $input --format folded
	prints 'and so does exits' real.exits xenoprof exits -i $input --format csv
	prints 'and script' real.script xenoprof script -i $input
done
for input in archive.tar.gz series; do
	shows "diff reads $input" '^Before: ([0-9]+) busy samples. After: \1\.' xenoprof diff real $input
	must xenoprof archive -i $input -o "again-${input%%.*}"
	prints 'and so does archive' real.folded xenoprof report -i "again-${input%%.*}" --format folded
	shows 'and opreport' ' xen$' opreport session:./$input
	shows "and a page of it has the exits" '"exits":\{' xenoprof report -i $input --format html
done
into folder.txt opreport -l archive:./folder
prints "opreport's archive: takes a tar file" folder.txt opreport -l archive:./archive.tar.gz
prints 'standard input' real.folded sh -c 'cat real | xenoprof report -i - --format folded'
prints 'a pipe that is packed' real.folded xenoprof report -i <(cat gzip) --format folded
prints 'an archive through a pipe' real.folded sh -c 'xenoprof archive -i real -o - | xenoprof report -i - --format folded'

must xenoprof import "$DATA/samples.txt" -o six
has 'several inputs add up' $((2 * count + 6)) -i archive.tar -i six -i series
has 'one that is given twice counts once' "$count" -i series -i series.000001
holds 'and the report says so' has.json 'notes("series.000001 is among the inputs twice")'
into one.json xenoprof exits -i real --format json
into two.json xenoprof exits -i real -i archive.tar --format json
holds 'exits add up, and their percentiles stay' two.json "$(cat one.json) as \$one | (.duration_ns / \$one.duration_ns | near(2; 0.001))
	and (.rows | map([.reason, .count, .p50_ns])) == (\$one.rows | map([.reason, .count * 2, .p50_ns]))
	and (.hypercalls | map(.count)) == (\$one.hypercalls | map(.count * 2)) and (.vcpus | length) == (\$one.vcpus | length)"
half=$(jq '.duration_ns / 2e9' one.json)
for part in ",$half" "$half,"; do
	xenoprof exits -i real --time "$part" --format json
done | jq -s '{rows: [], parts: .}' >halves.json
holds 'two halves of a trace make the whole' halves.json "$(cat one.json) as \$one | def sum(f): [f] | add;
	all(.parts[]; sum(.hypercalls[].count) > 0) and sum(.parts[].rows[].count) == sum(\$one.rows[].count)
	and sum(.parts[].hypercalls[].count) == sum(\$one.hypercalls[].count)
	and (sum(.parts[].vcpus[].running_ns) - sum(\$one.vcpus[].running_ns) | near(0; 20))"
shows 'exits passes over an input that has no trace' 'Skipped: six has no trace of exits' xenoprof exits -i six -i real

cat six real six >joined
has 'files joined with cat add up' $((count + 12)) -i joined
cat gzip gzip >joined.gz
has 'and so do packed ones' $((2 * count)) -i joined.gz
must xenoprof archive -i joined -o of-joined
has 'and their archive' $((count + 12)) -i of-joined
for cut in 5 30 70; do
	{ head -c -$cut six && cat real; } >cut-and-joined
	into cut.json xenoprof report -i cut-and-joined --format json
	holds "a file cut by $cut bytes does not swallow the next" cut.json ".stored == $count + 6 and .taken == .stored and (.complete | not)"
done

awk 'BEGIN { srand(1); for (i = 1; i <= 100000; i++) printf "%d 0 1 0 kernel ffffffff810001%02x\n", i * 1000, rand() * 256 }' >many.txt
must xenoprof import many.txt -o whole
head -c $(($(stat -c %s whole) * 9 / 10)) whole >short
must xenoprof archive -i short --image "1=$DATA/System.map" -o of-short
shows 'the archive of a cut recording has its names' '100.00% +65536 .* tcp_sendmsg$' xenoprof report -i of-short
also 'and still says that it is cut' 'it is cut short'
must xenoprof archive -i whole -o bare.tar
shows "a file that is given for an archive need not be in it" ' tcp_sendmsg$' xenoprof report -i bare.tar --image "1=$DATA/System.map"

cp six series.20240101
cp six series.000002
has 'a series is its numbered files, and no dated copy' $((count + 6)) -i series
holds 'which is named' has.json 'notes("series.20240101 is no part of the series")'
echo junk >series.000003
shows 'one bad file does not hide the others' 'Skipped: series.000003 is not a xenoprof recording' xenoprof report -i series

: >empty
gzip -c empty >empty.gz
head -c 20 gzip >stump
tar -c -f texts many.txt real.json
for command in report exits script archive; do
	refuses "$command calls an empty file that" 'empty is empty' xenoprof $command -i empty
done
refuses 'an empty pipe' 'standard input is empty' sh -c ': | xenoprof report -i -'
refuses 'a packed file with nothing in it' 'packed with gzip, and what it holds is empty' xenoprof report -i empty.gz
refuses 'a stump of one' 'stump is packed with gzip, and is cut short' xenoprof report -i stump
refuses 'a tar file of other things' 'texts is a tar or zip file that holds no recording' xenoprof report -i texts
refuses 'a device' '/dev/zero is a terminal or a device' xenoprof report -i /dev/zero
gzip -c whole | head -c -20000 >most.gz
shows 'of a packed file that is cut, the first part is read' 'Only its first part was read' xenoprof report -i most.gz

python3 - <<'END'
import io, os, tarfile
with tarfile.open("hostile.tar", "w") as tar:
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, os.getcwd()
    tar.addfile(link)
    for name in ("../../../escaped", os.getcwd() + "/escaped", "link/escaped"):
        tar.addfile(tarfile.TarInfo(name), io.BytesIO())
    tar.add("six")
END
has 'a hostile tar file is read' 6 -i hostile.tar
check 'and writes nothing outside its place' [ ! -e escaped ]
check 'nothing that was unpacked is left' rmdir tmp

if [ "$(id -u)" = 0 ]; then
	public=$(mktemp -d -p /tmp)
	chmod a+rx "$public"
	must xenoprof import "$DATA/samples.txt" -o "$public/host.000001"
	cp "$public/host.000001" "$public/host.000002"
	cp "$BUILD/bin/xenoprof" "$public"
	as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups env -C "$public" ./xenoprof report)
	refuses "another user's recording says what to do" 'Permission denied.* with sudo' "${as_nobody[@]}" -i host.000001
	refuses 'and a series of theirs is not said to lack a clock' 'Permission denied' "${as_nobody[@]}" -i host --time 10:02,10:05
	rm -r "$public"
else
	skip "another user's recording: that needs root"
fi

finish
