// SPDX-License-Identifier: GPL-2.0-or-later
/* hot-spots TURNS: one hot function with an inlined one in it, two callers, and a recursion. */
#include <stdlib.h>

#define FUNCTION __attribute__((noinline, used))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value)
{
	return value * 2654435761UL + (value >> 7) % 13;
}

static FUNCTION void note(void)
{
	sink++;
}

static FUNCTION void hot(unsigned long turns)
{
	unsigned long value = 1;

	for (unsigned long i = 0; i < turns; i++) {
		value = mix(value);
		sink = value / (i | 1); /* the division */
	}
	note();
}

static FUNCTION void thrice(void)
{
	hot(30000);
	note();
}

static FUNCTION void once(void)
{
	hot(10000);
	for (int i = 0; i < 20000; i++)
		sink = sink / 3 + 1;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static FUNCTION void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		once();
	note();
}

int main(int argc, char **argv)
{
	for (long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 0; turns > 0; turns--) {
		thrice();
		descend(3);
	}
	return 0;
}
