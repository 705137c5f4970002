// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs commands in a guest of KVM, through a virtual socket.
 *
 *   kvm-agent serve                 in the guest
 *   kvm-agent wait CID              on the host: until the guest with that address serves
 *   kvm-agent run CID COMMAND...    on the host
 *
 * The host sends the words of the command, and closes its side. The guest answers with the status, as one byte, and
 * then the output.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <linux/vm_sockets.h>

#include "execute.h"

enum { PORT = 1024 };

static struct sockaddr_vm address_of(unsigned int cid)
{
	return (struct sockaddr_vm){.svm_family = AF_VSOCK, .svm_port = PORT, .svm_cid = cid};
}

static void copy_rest(int from, int to)
{
	char bytes[1 << 14];

	for (ssize_t got; (got = read(from, bytes, sizeof(bytes))) > 0;)
		if (write(to, bytes, (size_t)got) != got)
			err(FAILED, "write");
}

static void answer(int peer)
{
	char words[MAX_COMMAND_SIZE + 1] = "";
	const ssize_t size = recv(peer, words, MAX_COMMAND_SIZE, MSG_WAITALL);
	const int output = memfd_create("output", MFD_CLOEXEC);

	if (size <= 0)
		return;

	const unsigned char status = (unsigned char)execute(words, (unsigned int)size, output);

	if (write(peer, &status, sizeof(status)) != sizeof(status))
		err(FAILED, "write");
	lseek(output, 0, SEEK_SET);
	copy_rest(output, peer);
}

static _Noreturn void serve(void)
{
	const struct sockaddr_vm address = address_of(VMADDR_CID_ANY);
	const int listener = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (listener < 0 || bind(listener, (const void *)&address, sizeof(address)) || listen(listener, SOMAXCONN))
		err(FAILED, "listen");
	signal(SIGCHLD, SIG_IGN);
	signal(SIGINT, SIG_DFL);
	for (;;) {
		const int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (peer >= 0 && !fork()) {
			signal(SIGCHLD, SIG_DFL);
			answer(peer);
			_exit(0);
		}
		close(peer);
	}
}

/* -1 if the guest does not answer within so many seconds. */
static int connect_to(const char *cid, long seconds)
{
	const struct sockaddr_vm address = address_of((unsigned int)strtoul(cid, NULL, 10));
	const struct timeval patience = {.tv_sec = seconds};
	const int peer = socket(AF_VSOCK, SOCK_STREAM, 0);

	if (peer < 0 || setsockopt(peer, AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &patience, sizeof(patience)))
		err(FAILED, "socket");
	if (!connect(peer, (const void *)&address, sizeof(address)))
		return peer;
	close(peer);
	return -1;
}

static int await_guest(const char *cid)
{
	for (int i = 0; i < BOOT_SECONDS * 2; i++, usleep(500000))
		if (connect_to(cid, 1) >= 0)
			return 0;
	errx(FAILED, "the guest did not come up");
}

static int run(const char *cid, char *const *argv)
{
	char words[MAX_COMMAND_SIZE];
	const size_t size = pack_words(argv, words);
	const int peer = connect_to(cid, BOOT_SECONDS);
	unsigned char status;

	if (peer < 0 || write(peer, words, size) != (ssize_t)size || shutdown(peer, SHUT_WR))
		errx(FAILED, "the guest does not answer");
	if (read(peer, &status, sizeof(status)) != sizeof(status))
		errx(FAILED, "the guest has gone");
	copy_rest(peer, STDOUT_FILENO);
	return status;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "serve"))
		serve();
	if (argc == 3 && !strcmp(argv[1], "wait"))
		return await_guest(argv[2]);
	if (argc > 3 && !strcmp(argv[1], "run"))
		return run(argv[2], argv + 3);
	errx(FAILED, "usage: kvm-agent serve | wait CID | run CID COMMAND...");
}
