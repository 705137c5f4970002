// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of the reasons for VM exits, as Xen's headers spell them. */
#include "arch/x86/exits.h"

/* AMD's first exit codes are four runs of 16: reads of CR0 to CR15, writes of them, and the same for DR0 to DR15. */
enum { SVM_NR_REGISTERS = 16, SVM_REGISTER_WRITE = 0x10, SVM_DEBUG_REGISTER = 0x20, SVM_REGISTERS_END = 0x40 };

/* These lie far beyond the table. */
#define SVM_FAR_REASONS UINT32_C(0x400)
#define SVM_INVALID UINT32_MAX

/* clang-format off */
static const char *const svm_names[] = {
	[0x40] = "EXCEPTION_DE",
	[0x41] = "EXCEPTION_DB",
	[0x42] = "EXCEPTION_NMI",
	[0x43] = "EXCEPTION_BP",
	[0x44] = "EXCEPTION_OF",
	[0x45] = "EXCEPTION_BR",
	[0x46] = "EXCEPTION_UD",
	[0x47] = "EXCEPTION_NM",
	[0x48] = "EXCEPTION_DF",
	[0x49] = "EXCEPTION_09",
	[0x4a] = "EXCEPTION_TS",
	[0x4b] = "EXCEPTION_NP",
	[0x4c] = "EXCEPTION_SS",
	[0x4d] = "EXCEPTION_GP",
	[0x4e] = "EXCEPTION_PF",
	[0x4f] = "EXCEPTION_15",
	[0x50] = "EXCEPTION_MF",
	[0x51] = "EXCEPTION_AC",
	[0x52] = "EXCEPTION_MC",
	[0x53] = "EXCEPTION_XF",
	[0x54] = "EXCEPTION_20",
	[0x55] = "EXCEPTION_CP",
	[0x60] = "INTR",
	[0x61] = "NMI",
	[0x62] = "SMI",
	[0x63] = "INIT",
	[0x64] = "VINTR",
	[0x65] = "CR0_SEL_WRITE",
	[0x66] = "IDTR_READ",
	[0x67] = "GDTR_READ",
	[0x68] = "LDTR_READ",
	[0x69] = "TR_READ",
	[0x6a] = "IDTR_WRITE",
	[0x6b] = "GDTR_WRITE",
	[0x6c] = "LDTR_WRITE",
	[0x6d] = "TR_WRITE",
	[0x6e] = "RDTSC",
	[0x6f] = "RDPMC",
	[0x70] = "PUSHF",
	[0x71] = "POPF",
	[0x72] = "CPUID",
	[0x73] = "RSM",
	[0x74] = "IRET",
	[0x75] = "SWINT",
	[0x76] = "INVD",
	[0x77] = "PAUSE",
	[0x78] = "HLT",
	[0x79] = "INVLPG",
	[0x7a] = "INVLPGA",
	[0x7b] = "IOIO",
	[0x7c] = "MSR",
	[0x7d] = "TASK_SWITCH",
	[0x7e] = "FERR_FREEZE",
	[0x7f] = "SHUTDOWN",
	[0x80] = "VMRUN",
	[0x81] = "VMMCALL",
	[0x82] = "VMLOAD",
	[0x83] = "VMSAVE",
	[0x84] = "STGI",
	[0x85] = "CLGI",
	[0x86] = "SKINIT",
	[0x87] = "RDTSCP",
	[0x88] = "ICEBP",
	[0x89] = "WBINVD",
	[0x8a] = "MONITOR",
	[0x8b] = "MWAIT",
	[0x8c] = "MWAIT_CONDITIONAL",
	[0x8d] = "XSETBV",
	[0x8e] = "RDPRU",
	[0x8f] = "EFER_WRITE_TRAP",
	[0xa2] = "INVPCID",
	[0xa5] = "BUS_LOCK",
	[0xa6] = "IDLE_HLT",
};

static const char *const far_svm_names[] = {"NPF", "AVIC_INCOMPLETE_IPI", "AVIC_UNACCELERATED_ACCESS", "VMGEXIT"};

