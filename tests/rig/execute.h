/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the agents of Xen's guests and of KVM's share: running a command that the host has sent. */
#ifndef RIG_EXECUTE_H
#define RIG_EXECUTE_H

#include <err.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 256, MAX_COMMAND_SIZE = 4000, BOOT_SECONDS = 180, FAILED = 125 };

/* Put the words end to end, each with its NUL, and return their size. */
static inline size_t pack_words(char *const *argv, char words[MAX_COMMAND_SIZE])
{
	size_t size = 0;

	for (; *argv; size += strlen(*argv++) + 1)
		if (!memccpy(words + size, *argv, 0, MAX_COMMAND_SIZE - size))
			errx(FAILED, "the command is too long; use --add for a script");
	return size;
}

/* Output goes to a file, so that a command may leave others running. */
static inline int execute(char *words, unsigned int size, int output)
{
	char *argv[MAX_WORDS + 1] = {0};
	int count = 0, status = 0;

	for (char *word = words; word < words + size && count < MAX_WORDS; word += strlen(word) + 1)
		argv[count++] = word;
	if (!count)
		return FAILED;

	pid_t pid = fork();
	if (!pid) {
		dup2(output, STDOUT_FILENO);
		dup2(output, STDERR_FILENO);
		if (count == 1)
			execlp("sh", "sh", "-c", argv[0], NULL);
		else
			execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#endif
