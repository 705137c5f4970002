// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What our objects and Debian's static libraries take from a newer glibc than 2.17, for "make portable". Each is
 * declared here under a name of its own, since the newer headers redirect some of these names to others.
 */
#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Declare glibc 2.17's function of that name, as old_NAME. */
#define OLD(type, name, ...) type old_##name(__VA_ARGS__) __asm__(#name)
/* Begin to define the newer function of that name. */
#define NEW(type, name, ...) \
	type new_##name(__VA_ARGS__) __asm__(#name); \
	type new_##name(__VA_ARGS__)

/* C23's versions also take the prefix 0b. */
#define C23_STRTO(type, name) \
	OLD(type, name, const char *text, char **end, int base); \
	NEW(type, __isoc23_##name, const char *text, char **end, int base) \
	{ \
		return old_##name(text, end, base); \
	}
#define C23_SCANF(source_type, name) \
	OLD(int, __isoc99_v##name, source_type source, const char *format, va_list arguments); \
	NEW(int, __isoc23_##name, source_type source, const char *format, ...) \
	{ \
		va_list arguments; \
		va_start(arguments, format); \
		const int count = old___isoc99_v##name(source, format, arguments); \
		va_end(arguments); \
		return count; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

C23_STRTO(long, strtol)
C23_STRTO(long long, strtoll)
C23_STRTO(unsigned long, strtoul)
C23_STRTO(unsigned long long, strtoull)
C23_SCANF(const char *, sscanf)
C23_SCANF(FILE *, fscanf)

OLD(int, fcntl, int fd, int command, ...);

/* On x86-64 the two are the same, and a number is passed as a pointer is. */
NEW(int, fcntl64, int fd, int command, void *argument)
{
	return old_fcntl(fd, command, argument);
}

NEW(int, memfd_create, const char *name, unsigned int flags)
{
	return (int)syscall(SYS_memfd_create, name, flags);
}

NEW(ssize_t, getrandom, void *bytes, size_t size, unsigned int flags)
{
	return syscall(SYS_getrandom, bytes, size, flags);
}

NEW(uint32_t, arc4random, void)
{
	uint32_t number;

	if (new_getrandom(&number, sizeof(number), 0) != sizeof(number))
		abort();
	return number;
}

NEW(void *, reallocarray, void *block, size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size)) {
		errno = ENOMEM;
		return NULL;
	}
	return realloc(block, size);
}

/* A descriptor that stayed open in a helper would keep a session alive, so a failure ends the process. */
NEW(void, closefrom, int lowest)
{
	DIR *list = opendir("/proc/self/fd");

	if (!list)
		abort();
	for (const struct dirent *entry = readdir(list); entry; entry = readdir(list)) {
		const int fd = (int)old_strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.' && fd >= lowest && fd != dirfd(list))
			close(fd);
	}
	closedir(list);
}
