// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of exit reasons and hypercalls. Each list is in the order of the numbers, with "-" for a hole. */
#include "arch/x86/exits.h"

enum { AMD_REGISTERS = 16, AMD_EXCEPTIONS = 0x40, AMD_OTHERS = 0x60, AMD_BUS_LOCK = 0xa5, AMD_NPF = 0x400 };

static const char amd_exceptions[] = "DE DB NMI BP OF BR UD NM DF 09 TS NP SS GP PF 15 MF AC MC XF 20 CP ";

static const char amd_others[] =
	"INTR NMI SMI INIT VINTR CR0_SEL_WRITE IDTR_READ GDTR_READ LDTR_READ TR_READ IDTR_WRITE GDTR_WRITE "
	"LDTR_WRITE TR_WRITE RDTSC RDPMC PUSHF POPF CPUID RSM IRET SWINT INVD PAUSE HLT INVLPG INVLPGA IOIO "
	"MSR TASK_SWITCH FERR_FREEZE SHUTDOWN VMRUN VMMCALL VMLOAD VMSAVE STGI CLGI SKINIT RDTSCP ICEBP "
	"WBINVD MONITOR MWAIT MWAIT_CONDITIONAL XSETBV RDPRU ";

static const char intel_reasons[] =
	"EXCEPTION_NMI EXTERNAL_INTERRUPT TRIPLE_FAULT INIT SIPI IO_SMI OTHER_SMI PENDING_VIRT_INTR "
	"PENDING_VIRT_NMI TASK_SWITCH CPUID GETSEC HLT INVD INVLPG RDPMC RDTSC RSM VMCALL VMCLEAR VMLAUNCH "
	"VMPTRLD VMPTRST VMREAD VMRESUME VMWRITE VMXOFF VMXON CR_ACCESS DR_ACCESS IO_INSTRUCTION MSR_READ "
	"MSR_WRITE INVALID_GUEST_STATE MSR_LOADING - MWAIT_INSTRUCTION MONITOR_TRAP_FLAG - "
	"MONITOR_INSTRUCTION PAUSE_INSTRUCTION MCE_DURING_VMENTRY - TPR_BELOW_THRESHOLD APIC_ACCESS "
	"EOI_INDUCED ACCESS_GDTR_OR_IDTR ACCESS_LDTR_OR_TR EPT_VIOLATION EPT_MISCONFIG INVEPT RDTSCP "
	"VMX_PREEMPTION_TIMER_EXPIRED INVVPID WBINVD XSETBV APIC_WRITE RDRAND INVPCID VMFUNC ENCLS RDSEED "
	"PML_FULL XSAVES XRSTORS - - UMWAIT TPAUSE - - - - - BUS_LOCK NOTIFY ";

static bool pick(const char *list, uint32_t index, const char *prefix, char text[XP_EXIT_NAME_SIZE])
{
	for (; *list && index; index--)
		list = strchr(list, ' ') + 1;
	snprintf(text, XP_EXIT_NAME_SIZE, "%s%.*s", prefix, (int)strcspn(list, " "), list);
	return *list && *list != '-';
}

static bool name_amd_reason(uint32_t reason, char text[XP_EXIT_NAME_SIZE])
{
	if (reason < AMD_EXCEPTIONS)
		return snprintf(text, XP_EXIT_NAME_SIZE, "%s%u_%s", reason < 2 * AMD_REGISTERS ? "CR" : "DR",
				reason % AMD_REGISTERS, reason & AMD_REGISTERS ? "WRITE" : "READ");
	if (reason < AMD_OTHERS)
		return pick(amd_exceptions, reason - AMD_EXCEPTIONS, "EXCEPTION_", text);
	if (reason == AMD_BUS_LOCK || reason == AMD_NPF || reason == UINT32_MAX)
		return pick(reason == AMD_NPF	     ? "NPF "
			    : reason == AMD_BUS_LOCK ? "BUS_LOCK "
						     : "INVALID ",
			    0, "", text);
	return pick(amd_others, reason - AMD_OTHERS, "", text);
}

const char *xp_x86_exit_reason_name(bool amd, uint32_t reason, char text[XP_EXIT_NAME_SIZE])
{
	if (!(amd ? name_amd_reason(reason, text) : pick(intel_reasons, reason, "", text)))
		snprintf(text, XP_EXIT_NAME_SIZE, "%u", reason);
	return text;
}
