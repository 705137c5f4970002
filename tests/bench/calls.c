// SPDX-License-Identifier: GPL-2.0-or-later
/* calls SECONDS: 512 functions that call each other along 2,000 paths, 10 deep. A few paths are hot and most are not.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { FUNCTIONS = 512, PATHS = 2000, DEPTH = 10, TURNS = 20000 };

typedef void step(const uint16_t *path, unsigned int left);
static step *const steps[FUNCTIONS];

/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
	EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define ALL(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3) \
	SIXTY_FOUR(each, 4) SIXTY_FOUR(each, 5) SIXTY_FOUR(each, 6) SIXTY_FOUR(each, 7)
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

int main(int argc, char **argv)
{
	static uint16_t paths[PATHS][DEPTH];
	unsigned short seed[3] = {1};

	for (int path = 0; path < PATHS; path++)
		for (int level = 0; level < DEPTH; level++)
			paths[path][level] = (uint16_t)(nrand48(seed) % FUNCTIONS);
	for (const time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 1); time(NULL) < end;) {
		const uint16_t *path = paths[(int)(PATHS * erand48(seed) * erand48(seed))];

		steps[*path](path + 1, DEPTH - 1);
	}
	return 0;
}
