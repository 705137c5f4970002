// SPDX-License-Identifier: GPL-2.0-or-later
/* The public functions that work on a recording's file and name nothing. */
#include "recording/recording.h"

bool xp_is_recording(const char *path)
{
	return xp_file_is_recording(path ? path : XP_DEFAULT_FILE);
}
