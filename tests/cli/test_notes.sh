# shellcheck shell=bash
# Which notes a report shows, in which order; and why it is empty.
. "$(dirname "$0")/setup.sh"

scene many.data 'host(flags=0, depth=8); event(1); counts.update(lost=9, missed=900)
for id in range(1, 1001): sample(id, kernel=[1]); sample(id, user=[1])
for text in "ab": facts.append(fact(NOTE, (), text))
sample(0, xen=[1])'
into few.txt xenoprof report -i many.data --top 5
grep '^Note' few.txt >notes.txt
check 'a table has five notes at most' test "$(wc -l <notes.txt)" = 5
shows 'what changes the reading comes first' '^Note: 9 samples .* were lost.*Note: 31% of the timer.s ticks' sh -c 'head -n 2 notes.txt | xargs -d "\n"'
check 'it says how many are left out' grep -E '^[0-9]+ more notes are left out. To see them, add --notes all.$' few.txt
check 'and with --top, 1,000 guests fit in a hundred lines' test "$(wc -l <few.txt)" -lt 100
scene guests.data 'host()
for id in range(1, 1001): sample(id, kernel=[1])'
shows 'those of one kind are one note' "^Note: Domain 1's kernel .* \(999 more like this: domain 2, domain 3, domain 4, \.\.\.\)$" xenoprof report -i guests.data
check 'on standard error too' test "$(xenoprof report -i guests.data --format csv 2>&1 >/dev/null | wc -l)" = 1
into most.txt xenoprof report -i guests.data --top 999
check 'one row that is left out is singular' grep ' in 1 more row$' most.txt
check 'and so is one domain' grep -x 'and 1 more domain' most.txt

into all.json xenoprof report -i many.data --format json --notes none
holds 'JSON has every note' all.json '.notices | length > 1000'
check 'and so has --notes all' diff <(xenoprof report -i many.data --notes all | sed -n 's/^Note: //p') <(jq -r '.notices[]' all.json)
into none.txt xenoprof report -i many.data --notes none
lacks '--notes none has none' '^Note|notes' none.txt
refuses 'any other choice is refused' 'all, few (or|and) none' xenoprof report -i many.data --notes some

# empty TITLE PYTHON SENTENCE [OPTION]...
empty() {
	scene empty.data "$2"
	shows "an empty report: $1" "^Note: The report is empty: $3\$" xenoprof report -i empty.data "${@:4}"
}
empty 'a run shorter than a period' 'host(); event(0.2, period=NS)' \
	'the run was shorter than one period of the timer. Raise -F, or record for longer. The recording has 0 samples \(timer\) in a run of 0.200 s.'
empty 'nothing ran' 'host(); event(2)' 'no sample was taken, since what was sampled hardly ran\..*'
empty 'a rare event' 'host(); event(2, "misses", PMU)' 'no sample was taken, since the event happened less often .* \(misses\) .*'
empty 'other modes' 'host(); event(2, "cycles:u", PMU); counts["filtered"] = 7' 'every sample fell in a mode that the event leaves out\..*'
empty 'a guest that dom0 did not sample' 'host(flags=2); event(2)' 'this guest was given no samples\..*'
empty 'other domains' 'host(); event(2); domain(1, "web"); sample(0, user=[1], count=3)' \
	'the chosen domains did not run. The recording has 3 samples \(timer\) in a run of 2.000 s, and the domains 0 Domain-0, 1 web.' --domain web

finish
