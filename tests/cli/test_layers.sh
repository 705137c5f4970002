# shellcheck shell=bash
# The check of the layers finds each kind of use that it forbids. "make lint-layers" runs it on the real tree.
. "$(dirname "$0")/setup.sh"

# add FILE TEXT: a source of a small tree, with its object.
add() {
	mkdir -p "$(dirname "tree/$1")" "$(dirname "objects/$1")"
	echo "$2" >"tree/$1"
	[[ $1 == *.h ]] || cc -c -Itree/libxenoprof{,/include} -o "objects/${1%.c}.o" "tree/$1"
}

# finds NAME PATTERN FILE TEXT: the tree with that file has this fault.
finds() {
	add "$3" "$4"
	ends_with 1 "$1" "$2" "$TOP/scripts/check-layers" tree objects
	rm "tree/$3"
}

add libxenoprof/include/xenoprof.h 'void xp_open(void);'
add libxenoprof/base/base.h ''
add libxenoprof/host/host.h '#include "base/base.h"'
add libxenoprof/symbols/symbols.h ''
add libxenoprof/resolve/resolver.c 'void xp_resolve(void) {}'
add libxenoprof/oprofile/daemon.c 'void xp_serve(void) {}'
add libxenoprof/api/open.c 'void xp_resolve(void); void xp_open(void) { xp_resolve(); }'
add xenoprof/main.c $'#include "xenoprof.h"\nvoid run(void) { xp_open(); }'
add oprofile-xen-patch/oprofiled.c 'void xp_serve(void); void serve(void) { xp_serve(); }'
check 'uses that go down pass' "$TOP/scripts/check-layers" tree objects

finds 'an include that goes up' 'base/bad.h: uses host/host.h of host/' libxenoprof/base/bad.h '#include "host/host.h"'
finds 'by a relative path too' 'uses ../host/host.h of host/' libxenoprof/base/bad.h '#include "../host/host.h"'
finds 'one to a folder on the same line' 'not below recording/' libxenoprof/recording/bad.h '#include "symbols/symbols.h"'
finds 'a call that goes up, with no include' 'host/bad.c: uses xp_resolve of resolve/' libxenoprof/host/bad.c \
	'void xp_resolve(void); void bad(void) { xp_resolve(); }'
finds 'a public function that is called from below' 'uses xp_open of api/' libxenoprof/oprofile/bad.c \
	'void xp_open(void); void bad(void) { xp_open(); }'
finds 'a call from recording to reading' 'meet only in the file' libxenoprof/source/bad.c \
	'void xp_resolve(void); void bad(void) { xp_resolve(); }'
finds 'a command that includes a private header' 'uses base/base.h of base/, which is not public' xenoprof/bad.h \
	'#include "base/base.h"'
finds "xenoprof calling what only OProfile's commands may" 'uses xp_serve of oprofile/, which is not public' xenoprof/bad.c \
	'void xp_serve(void); void bad(void) { xp_serve(); }'
finds 'a folder that is in no layer' 'misc/bad.h: is in no layer' libxenoprof/misc/bad.h ''

finish
