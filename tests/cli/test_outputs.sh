# shellcheck shell=bash
# Every command makes its output one way: it writes through, destroys nothing, leaves nothing behind, and can be ended.
. "$(dirname "$0")/setup.sh"
mkdir tmp
export TMPDIR=$PWD/tmp
PATH=$PATH:$BUILD/tests

cp "$DATA/samples.txt" "$DATA/System.map" .
must xenoprof import samples.txt -o six
must xenoprof archive -i six -o six.tar

# Each takes the output's name.
importing() { xenoprof import samples.txt -o "$1"; }
reporting() { xenoprof report -i six -o "$1"; }
diffing() { xenoprof diff six six.tar -o "$1"; }
exiting() { xenoprof exits -i "$DATA/format-1.data" -o "$1"; }
opreporting() { opreport session:./six -o "$1"; }
archiving() { xenoprof archive -i six -o "$1"; }

is_output() {
	if [[ $command = importing || $command = archiving ]]; then
		xenoprof script -i "$1" | diff - samples.txt
	else
		$command - | diff - "$1" && [ -s "$1" ]
	fi
}
through_links() {
	ln -s ../target.tar links/inner.tar && ln -s links/inner.tar outer.tar
	$command outer.tar && [ -L outer.tar ] && is_output target.tar
}
through_descriptors() {
	ln -s /proc/self/fd/1 stdout
	$command stdout >one && $command /dev/fd/3 3>two && $command - >three && [ -L stdout ] && [ ! -e ./- ] &&
		is_output one && is_output two && is_output three
}
through_a_fifo() {
	mkfifo fifo
	cat fifo >piped &
	$command fifo && wait $! && [ -p fifo ] && is_output piped
}
mkdir links
for command in importing reporting diffing exiting opreporting archiving; do
	check "$command follows links, to nothing too" through_links
	check 'and writes through descriptors' through_descriptors
	check 'and through a FIFO' through_a_fifo
	rm -f {links/inner,outer,target}.tar stdout fifo
done
echo first >log
must sh -c 'xenoprof report -i six -o /dev/stdout >>log'
shows 'a descriptor that appends still does' '^first$' head -n 1 log

cp samples.txt text.old
cp samples.txt text
cp "$BUILD/tests/workload" program
sha256sum six six.tar samples.txt System.map text.old program >sums
ln six.tar hard
refuses 'no output is an input: an archive' 'would destroy an input' xenoprof report -i six.tar -o six.tar
refuses 'by another name' 'would destroy an input' xenoprof diff six six.tar -o hard
refuses 'an image' 'would destroy an input' xenoprof report -i six --image 1=System.map -o System.map
refuses 'the text of an import' 'would destroy an input' xenoprof import samples.txt -o samples.txt
refuses 'or the place of its .old' 'would destroy an input' xenoprof import text.old -o text
refuses "a shell's redirection" 'standard output is a recording' sh -c 'xenoprof script -i six >>six'
refuses 'an archive replaces nothing' 'File exists' xenoprof archive -i six -o six.tar
echo earlier >kept.txt
chmod 640 kept.txt
for command in 'xenoprof report -i nowhere' 'xenoprof diff six nowhere' 'opreport session:./nowhere'; do
	# shellcheck disable=SC2086
	refuses "$command fails" 'no recording at' $command -o kept.txt
done
shows 'and leaves the earlier report' '^earlier$' cat kept.txt
must reporting kept.txt
check 'a new one has its mode' [ "$(stat -c %a kept.txt)" = 640 ]
seq 100000 >>kept.txt
ln kept.txt also-kept.txt
must reporting kept.txt
command=reporting check 'and its other names' is_output also-kept.txt

# An archive that waits for its tar, which says when it has been started.
mkdir slow work
printf '#!/bin/sh\necho $$ >tar.pid\nexec sleep 600\n' >slow/tar
chmod +x slow/tar
is_tidy() { [ -z "$(find work tmp -mindepth 1)" ]; }
for signal in TERM HUP KILL; do
	rm -f tar.pid
	PATH=$PWD/slow:$PATH xenoprof archive -i six.tar -o work/out.tar &
	must eventually 60 test -s tar.pid
	is_tidy && verdict 1 'step: there are temporary files'
	kill -$signal $!
	wait $!
	if [ $signal = KILL ]; then
		check 'even SIGKILL leaves no temporary file' eventually 60 is_tidy
	else
		check "SIG$signal leaves no temporary file" is_tidy
	fi
	kill "$(<tar.pid)"
