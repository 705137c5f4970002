# shellcheck shell=bash
# Whatever file the user has, and no name from a wrong one.
. "$(dirname "$0")/setup.sh"

must xenoprof import "$DATA/samples.txt"
reads_like_the_map() {
	shows "$1" '^1,[^,]*,tcp_sendmsg,3,' xenoprof report --format csv --image "1=$2"
}

for packer in gzip xz zstd; do
	$packer <"$DATA/System.map" >"packed-$packer"
	reads_like_the_map "a map packed with $packer" "packed-$packer"
done
sort -r "$DATA/System.map" | sed 's/^[0-9a-f]*/\U&/' >shuffled
reads_like_the_map 'unsorted, in upper case' shuffled
cat >kernel.s <<'END'
	.skip 0x100
	.globl tcp_sendmsg
	.type tcp_sendmsg, @function
tcp_sendmsg:
	.fill 0x28, 1, 0x90
	.size tcp_sendmsg, . - tcp_sendmsg
	.skip 0x300
END
must cc -g -nostdlib -static -Wl,-Ttext=0xffffffff81000000,-e0,--build-id -o kernel kernel.s
shows "an address beyond a symbol's end is unknown" '^1,,,2,' xenoprof report --format csv --image 1=kernel
also 'and one within is named' '^1,kernel,tcp_sendmsg,2,'
also 'with nothing to check it by, the image is unverified' 'unverified'
nm -S kernel >sizes.nm
shows "nm's sizes count too" '^1,sizes.nm,tcp_sendmsg,2,' xenoprof report --format csv --image 1=sizes.nm
shows 'the report ends with the share that has names' '^ +50.0% +1$' xenoprof report --image 1=kernel
echo 'ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package' >placeholder
refuses "Debian's placeholder" 'placeholder' xenoprof report --image 1=placeholder
: >empty
refuses 'an empty image' 'empty is empty' xenoprof report --image 1=empty

vmlinuz=$(echo "$BUILD"/debian/dom0/boot/vmlinuz-*)
if [ -f "$vmlinuz" ]; then
	echo '1 0 1 0 kernel ffffffff81000000' | xenoprof import - -o start.data
	shows "a compressed kernel's own list is read" ',(startup_64|_stext|_text),1,' xenoprof report -i start.data --format csv --image "1=$vmlinuz"
else
	skip 'a compressed kernel: "make rig" fetches one'
fi

needs_perf_event
build() {
	must c++ -O1 -g -DTURNS="$1" -Wl,--build-id -o program "$DATA/program.cc"
}
named() {
	shows "$1" '^0,program,shapes::Circle::spin\(long\),' xenoprof report --format csv "${@:2}"
}
unnamed() {
	into unnamed.txt with_errors xenoprof report --format csv
	must grep '^0,program,' unnamed.txt
	lacks "$1" 'Circle' unnamed.txt
}

build 600000000L
# The copy that runs is stripped, so that the recording keeps no names, and all must come from the files.
mv program whole
strip -o program whole
must xenoprof record -g -- ./program
mv whole program
named 'C++ is demangled'
also 'and Rust' ',mine(\[[0-9a-f]+\])?::spin,'
shows '--by line' 'program.cc:5$' xenoprof report --by line
shows 'opreport -g' 'program.cc:[35] .*shapes::Circle::spin' opreport session:./xenoprof.data -l -g
for format in table json folded; do
	into "here.$format" with_errors xenoprof report --format $format
done
into here.lines xenoprof report --by line
prints '--symfs / equals no option' here.table with_errors xenoprof report --symfs /
must xenoprof archive -o packed.tar.gz
must oparchive -o oparchived session:./xenoprof.data
into here.opreport opreport session:./xenoprof.data -l

cp program whole
objcopy --compress-debug-sections=zstd program
prints 'DWARF that is compressed with zstd gives the same lines' here.lines xenoprof report --by line
cp whole program
objcopy --only-keep-debug program program.debug
strip program
unnamed 'a stripped program has no names'
check 'but a hint' grep 'program is stripped' unnamed.txt
objcopy --add-gnu-debuglink=program.debug program
named 'until its debuglink leads to them'
cp program stripped

mkdir flat
cp program.debug flat/any-name
build 5L
unnamed 'another build gives no names'
check 'but says so' grep 'program is not the build that ran (build-id' unnamed.txt
check 'and leaves raw addresses' grep -E '^0,program,[^,]*0x[0-9a-f]+|^0,program,.*,0x[0-9a-f]+' unnamed.txt
rm program program.debug
named 'a flat directory of debug files works by build-id' --symfs flat

mkdir elsewhere
tar -xf packed.tar.gz -C elsewhere
for format in table json folded; do
	prints "an archive gives the same $format without the files" "here.$format" with_errors xenoprof report -i elsewhere --format $format
done
prints 'and the same lines' here.lines xenoprof report -i elsewhere --by line
prints "so does oparchive's" here.opreport opreport archive:./oparchived -l

# The decoys are the right files, outside the jail.
cp whole program
cp whole program.debug
cp kernel decoy-kernel
jail=$PWD/jail
mkdir -p "$jail$PWD"
# stays_inside NAME STATUS PATTERN COMMAND...
stays_inside() {
	local name=$1 status=$2 pattern=$3
	shift 3
	rm -f opened.txt
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 ends_with "$status" "$name: the command does its work" "$pattern" \
		strace -f -y -e trace=open,openat,openat2 -o opened.txt "$@"
	cp "$LAST" jailed.txt
	grep -E '= [0-9]+<' opened.txt | sed 's/.*= [0-9]*<//' >files.txt
	lacks "$name: no decoy is opened" "^$PWD/(program|decoy)|^/usr/lib/debug" files.txt
	lacks "$name: no decoy's name is shown" 'Circle|tcp_sendmsg' jailed.txt
}
stays_inside 'a missing file' 0 ' program ' xenoprof report --symfs jail
stays_inside "opreport's --root" 0 ' program ' opreport session:./xenoprof.data -l --root jail
ln -s "$PWD/program" "$jail$PWD/program"
stays_inside 'an absolute link' 0 ' program ' xenoprof report --symfs jail
ln -sf "$(printf '../%.0s' {1..30})$PWD/whole" "$jail$PWD/program"
stays_inside 'a link through ..' 0 ' program ' xenoprof report --symfs jail
rm "$jail$PWD/program"
cp stripped "$jail$PWD/program"
ln -s "$PWD/program.debug" "$jail$PWD/program.debug.link"
stays_inside 'a debuglink' 0 'program is stripped' xenoprof report --symfs jail --by line,symbol
must xenoprof import "$DATA/samples.txt" -o kernel.data
stays_inside 'a kernel' 1 'decoy-kernel within jail: No such file' xenoprof report -i kernel.data --symfs jail --image 1=../decoy-kernel
stays_inside 'Xen' 1 'decoy-kernel within jail: No such file' xenoprof report -i kernel.data --symfs jail --xen "$PWD/decoy-kernel"
cp whole "$jail$PWD/program.debug"
named 'what is inside is used' --symfs jail
mkdir -p jail/a/b
mv "$jail$PWD/program.debug" jail/a/moved
ln -s ./b/../../../a/b/../moved jail/a/up
ln -s /a/b jail/folder
ln -s /folder/../up "$jail$PWD/program.debug"
named 'also through links, which are followed as from the root' --symfs jail
ln -s circle jail/circle
refuses 'a circle of links ends' 'Too many levels' xenoprof report -i kernel.data --symfs jail --xen /circle

finish
