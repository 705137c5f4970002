// SPDX-License-Identifier: GPL-2.0-or-later
/* Code as facts. Those have no field for bytes, so it is written in hex, which compresses nearly as well. */
#include "host/kept_code.h"

static const char digits[] = "0123456789abcdef";

static uint8_t value_of(char digit)
{
	return (uint8_t)(strchr(digits, digit) - digits);
}

bool xp_kept_code_apply(struct xp_kept_code *kept, const struct xp_fact *fact)
{
	const char *hex = xp_fact_text(fact, XP_FACT_CODE_BYTES);
	const size_t length = strlen(hex);

	if (fact->code.owner > XP_CODE_OF_PROCESS || length % 2 || strspn(hex, digits) != length)
		return true;

	struct xp_code_piece *piece = xp_push(&kept->pieces);

	if (!piece)
		return false;
	*piece = (struct xp_code_piece){
		.owner = (enum xp_code_owner)fact->code.owner,
		.domain = (uint16_t)fact->code.domain,
		.pid = (uint32_t)fact->code.pid,
		.is_32bit = fact->code.is_32bit,
		.address = fact->code.address,
		.time = fact->code.time,
		.path = xp_strdup(xp_fact_text(fact, XP_FACT_CODE_PATH)),
		.identity = xp_strdup(xp_fact_text(fact, XP_FACT_CODE_IDENTITY)),
	};
	if (!piece->path || !piece->identity || !xp_buffer_reserve(&piece->bytes, length / 2))
		return false;
	for (; *hex; hex += 2)
		piece->bytes.data[piece->bytes.size++] = (uint8_t)(value_of(hex[0]) << 4 | value_of(hex[1]));
	return true;
}

void xp_kept_code_free(struct xp_kept_code *kept)
{
	xp_each (piece, &kept->pieces) {
		free(piece->path);
		free(piece->identity);
		xp_buffer_free(&piece->bytes);
	}
	free(kept->pieces.items);
}

void xp_set_code_bytes(struct xp_fact *fact, const uint8_t *bytes, size_t size, struct xp_buffer *text)
{
	text->size = 0;
	for (size_t i = 0; i < size; i++)
		xp_put(text, (const char[]){digits[bytes[i] >> 4], digits[bytes[i] & 0xf]}, 2);
	fact->kind = XP_FACT_CODE;
	fact->texts[XP_FACT_CODE_BYTES] = xp_buffer_text(text);
}
