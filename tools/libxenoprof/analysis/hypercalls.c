// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of Xen's hypercalls, by the numbers of its public/xen.h; and of KVM's, by linux/kvm_para.h. */
#include "analysis/hypercalls.h"

/* clang-format off */
static const char *const hypercall_names[] = {
	[0] = "set_trap_table",
	[1] = "mmu_update",
	[2] = "set_gdt",
	[3] = "stack_switch",
	[4] = "set_callbacks",
	[5] = "fpu_taskswitch",
	[6] = "sched_op_compat",
	[7] = "platform_op",
	[8] = "set_debugreg",
	[9] = "get_debugreg",
	[10] = "update_descriptor",
	[12] = "memory_op",
	[13] = "multicall",
	[14] = "update_va_mapping",
	[15] = "set_timer_op",
	[16] = "event_channel_op_compat",
	[17] = "xen_version",
	[18] = "console_io",
	[19] = "physdev_op_compat",
	[20] = "grant_table_op",
	[21] = "vm_assist",
	[22] = "update_va_mapping_otherdomain",
	[23] = "iret",
	[24] = "vcpu_op",
	[25] = "set_segment_base",
	[26] = "mmuext_op",
	[27] = "xsm_op",
	[28] = "nmi_op",
	[29] = "sched_op",
	[30] = "callback_op",
	[31] = "xenoprof_op",
	[32] = "event_channel_op",
	[33] = "physdev_op",
	[34] = "hvm_op",
	[35] = "sysctl",
	[36] = "domctl",
	[37] = "kexec_op",
	[38] = "tmem_op",
	[39] = "argo_op",
	[40] = "xenpmu_op",
	[41] = "dm_op",
	[42] = "hypfs_op",
	[48] = "mca",
};

static const char *const kvm_names[] = {
	[1] = "vapic_poll_irq",
	[5] = "kick_cpu",
	[9] = "clock_pairing",
	[10] = "send_ipi",
	[11] = "sched_yield",
	[12] = "map_gpa_range",
};
/* clang-format on */

static const char *name_in(const char *const *names, size_t count, uint32_t number, char text[XP_EXIT_NAME_SIZE])
{
	if (number < count && names[number])
		snprintf(text, XP_EXIT_NAME_SIZE, "%s", names[number]);
	else
		snprintf(text, XP_EXIT_NAME_SIZE, "%u", number);
	return text;
}

const char *xp_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE])
{
	return name_in(hypercall_names, XP_COUNT(hypercall_names), number, text);
}

const char *xp_kvm_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE])
{
	return name_in(kvm_names, XP_COUNT(kvm_names), number, text);
}

const char *xp_hypercall_named(const char *name)
{
	const size_t number = xp_find_name(hypercall_names, XP_COUNT(hypercall_names), name);

	return number < XP_COUNT(hypercall_names) ? hypercall_names[number] : NULL;
}