static const char *const vmx_names[] = {
	[0] = "EXCEPTION_NMI",
	[1] = "EXTERNAL_INTERRUPT",
	[2] = "TRIPLE_FAULT",
	[3] = "INIT",
	[4] = "SIPI",
	[5] = "IO_SMI",
	[6] = "OTHER_SMI",
	[7] = "PENDING_VIRT_INTR",
	[8] = "PENDING_VIRT_NMI",
	[9] = "TASK_SWITCH",
	[10] = "CPUID",
	[11] = "GETSEC",
	[12] = "HLT",
	[13] = "INVD",
	[14] = "INVLPG",
	[15] = "RDPMC",
	[16] = "RDTSC",
	[17] = "RSM",
	[18] = "VMCALL",
	[19] = "VMCLEAR",
	[20] = "VMLAUNCH",
	[21] = "VMPTRLD",
	[22] = "VMPTRST",
	[23] = "VMREAD",
	[24] = "VMRESUME",
	[25] = "VMWRITE",
	[26] = "VMXOFF",
	[27] = "VMXON",
	[28] = "CR_ACCESS",
	[29] = "DR_ACCESS",
	[30] = "IO_INSTRUCTION",
	[31] = "MSR_READ",
	[32] = "MSR_WRITE",
	[33] = "INVALID_GUEST_STATE",
	[34] = "MSR_LOADING",
	[36] = "MWAIT_INSTRUCTION",
	[37] = "MONITOR_TRAP_FLAG",
	[39] = "MONITOR_INSTRUCTION",
	[40] = "PAUSE_INSTRUCTION",
	[41] = "MCE_DURING_VMENTRY",
	[43] = "TPR_BELOW_THRESHOLD",
	[44] = "APIC_ACCESS",
	[45] = "EOI_INDUCED",
	[46] = "ACCESS_GDTR_OR_IDTR",
	[47] = "ACCESS_LDTR_OR_TR",
	[48] = "EPT_VIOLATION",
	[49] = "EPT_MISCONFIG",
	[50] = "INVEPT",
	[51] = "RDTSCP",
	[52] = "VMX_PREEMPTION_TIMER_EXPIRED",
	[53] = "INVVPID",
	[54] = "WBINVD",
	[55] = "XSETBV",
	[56] = "APIC_WRITE",
	[57] = "RDRAND",
	[58] = "INVPCID",
	[59] = "VMFUNC",
	[60] = "ENCLS",
	[61] = "RDSEED",
	[62] = "PML_FULL",
	[63] = "XSAVES",
	[64] = "XRSTORS",
	[67] = "UMWAIT",
	[68] = "TPAUSE",
	[74] = "BUS_LOCK",
	[75] = "NOTIFY",
};
/* clang-format on */

static const char *svm_name(uint32_t reason)
{
	if (reason - SVM_FAR_REASONS < XP_COUNT(far_svm_names))
		return far_svm_names[reason - SVM_FAR_REASONS];
	if (reason == SVM_INVALID)
		return "INVALID";
	return reason < XP_COUNT(svm_names) ? svm_names[reason] : NULL;
}

static const char *vmx_name(uint32_t reason)
{
	return reason < XP_COUNT(vmx_names) ? vmx_names[reason] : NULL;
}

const char *xp_x86_exit_reason_name(bool is_amd, uint32_t reason, char text[XP_EXIT_NAME_SIZE])
{
	const char *name = is_amd ? svm_name(reason) : vmx_name(reason);

	if (name)
		snprintf(text, XP_EXIT_NAME_SIZE, "%s", name);
	else if (is_amd && reason < SVM_REGISTERS_END)
		snprintf(text, XP_EXIT_NAME_SIZE, "%s%u_%s", reason & SVM_DEBUG_REGISTER ? "DR" : "CR",
			 reason % SVM_NR_REGISTERS, reason & SVM_REGISTER_WRITE ? "WRITE" : "READ");
	else
		snprintf(text, XP_EXIT_NAME_SIZE, "%u", reason);
	return text;
}
