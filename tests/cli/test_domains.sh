# shellcheck shell=bash
# One file for several domains, kernels of unknown slide, pids and threads, and what is said of stacks that are cut.
. "$(dirname "$0")/setup.sh"

for name in a b; do
	printf 'ffffffff81000000 T %s\nffffffff81001000 T _etext\n' $name >$name.map
done
# kernels INPUT OPTION...: the name of each domain's sample, in the order of their ids.
kernels() {
	xenoprof report --by domain,symbol --format csv -i "$@" | awk -F, 'NR > 1 { print $2 == "" ? "-" : $2 }' | xargs
}
guests() {
	scene guests.data "
host()
for n, name in enumerate('$*'.split(), 1): domain(n, name)
for n in range(4): sample(n, kernel=[0xffffffff81000010])"
}
guests web db mail
shows 'all is every guest' '^- a a a$' kernels guests.data --image all=a.map
shows 'a list of ids' '^- a - a$' kernels guests.data --image 1,3=a.map
shows 'and of names' '^- a a -$' kernels guests.data --image 'web, db=a.map'
shows 'a domain that is named wins over all' '^- a b a$' kernels guests.data --image db=b.map --image all=a.map
refuses 'each in a list must be there' "no domain 'ftp'" xenoprof report -i guests.data --image web,ftp=a.map
refuses 'and a list must have one' "no domain ','" xenoprof report -i guests.data --image ,=a.map
must xenoprof archive -i guests.data --image all=a.map --image 2,3=b.map -o packed
shows 'an archive keeps the choice' '^- a b b$' kernels packed
guests all 1,3 mail
shows 'a domain may be called all' '^- a - -$' kernels guests.data --image all=a.map
shows 'or have a comma' '^- - a -$' kernels guests.data --image 1,3=a.map

mkdir -p right/bin wrong
echo 'int main(void) { return 0; }' | must cc -xc -Wl,--build-id -o right/bin/app -
# roots OPTION...: those that the recorder was given.
roots() {
	scene roots.data "
host()
for option in '$*'.split(): guest_root(option)
for n in 1, 2, 3: domain(n); run(n, 'right/bin/app', '/bin/app', $(address_of main right/bin/app))"
}
roots
shows 'a guest root for several' '^main - main$' kernels roots.data --guest-root 1,3=right
shows 'and for all' '^main - main$' kernels roots.data --guest-root 2=wrong --guest-root all=right
must xenoprof archive -i roots.data --guest-root 2=wrong --guest-root all=right -o packed-roots
shows 'in an archive' '^main - main$' kernels packed-roots
roots "2=$PWD/wrong" "all=$PWD/right"
shows 'and as it was recorded' '^main - main$' kernels roots.data

# imported ADDRESS MAP
imported() {
	printf '1 0 1 0 kernel %s\n' ffffffff81000010 "$1" | xenoprof import - -o moved.data &&
		xenoprof report -i moved.data --image "1=$2"
}
into moved.txt imported ffffffffc0001000 a.map
check "an import's slide is unknown" grep 'wrong if KASLR' moved.txt
lacks 'so nothing is promised, and a module shows nothing' 'they are right|WRONG' moved.txt
shows "code beyond the file's text shows a slide" 'probably WRONG.*KASLR' imported ffffffff81400010 a.map
printf '1000 T main\n2000 T _etext\n' >unikernel.map
into fixed.txt imported 1010 unikernel.map
lacks 'a unikernel has none' KASLR fixed.txt

tasks() {
	scene "$1" "
host()
sample(0, user=[1], task=(10, 11), count=$2)
sample(0, user=[1], task=(10, 10), count=3)
sample(0, kernel=[1], task=(0, 0), count=2)
sample(1, kernel=[1])"
}
tasks before.data 4
tasks after.data 5
into tasks.json xenoprof report -i before.data --by pid,thread --format json
holds '--by pid,thread: numbers, and null if they are not known' tasks.json \
	'[.rows[] | [.pid, .thread, .samples]] == [[10, 11, 4], [10, 10, 3], [0, 0, 2], [null, null, 1]]'
shows 'a pid adds up its threads' '^10,7,' xenoprof report -i before.data --by pid --format csv
also 'CSV leaves an unknown one empty' '^,1,'
shows 'a table has both' ' PID +Thread$' xenoprof report -i before.data --by pid,thread
also 'and says what is unknown' ' 1 +\[unknown\] +\[unknown\]$'
shows 'folded stacks' '^pid 10;thread 11;.* 4$' xenoprof report -i before.data --by pid,thread --format folded
shows 'a diff matches threads' ',4,5,11$' xenoprof diff before.data after.data --by thread --format csv

# cuts PYTHON: the notes of a scene that has 100 whole stacks too.
cuts() {
	scene cuts.data "$1; sample(0, user=[1, 2], count=100)"
	xenoprof report -i cuts.data --format folded 2>&1 >/dev/null | grep -E ' are cut '
}
shows 'the stacks that are cut are counted' '50.0% of the stacks are cut short\.$' cuts "
host(depth=2); domain(1); domain(2)
sample(0, kernel=[1], user=[1, 2], cut='deep', count=40)
sample(1, xen=[1], kernel=[1], cut='not read', count=30)
sample(2, user=[1], cut='no tables', count=20)
sample(0, xen=[1, 0], kernel=[1], count=10)"
also 'too deep' '20.0% are cut in the programs of domain 0: .* --depth\.$'
also 'not read' '15.0% are cut in the kernel of domain 1: .* --guest-stacks\.$'
also 'not introspected' '10.0% are cut in the programs of domain 2: .* --introspect\.$'
also "a gap in Xen's part" '5.0% are cut in Xen, for domain 0: .* gap\.$'
shows "opreport has opcontrol's flags" 'larger --callgraph' with_errors opreport session:./cuts.data -c
shows 'at the limit, --depth is not advised' 'can keep\.$' cuts "host(depth=128); sample(0, user=[1], cut='deep')"
guest="host(depth=9); domain(1); sample(1, user=[1], cut='no tables')"
shows 'an introspected guest needs its files' 'with --guest-root\.$' cuts "$guest; introspected(1)"
shows 'unless they were given' 'frame pointers\.$' cuts "$guest; introspected(1); guest_root('all=/')"
shows '--introspect is not advised where it failed' 'frame pointers\.$' cuts "$guest; introspection_failed(1)"
shows "a guest's kernel needs its image" 'the kernel of domain 1: .* --image\.$' cuts \
	"host(depth=9); domain(1); sample(1, kernel=[1], cut='no tables')"
shows 'an old recording gives only the part' 'Xen, for domain 0: .* not say why' cuts \
	"host(depth=9); sample(0, xen=[1], cut='unexplained')"
check 'a Xen with no frame pointers explains its own gaps' test -z "$(cuts "host(depth=9, flags=0); sample(0, xen=[1, 0], kernel=[1])")"
into many.txt cuts "
host(depth=9)
for n in range(1, 101):
    domain(n)
    for why in REASONS: sample(n, user=[1], cut=why); sample(n, kernel=[1], cut=why, count=1 + (n == 50))
pass"
check 'a hundred guests take six lines' test "$(wc -l <many.txt)" = 6
check 'with the largest first' grep 'the kernel of domains 50, 1, 2 and 97 more:' many.txt

finish
