# shellcheck shell=bash
# The linters and type checks, on all our code. mk/lint.mk says how each is run.
. "$(dirname "$0")/cli/setup.sh"

for linter in format tidy-quick shell python types javascript sparse layers; do
	check "make lint-$linter" make -s -k -j"$(nproc)" -C "$TOP" "lint-$linter"
done

finish
