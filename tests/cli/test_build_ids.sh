# shellcheck shell=bash
# Files that are found by their build-ids: in local folders, and on a debuginfod that runs on loopback.
. "$(dirname "$0")/setup.sh"

export no_proxy=127.0.0.1
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait' EXIT

mkdir -p served empty
cat >app.c <<'END'
int puts(const char *);
static int hot(void) { return puts(WORD); }
int main(void) { return hot(); }
END
must cc -g -DWORD='"a"' -Wl,--build-id -o app app.c
must objcopy --only-keep-debug app served/app.debug
must strip -o served/app app
must cc -DWORD='"b"' -Wl,--build-id -o served/plain app.c
must cc -g -DWORD='"c"' -Wl,--build-id -o unserved app.c
must cc -g -DWORD='"d"' -shared -fPIC -Wl,--build-id -o served/xen app.c
id=$(build_id_of app) hot=$(address_of hot app)
stub=0x$(objdump -d app | sed -n 's/ <puts@plt>:$//p')

scene gone.data "host(); run(0, 'app', '/gone/app', $hot, $stub)"
scene stripped.data "host(); run(0, 'app', '$PWD/served/app', $hot)"
scene plain.data "host(); run(0, 'served/plain', '/gone/plain', $(address_of hot served/plain))"
scene unserved.data "host(); run(0, 'unserved', '/gone/unserved', $hot)"
scene guest.data "host(); domain(1); run(1, 'app', '/bin/app', $hot)"
scene xen.data "host(xen='$(build_id_of served/xen)'); sample(0, xen=[$(address_of hot served/xen)])"

report() {
	xenoprof report --by symbol,line --format csv -i "$@" 2>&1
}
# unnamed NAME INPUT [OPTION]...
unnamed() {
	into unnamed.csv report "${@:2}"
	lacks "$1" '^hot,' unnamed.csv
}
# place FILE PATH
place() {
	mkdir -p "$(dirname "$2")" && cp "$1" "$2"
}

tree=.build-id/${id:0:2}/${id:2}
for path in "usr/lib/debug/$tree.debug" "usr/lib/debug/$tree" "usr/lib/$tree"; do
	rm -rf root
	place app "root/$path"
	shows "a file in ${path/$tree/.build-id}" '^hot,app.c:2,' report gone.data --symfs root
done
place app ".debug/$tree/elf"
shows "one in perf's cache" '^hot,app.c:2,' report gone.data
shows 'which serves a guest too' '^hot,app.c:2,' report guest.data --guest-root 1=empty
unnamed 'but --symfs keeps it out' gone.data --symfs empty
place unserved ".debug/$tree/elf"
unnamed 'another build there is not used' gone.data
rm -r .debug

# A server that answers with the file "answer", or never if there is none. It notes each request.
cat >mock.py <<'END'
import http.server, os, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path, flush=True)
        if not os.path.exists("answer"):
            threading.Event().wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(open("answer", "rb").read())
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
open("mock.port", "w").write(str(server.server_port))
server.serve_forever()
END
python3 mock.py >>requests.txt 2>/dev/null &
mock=$!
servers+=("$mock")
must eventually 60 test -s mock.port
mock_url=http://127.0.0.1:$(cat mock.port)
# Forget what has been fetched, and what has been asked.
afresh() {
	rm -rf "$DEBUGINFOD_CACHE_PATH"
	: >requests.txt
}
export DEBUGINFOD_CACHE_PATH=$PWD/cache

