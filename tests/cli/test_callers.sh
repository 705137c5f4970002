# shellcheck shell=bash
# Totals, callers, callees, filters and keys, on a scene whose every figure is known.
. "$(dirname "$0")/setup.sh"

must cc -O1 -g -Wl,--build-id -o app "$TOP/tests/workloads/hot-spots.c"
printf 'ffffffff8100%s000 T %s\n' 1 _stext 2 entry_SYSCALL_64 3 do_exit 4 do_page_fault 5 _etext >System.map
printf 'ffff82d04020%s000 T %s\n' 0 _stext 1 lstar_enter 2 pv_hypercall 3 do_multicall 4 do_mmuext_op 5 do_mmu_update \
	6 put_page 7 do_softirq 8 _etext >xen.map
places=$(nm app | cat - System.map xen.map | awk '$2 ~ /^[tT]$/ && $3 ~ /^[a-z][a-zA-Z_0-9]*$/ {
	print $3 " = 0x" $1 " + 1" ($1 ~ /^0/ ? " + BASE" : "") }')
scene s.data "host(depth=64); event(1); domain(1, 'web'); $places
run(0, 'app', '$PWD/app'); process(8, 'other')
facts.append(fact(30, (0, 7, 9, 1), 'worker'))
mine, worker = (7, 7), (7, 9)
sample(0, user=[hot, thrice, main], task=mine, count=30)
sample(0, user=[hot, once, descend, descend, descend, main], task=worker, count=10)
sample(0, user=[once, descend, descend, main], task=worker, count=10)
sample(0, kernel=[do_page_fault], user=[hot, thrice, main], task=mine, count=5)
sample(0, xen=[put_page, do_mmuext_op, pv_hypercall, lstar_enter], kernel=[do_page_fault], user=[hot, thrice, main], task=mine, count=20)
sample(0, xen=[put_page, do_mmu_update, do_multicall, pv_hypercall, lstar_enter], kernel=[do_exit], task=(8, 8), count=15)
sample(0, xen=[do_softirq], kernel=[do_exit], task=(8, 8), count=10)"
images=(-i s.data --xen xen.map --image "0=System.map")

# rows OPTION... FILTER: one line, of each row by that jq filter.
rows() { xenoprof report "${images[@]}" --format json "${@:1:$#-1}" | jq -r "[.rows[] | ${*: -1}] | join(\", \")"; }
# gives NAME WANTED OPTION... FILTER
gives() { shows "$1" "^$2\$" rows "${@:3}"; }
own='"\(.symbol) \(.samples)"' both='"\(.symbol) \(.total)/\(.samples)"'

gives 'totals stand beside own time, and a recursion counts once' 'main 75/0, hot 65/40, thrice 55/0, once 20/10, descend 20/0' \
	--children --mode user "$both"
gives 'callers' 'thrice 55, once 10' --callers hot "$own"
gives "callers cross from Xen to the kernel" 'do_page_fault 20, do_exit 15' --callers lstar_enter "$own"
gives 'and callees from a program to the kernel' 'do_page_fault 25' --callees hot "$own"
shows 'a table has the tree' '^ *57\.14% +20 +user .* thrice$' xenoprof report "${images[@]}" --callers put_page
xenoprof report "${images[@]}" --callers put_page --min-share 50 | sed -n '/is above its callers/,$p' >tree.txt
lacks 'which --min-share prunes' do_mmu_update tree.txt
scene nameless.data 'host(depth=8); event(1); sample(0, kernel=[0xffffffff81003001], user=[0x1000, 0x2000, 0x3000])'
into tree.txt xenoprof report -i nameless.data --image 0=System.map --callers do_exit
check 'a run of frames with no names is one line of it' test "$(grep -c '% .* user  *\[' tree.txt)" = 1
refuses 'a mistyped function gets the names that are like it' 'put_page' xenoprof report "${images[@]}" --callers put_pag

gives '--symbol leaves a share as it was' 'hot 40' --symbol hot '"\(.symbol) \(.percent + 0)"'
gives 'and a total' 'do_page_fault 25/5' --children --symbol 'do_page_*' "$both"
gives '--process' 'put_page 15, do_softirq 10' --process other "$own"
gives '--pid and --mode together' 'put_page 20' --pid 7 --mode xen "$own"
for format in table csv folded trace firefox html; do
	into "filtered.$format" xenoprof report "${images[@]}" --process app --format $format
	lacks "a filter holds in the format $format" do_softirq "filtered.$format"
done
refuses 'a mode that is none' "'kernal' is none" xenoprof report "${images[@]}" --mode kernal
gives 'a list may be long' 'hot 40' --symbol "$(seq -s, -f 'f%g' 15000),hot" "$own"

gives 'the key thread has its name' '7 app 55, 8 other 25, 9 worker 20' --by thread '"\(.thread) \(.thread_name) \(.samples)"'
gives 'the key hypercall sees into a multicall' 'mmuext_op 20, mmu_update 15, null 10' --mode xen --by hypercall '"\(.hypercall) \(.samples)"'
gives 'the key address' '0xffff82d040206001 35' --symbol put_page --by address '"\(.address) \(.samples)"'

into names.txt xenoprof script --names "${images[@]}"
check 'script --names has each sample, as perf has it' test "$(grep -c -E '^[a-z]+ +[0-9]+/[0-9]+ +\[[0-9]{3}\] +[0-9]+\.[0-9]{6}: +1000000 timer: $' names.txt)" = 100
shows "under its thread's name" '^worker +7/9 ' cat names.txt
also 'with the frames of Xen' $'^\tffff82d040206001 put_page\\+0x1 \\(\\[xen\\]\\)$'
also 'of the kernel' $'^\tffffffff81003001 do_exit\\+0x1 \\(\\[kernel\\.kallsyms\\]\\)$'
also 'and of the program' " thrice\\+0x1 \\($PWD/app\\)\$"
refuses 'its filters need it' 'need --names' xenoprof script -i s.data --pid 7
scene odd.data 'host(); event(1); domain(1, "my web"); process(3, "# x"); sample(0, kernel=[1], task=(3, 3)); sample(1, kernel=[1])'
shows "a guest's tasks stay apart from dom0's" '^d1:my_web:\[unknown\] +10000000/10000000 ' xenoprof script --names -i odd.data
also 'and no name makes a comment' '^_# x +3/3 '

opreport -c session:./s.data 2>/dev/null | awk '$NF == "hot" && /^[0-9]/ { print $1 } $NF == "[self]" && $(NF - 1) == "hot" { print $1, $2 }' >whole.txt
self_of_hot() { opreport -c -i hot session:./s.data | awk '$NF == "hot" && /^[0-9]/ { print $1 } $NF == "[self]" { print $1, $2 }'; }
prints "opreport -c -i leaves a function's own part as it was" whole.txt self_of_hot

finish
