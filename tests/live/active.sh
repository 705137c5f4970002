# shellcheck shell=sh
# Guests that profile themselves.
# shellcheck source=tests/live/dom0.sh
. /usr/local/bin/dom0.sh

needs_guests
for guest in $KINDS; do
	as_typed "$guest" "$guest"
done

finish
