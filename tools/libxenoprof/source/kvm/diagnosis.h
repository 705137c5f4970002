/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be seen of KVM's guests here, for xenoprof doctor. */
#ifndef XP_SOURCE_KVM_DIAGNOSIS_H
#define XP_SOURCE_KVM_DIAGNOSIS_H

#include "base/base.h"

void xp_diagnose_kvm(FILE *out);

#endif
