# shellcheck shell=bash
# What needs a terminal: top, colour and the live count, under a tmux server of our own.
. "$(dirname "$0")/setup.sh"

socket=$(mktemp -u)
terminal() {
	tmux -S "$socket" -f /dev/null "$@"
}
open() {
	terminal new-session -d -x 120 -y 30 "bash -c '$1; echo status \$?; sleep 60'"
}
close() {
	terminal kill-server
	socket=$(mktemp -u)
}
on_screen() {
	terminal capture-pane -p -e | grep -E -e "$1"
}
sees() {
	check "$1" eventually 20 on_screen "$2"
}
trap 'terminal kill-server 2>/dev/null' EXIT

must xenoprof import "$DATA/samples.txt"
refuses 'top needs a terminal' 'needs a terminal' xenoprof top -i xenoprof.data
open "xenoprof top -i xenoprof.data --image 1=$DATA/System.map"
sees 'top shows domains' '80.00% +4 .* 1'
sees 'and functions' '60.00% .*tcp_sendmsg'
terminal send-keys Down Enter
sees 'Enter drills down' 'Functions of domain 2'
terminal send-keys Left Enter v
sees 'keys choose the view' 'vCPUs of domain 1'
terminal send-keys q
sees 'q quits' 'status 0'
close

long=$(printf 'in%.0s' {1..100})
echo "namespace $long { void ${long}_end() {} } int main() { $long::${long}_end(); }" >long.cc
must g++ -g -Wl,--build-id -o long long.cc
scene long.data "host(depth=8); event(1); run(0, 'long', '$PWD/long'); leaf = BASE + 0x$(nm long | awk '/_endEv/ { print $1 }')
sample(0, user=[leaf, BASE + $(address_of main long) + 9], task=(7, 7))"
open 'xenoprof top -i long.data'
sees 'top shortens a long name' ' long +inin.*\.\.\..*_end\(\)'
terminal send-keys f Enter
sees 'Enter on a function shows its callers' '100.00% .* long +main'
terminal send-keys Escape
sees 'Escape goes back' '^Functions$'
terminal send-keys a
sees 'and a annotates it' '100.00% +1 +[0-9a-f]+  push'
terminal send-keys a NPage
sees 'where a page can be turned' '^Code of '
check 'to the last instruction' eventually 20 sh -c "tmux -S $socket capture-pane -p | sed -n 4p | grep -w ret"
close
open 'xenoprof top -i xenoprof.data --image 1='"$DATA/System.map"
sees 'where top has no code' tcp_sendmsg
terminal send-keys f a
sees 'it says so, and goes on' 'The code of .* was not found'
close
open 'xenoprof report -i long.data -o whole.txt; xenoprof report -i long.data'
sees 'a report on a terminal shortens it too' ' long +inin.*\.\.\..*_end\(\)'
check 'and a file has it whole' grep -F "$long::${long}_end()" whole.txt
close

open 'xenoprof report'
sees 'a terminal gets colour' $'\033\\[1m'
close
open 'NO_COLOR=1 xenoprof report'
must eventually 20 on_screen 'status 0'
terminal capture-pane -p -e >screen.txt
lacks 'but not with NO_COLOR' $'\033' screen.txt
close

scene busy.data 'host(); event(1)
for id in range(1, 200): sample(id, kernel=[1], count=id); spent(id, id / 1000, id / 500 * (id == 199))'
open 'xenoprof report -i busy.data --notes none'
sees 'a long report ends' 'status 0'
check 'with its first line still on the screen' on_screen '^Finding: domain 199 waited .* behind many domains'
check 'and says what it has left out' on_screen ' in 1[0-9]{2} more rows'
close
open 'NO_COLOR=1 xenoprof report -i busy.data --top all --notes none --by domain'
sees '--top all leaves nothing out' ' 0.01% +1 +1$'
close
open 'xenoprof top -i busy.data'
sees 'top shows use and steal' ' 0.20 +0.40 +199'
close

needs_perf_event
if [ "$(id -u)" = 0 ]; then
	"$BUILD/tests/workload" split 60 &
	open 'xenoprof top -d 0.5'
	sees 'top samples live' 'workload +sixty'
	kill $!
	close
	open 'xenoprof record -o live.data'
	sees 'record counts as it goes' '[0-9]+ samples'
	terminal send-keys C-c
	sees 'until Ctrl-C' 'status 0'
else
	skip 'top, live: that needs root'
fi

finish
