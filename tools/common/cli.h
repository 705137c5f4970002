/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command does alike. Of the library, this folder uses the public header alone. */
#ifndef CLI_H
#define CLI_H

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "arguments.h"
#include "clock.h"
#include "messages.h"
#include "output.h"
#include "signals.h"

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
