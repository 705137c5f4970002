# shellcheck shell=sh
# Active guests, with the steps in any order. They must be the boot's first guests, domains 1 and 2.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_pv
needs_pvh
fresh_guest pv
fresh_guest pvh
unlisted='this is domain 1, and dom0 has not made it.*opcontrol --start-daemon --active-domains=0,1$'
shows 'a guest before dom0 is told its id and the command' "$unlisted" sh -c '! guest-run pv opcontrol --start-daemon'
must opcontrol --start
shows 'and so is one that dom0 left out' "$unlisted" sh -c '! guest-run pv opcontrol --start'
check 'that command works, with sampling already on' opcontrol --start-daemon --active-domains=0,1
ends_with 1 '--active-domains in a guest' '--active-domains is for dom0, and this is domain 1' guest-run pv opcontrol --start-daemon --active-domains=0,1
ends_with 1 '--passive-domains in a guest' '--passive-domains is for dom0' guest-run pv opcontrol --start-daemon --passive-domains=2
refuses 'a domain in both lists' 'domain 2 is in both the active and the passive list' opcontrol --start-daemon --active-domains=pvh --passive-domains=2
shows 'the status shows a guest that is absent' '^1 +pv +active +not-reading ' opcontrol --status
also 'and the refused one still unlisted' '^2 +pvh +unlisted +counted '

must guest-run pv xenoprof record -o /tmp/own.data -- workload split 1
guest_json pv /tmp/own.data late
holds 'xenoprof record works in a guest that comes late' late.json 'total(in_split) > 300 and adds_up'
must guest-run pv opcontrol --start
shows 'the status shows it reading once it is back' '^1 +pv +active +reading +[1-9][0-9]+ +0 +[1-9][0-9]+ +0$' opcontrol --status

# dom0 leaves and comes back under a guest that goes on.
must opcontrol --shutdown
shows 'a guest is told that dom0 has gone' "no longer in dom0's --active-domains" guest-run pv opcontrol --status
must opcontrol --start-daemon --active-domains=pv --rate=5000
must guest-run pv 'opcontrol --stop; opcontrol --reset'
shows 'a guest that starts before dom0 is told what is missing' 'dom0 is not sampling yet.*opcontrol --start' guest-run pv opcontrol --start
must opcontrol --reset
must opcontrol --start
must guest-run pv 'kill -STOP $(cat /var/lib/oprofile/lock); workload callers 8; kill -CONT $(cat /var/lib/oprofile/lock)'
must opcontrol --stop
must guest-run pv opcontrol --stop
guest_json pv "$SESSION" stopped-own
session_json stopped
holds "a guest whose reader is stopped loses its own samples" stopped-own.json 'adds_up and .lost > 1000 and total(.symbol == "callee") > 1000'
holds "while dom0 loses none of them" stopped.json "adds_up and .lost == 0 and total(.domain == 1) >= $(jq .taken stopped-own.json)"

must opcontrol --start
must xl reboot pv
must eventually 120 sh -c '[ "$(xl domid pv)" = 3 ]'
must rig-agent wait pv
check 'a name follows its domain through a reboot' guest-run pv xenoprof record -g -o /tmp/own.data -- workload split 0.5
also 'a guest is told that dom0 takes no stacks' --callgraph
shows 'the status has both lives' '^1 +pv +active +gone ' opcontrol --status
also 'the second one too' '^3 +pv +active +not-reading +[1-9]'

fresh_session
must opcontrol --start --active-domains=pv --hide-xen --callgraph=32
must guest-run pv xenoprof record -g -o /tmp/own.data -- workload hypercalls 1
guest_json pv /tmp/own.data hidden
holds "--hide-xen leaves Xen's work counted and nameless" hidden.json 'total(.mode == "xen") > 100 and total(.mode == "xen" and .symbol != null) == 0 and notes("hide-xen")'
shows 'a guest gets its own stacks' ';main;hypercalls;ioctl;.*;privcmd_ioctl' guest-run pv 'xenoprof report -i /tmp/own.data --format folded'
must opcontrol --shutdown

finish
