// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * tiny-vm TURNS [MACHINES]: a user of /dev/kvm that is not QEMU, for the rig's KVM host. In each turn its guest spins,
 * writes a port, reads an address that has no memory, and reads an MSR. So its exits are known beforehand.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum { PAGE = 4096, CODE_ADDRESS = 0x1000, MAX_MACHINES = 2 };
#define TSS_ADDRESS 0xfffbd000

extern const char guest_start[], guest_end[];
__asm__(".pushsection .rodata\n.code16\n"
	"guest_start:\n"
	"	mov $60000, %cx\n"
	"1:	loop 1b\n"
	"	out %al, $0x10\n"
	"	mov 0x8000, %al\n"
	"	mov $0x1b, %ecx\n"
	"	rdmsr\n"
	"	hlt\n"
	"	jmp guest_start\n"
	"guest_end:\n.code64\n.popsection");

/* A machine's one vCPU. */
struct vcpu {
	int fd;
	const struct kvm_run *run;
};

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static struct vcpu make_machine(int kvm)
{
	const int machine = checked(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	void *code = map(PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	const struct kvm_userspace_memory_region slot = {
		.guest_phys_addr = CODE_ADDRESS, .memory_size = PAGE, .userspace_addr = (uintptr_t)code};
	const struct kvm_regs registers = {.rip = CODE_ADDRESS, .rflags = 2};
	struct kvm_sregs segments;

	memcpy(code, guest_start, (uintptr_t)guest_end - (uintptr_t)guest_start);
	checked(ioctl(machine, KVM_SET_TSS_ADDR, (unsigned long)TSS_ADDRESS), "KVM_SET_TSS_ADDR");
	checked(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &slot), "KVM_SET_USER_MEMORY_REGION");

	const int fd = checked(ioctl(machine, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");

	checked(ioctl(fd, KVM_GET_SREGS, &segments), "KVM_GET_SREGS");
	segments.cs.base = 0;
	segments.cs.selector = 0;
	checked(ioctl(fd, KVM_SET_SREGS, &segments), "KVM_SET_SREGS");
	checked(ioctl(fd, KVM_SET_REGS, &registers), "KVM_SET_REGS");
	return (struct vcpu){.fd = fd, .run = map(PAGE, MAP_SHARED, fd)};
}

static void run_turn(const struct vcpu *vcpu)
{
	do {
		checked(ioctl(vcpu->fd, KVM_RUN, 0), "KVM_RUN");
	} while (vcpu->run->exit_reason == KVM_EXIT_IO || vcpu->run->exit_reason == KVM_EXIT_MMIO);
	if (vcpu->run->exit_reason != KVM_EXIT_HLT)
		errx(1, "an exit for the reason %u", vcpu->run->exit_reason);
}

int main(int argc, char **argv)
{
	const long nr_machines = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	struct vcpu vcpus[MAX_MACHINES];

	if (argc < 2 || nr_machines < 1 || nr_machines > MAX_MACHINES)
		errx(1, "usage: tiny-vm TURNS [1|2]");

	const int kvm = checked(open("/dev/kvm", O_RDWR | O_CLOEXEC), "/dev/kvm");

	for (long i = 0; i < nr_machines; i++)
		vcpus[i] = make_machine(kvm);
	for (long turn = strtol(argv[1], NULL, 10); turn > 0; turn--)
		run_turn(&vcpus[turn % nr_machines]);
	return 0;
}
