/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything in base/, which every other layer may use. */
#ifndef XP_BASE_BASE_H
#define XP_BASE_BASE_H

#include "base/buffer.h"
#include "base/common.h"
#include "base/error.h"
#include "base/guard.h"
#include "base/helpers.h"
#include "base/intern.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/pairs.h"
#include "base/path.h"
#include "base/patterns.h"
#include "base/system.h"
#include "base/text.h"
#include "base/varint.h"
#include "base/vector.h"

#endif
