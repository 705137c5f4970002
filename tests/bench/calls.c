// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * calls few SECONDS: 512 functions call each other along 2,000 paths, 10 deep. A few paths are hot and most are not.
 * calls distinct SECONDS: 2,048 functions call each other along a new random path each time, 8 to 24 deep.
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FUNCTIONS = 2048, TURNS = 20000 };
enum { FEW_FUNCTIONS = 512, FEW_PATHS = 2000, FEW_DEPTH = 10 };
enum { LEAST_DEPTH = 8, MOST_DEPTH = 24 };

typedef void step(const uint16_t *path, unsigned int left);
static step *const steps[FUNCTIONS];
static unsigned short seed[3] = {1};

/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
	EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define QUARTER(each, n) SIXTY_FOUR(each, n##0) SIXTY_FOUR(each, n##1) SIXTY_FOUR(each, n##2) SIXTY_FOUR(each, n##3) \
	SIXTY_FOUR(each, n##4) SIXTY_FOUR(each, n##5) SIXTY_FOUR(each, n##6) SIXTY_FOUR(each, n##7)
#define ALL(each) QUARTER(each, 0) QUARTER(each, 1) QUARTER(each, 2) QUARTER(each, 3)
/* clang-format on */

#define DEFINE(n) \
	static void function_##n(const uint16_t *path, unsigned int left) \
	{ \
		if (left) \
			steps[*path](path + 1, left - 1); \
		else \
			for (volatile int turn = TURNS; turn; turn--) \
				continue; \
	}
#define NAME(n) function_##n,

ALL(DEFINE)
static step *const steps[FUNCTIONS] = {ALL(NAME)};

static void choose_path(uint16_t *path, unsigned int depth, unsigned int nr_functions)
{
	for (unsigned int level = 0; level < depth; level++)
		path[level] = (uint16_t)(nrand48(seed) % nr_functions);
}

static void follow_few(time_t end)
{
	static uint16_t paths[FEW_PATHS][FEW_DEPTH];

	for (int path = 0; path < FEW_PATHS; path++)
		choose_path(paths[path], FEW_DEPTH, FEW_FUNCTIONS);
	while (time(NULL) < end) {
		const uint16_t *path = paths[(int)(FEW_PATHS * erand48(seed) * erand48(seed))];

		steps[*path](path + 1, FEW_DEPTH - 1);
	}
}

static void follow_distinct(time_t end)
{
	uint16_t path[MOST_DEPTH] = {0};

	while (time(NULL) < end) {
		const unsigned int depth = LEAST_DEPTH + nrand48(seed) % (MOST_DEPTH - LEAST_DEPTH + 1);

		choose_path(path, depth, FUNCTIONS);
		steps[*path](path + 1, depth - 1);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(1, "usage: calls few|distinct SECONDS");

	const time_t end = time(NULL) + strtol(argv[2], NULL, 10);

	/* Two runs at once take different paths. */
	if (!strcmp(argv[1], "distinct")) {
		seed[1] = (unsigned short)getpid();
		follow_distinct(end);
	} else {
		follow_few(end);
	}
	return 0;
}
