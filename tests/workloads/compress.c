// SPDX-License-Identifier: GPL-2.0-or-later
/* compress FILE: compresses it again and again. zstd is linked in, so that its functions have names. */
#include <err.h>
#include <zstd.h>

#include "base/base.h"

int main(int argc, char **argv)
{
	struct xp_buffer file = {0}, packed = {0};
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (argc != 2 || !xp_put_path(&file, argv[1], INT_MAX) ||
	    !xp_buffer_reserve(&packed, ZSTD_compressBound(file.size)))
		err(1, "usage: compress FILE");
	while (!ZSTD_isError(
		ZSTD_compressCCtx(context, packed.data, packed.capacity, file.data, file.size, ZSTD_CLEVEL_DEFAULT)))
		continue;
	errx(1, "cannot compress %s", argv[1]);
}
