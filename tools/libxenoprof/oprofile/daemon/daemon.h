/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's settings, for code outside this folder that reads them too. */
#ifndef XP_OPROFILE_DAEMON_DAEMON_H
#define XP_OPROFILE_DAEMON_DAEMON_H

#include "oprofile/daemon/daemonrc.h"
#include "oprofile/daemon/separation.h"

#endif
