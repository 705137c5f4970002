/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording: the file that a recorder writes and a report reads. It holds samples, each of which points at a site,
 * and facts, which say all else. docs/recording-format.md describes its bytes.
 */
#ifndef XP_RECORDING_RECORDING_H
#define XP_RECORDING_RECORDING_H

#include "recording/facts.h"
#include "recording/reader.h"
#include "recording/session_dir.h"
#include "recording/site.h"
#include "recording/writer.h"

#endif