done

# As on NFS.
must cc -shared -fPIC -D_GNU_SOURCE -x c -o no-tmpfile.so - <<'END'
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int refuse(int directory, const char *path, int flags, int mode) __asm__("openat");
int refuse(int directory, const char *path, int flags, int mode)
{
	errno = EOPNOTSUPP;
	return (flags & O_TMPFILE) == O_TMPFILE ? -1 : syscall(SYS_openat, directory, path, flags, mode);
}
END
on_nfs() { LD_PRELOAD=$PWD/no-tmpfile.so "$BUILD/bin/xenoprof" "$@"; }
for _ in 1 2; do
	must on_nfs import samples.txt -o work/data
	must on_nfs report -i work/data -o work/report
done
refuses 'a file system with no nameless files' 'no recording at' on_nfs report -i nowhere -o work/failed
check 'gets the same outputs, and no more' [ "$(echo work/* work/.x*)" = 'work/data work/data.old work/report work/.x*' ]

needs_perf_event

refuses 'a recording spares its images' 'would destroy an input' xenoprof record --image 0=System.map -o System.map -- true
refuses 'and its command' 'would destroy an input' xenoprof record -o program -- ./program split 0.1
must xenoprof record -F 4000 -o profiled -- ./program split 0.2
refuses 'a report spares the programs that were sampled' 'would destroy an input' xenoprof report -i profiled -o program
check 'none of those was harmed' sha256sum -c sums
into piped.json sh -c 'xenoprof record -F 4000 -o - -- sh -c "echo noise; workload split 0.2" | xenoprof report -i - --format json'
holds "a recording goes down a pipe, and its command's output does not" piped.json \
	'adds_up and total(.symbol == "sixty") > 0 and (notes("damaged") | not)'
refuses 'a series cannot' 'a series is many files' xenoprof record -o - --rotate 1 -- true

xenoprof record -o busy -- sh -c 'workload split 0.2; until [ -e done ]; do sleep 0.1; done' 2>/dev/null &
must eventually 60 test -e busy
refuses 'a file in use is left alone' 'busy is being written by another process' xenoprof record -o busy -- true
refuses 'by import too' 'is being written by another process' importing busy
mv busy busy.old
must importing busy
refuses 'and as FILE.old' 'busy.old is being written by another process' importing busy
touch 'done'
must wait $!
shows 'so its recorder keeps its samples' ' sixty$' xenoprof report -i busy.old

# ends_when_told NAME STATUS CONDITION COMMAND...: once the condition holds, SIGTERM ends it with that status.
ends_when_told() {
	"${@:4}" 2>told.txt &
	local pid=$!
	must eventually 60 eval "$3"
	kill -TERM $pid
	eventually 60 test ! -e /proc/$pid/fd/1 || kill -KILL $pid
	wait $pid
	check "$1" [ $? = "$2" ]
}
# Whether xenoprof has its handler for SIGCHLD, which comes after the one for SIGTERM.
is_catching() {
	[ "$(<"/proc/$!/comm")" = xenoprof ] && ((0x$(awk '/^SigCgt/ { print $2 }' "/proc/$!/status") >> 16 & 1))
}
mkfifo unread stalled
ends_when_told 'a signal ends the wait for a reader' 1 is_catching xenoprof record -o unread -- true
exec 3<>stalled
head -c 65536 /dev/zero >&3
ends_when_told 'and the wait for one that has stalled' 1 is_catching xenoprof record -o stalled -- true
check 'saying so' grep 'interrupted while waiting for something to read stalled' told.txt
ends_when_told 'or that has stalled on the messages' 1 is_catching \
	sh -c 'exec xenoprof record --xen System.map -o muted -- true 2>stalled'
exec 3>&-
for status in 0 9; do
	rm -f up
	ends_when_told "an interrupted command's own status of $status is passed on" $status 'test -e up' \
		xenoprof record -o told -- sh -c "trap 'exit $status' TERM; touch up; while :; do sleep 0.1; done"
done
ends_when_told 'one that will not end gives no success' 143 'test -s deaf.pid' \
	xenoprof record -o told -- sh -c 'trap "" TERM; echo $$ >deaf.pid; exec sleep 600'
kill -KILL "$(<deaf.pid)"

finish