cp unserved answer
DEBUGINFOD_URLS=$mock_url unnamed 'a download of another build is not used' gone.data
check 'and a note says so' grep 'debuginfod gave .* not the build' unnamed.csv
afresh
scene whole.data "host(); run(0, 'served/plain', '$PWD/served/plain', $hot)"
DEBUGINFOD_URLS=$mock_url must xenoprof report -i whole.data
check 'nothing is asked for a program that has its names' test ! -s requests.txt
rm answer
DEBUGINFOD_URLS=$mock_url DEBUGINFOD_TIMEOUT=1 DEBUGINFOD_RETRY_LIMIT=0 into slow.txt xenoprof diff gone.data plain.data
must eventually 60 test -s requests.txt
check 'a server that hangs is asked once' test "$(wc -l <requests.txt)" = 1
check 'and told once' test "$(grep -c 'DEBUGINFOD_URLS.*too slow' slow.txt)" = 1
cp served/app.debug answer
DEBUGINFOD_URLS=$mock_url shows 'the next report asks again' '^hot,app.c:2,' report stripped.data
afresh
if ! grep -qs xen /sys/hypervisor/type && xenoprof record -o probe.data -- true 2>/dev/null; then
	DEBUGINFOD_URLS=$mock_url must xenoprof record -g -o own.data -- sh -c 'seq 3000000 | cksum'
	check 'the recorder asks nothing' test ! -s requests.txt
else
	skip 'the recorder asks nothing: the linux source cannot run'
fi
mkdir no-library
: >no-library/libdebuginfod.so.1
LD_LIBRARY_PATH=no-library DEBUGINFOD_URLS=$mock_url shows 'a missing library is told' 'install libdebuginfod1' report gone.data
kill "$mock"
wait "$mock"
DEBUGINFOD_URLS=$mock_url into dead.txt report gone.data -i plain.data
check 'a server that is down is told once' test "$(grep -c 'DEBUGINFOD_URLS.*refused' dead.txt)" = 1
DEBUGINFOD_URLS=$mock_url shows 'by an archive too' 'DEBUGINFOD_URLS.*refused' xenoprof archive -i gone.data -o lacking

# debuginfod cannot be told to listen on loopback alone, so it gets a network that has nothing else.
if ! unshare -rn ip link set lo up 2>/dev/null; then
	skip 'a real debuginfod: this user cannot make a network namespace'
	finish
	exit
fi
unshare -rn sh -c 'ip link set lo up && exec debuginfod -d :memory: -p 8002 -F served' >debuginfod.log 2>&1 &
server=$!
servers+=("$server")
must eventually 60 grep -q 'started http server' debuginfod.log
online() {
	DEBUGINFOD_URLS=http://127.0.0.1:8002 nsenter -t "$server" -U -n --preserve-credentials "$@"
}
report() {
	online xenoprof report --by symbol,line --format csv -i "$@" 2>&1
}
is_ready() {
	afresh
	online debuginfod-find debuginfo app && online debuginfod-find executable app &&
		online debuginfod-find executable served/plain && online debuginfod-find debuginfo served/xen
}
must eventually 60 is_ready
afresh

shows 'debuginfod names a stripped program' '^hot,app.c:2,' report stripped.data
shows 'and one that is gone' '^hot,app.c:2,' report gone.data
also 'with its stubs' '^puts@plt,'
shows 'one that it has only as an executable' '^hot,,' report plain.data
shows 'Xen' '^hot,app.c:2,' report xen.data
shows 'within --symfs' '^hot,app.c:2,' report gone.data --symfs empty
shows "and within a guest's root" '^hot,app.c:2,' report guest.data --guest-root all=empty
shows 'opreport has them' ' hot$' online opreport session:./gone.data -l
into lacked.csv report unserved.data
lacks 'a file that it lacks is no failure' 'hot|DEBUGINFOD' lacked.csv
must online xenoprof archive -i gone.data -o packed
must online xenoprof archive -i guest.data --guest-root all=empty -o packed-guest
afresh
shows 'an archive keeps what was fetched' '^hot,app.c:2,' xenoprof report -i packed --by symbol,line --format csv
shows "and a guest's names" '^hot,' xenoprof report -i packed-guest --by symbol --format csv
shows "and its lines" '^hot,app.c:2,' xenoprof report -i packed-guest --by symbol,line --format csv

finish
