// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of exit reasons and hypercalls. Each list is in the order of the numbers, with "-" for a hole. */
#include "analysis/exits/exits.h"

static const char hypercalls[] =
	"set_trap_table mmu_update set_gdt stack_switch set_callbacks fpu_taskswitch sched_op_compat "
	"platform_op set_debugreg get_debugreg update_descriptor - memory_op multicall update_va_mapping "
	"set_timer_op event_channel_op_compat xen_version console_io physdev_op_compat grant_table_op "
	"vm_assist update_va_mapping_otherdomain iret vcpu_op set_segment_base mmuext_op xsm_op nmi_op "
	"sched_op callback_op xenoprof_op event_channel_op physdev_op hvm_op sysctl domctl kexec_op tmem_op "
	"argo_op xenpmu_op dm_op hypfs_op - - - - - mca ";

static bool pick(const char *list, uint32_t index, const char *prefix, char text[XP_EXIT_NAME_SIZE])
{
	for (; *list && index; index--)
		list = strchr(list, ' ') + 1;
	snprintf(text, XP_EXIT_NAME_SIZE, "%s%.*s", prefix, (int)strcspn(list, " "), list);
	return *list && *list != '-';
}

const char *xp_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE])
{
	if (!pick(hypercalls, number, "", text))
		snprintf(text, XP_EXIT_NAME_SIZE, "%u", number);
	return text;
}
