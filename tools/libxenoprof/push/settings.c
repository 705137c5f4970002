// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the store's address, the labels, the tenant and the token. */
#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/whole_file.h"
#include "push/settings.h"

#define SERVICE "xenoprof"
#define INGEST "/ingest"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
/* In a series' name, these end a value, and there is no escape. */
#define DELIMITERS ",{}"

/* Pyroscope allows 30 labels by default, of which it and we take some. */
enum { MAX_LABELS = 20, MAX_KEY_LENGTH = 1024, MAX_VALUE_LENGTH = 2048, MAX_TENANT_LENGTH = 150 };

static const struct xp_size_limit token_limit = {.size = 64 << 10, .what = "a token's file"};

/* Whether it is printable ASCII with no space. */
static bool is_one_word(const char *text)
{
	return !text[xp_plain_length(text)] && !strchr(text, ' ');
}

static bool set_url(struct xp_push_settings *settings, const char *url, struct xp_error *error)
{
	const bool is_http =
		!strncasecmp(url, "http://", strlen("http://")) || !strncasecmp(url, "https://", strlen("https://"));
	const char *authority = is_http ? strstr(url, "//") + strlen("//") : url;
	const char *at = memrchr(authority, '@', strcspn(authority, "/"));
	const char *server = at ? at + 1 : authority;
	size_t length = strlen(url);

	if (!is_http || !*server || *server == '/' || !is_one_word(url) || strpbrk(url, "?#"))
		return xp_fail_option(error, XP_OPTION_PUSH,
				      "%s needs the address of a store, such as http://pyroscope:4040, with no query",
				      xp_option_name(XP_OPTION_PUSH));
	while (url[length - 1] == '/')
		length--;
	if (url + length > server + strlen(INGEST) && !strncmp(url + length - strlen(INGEST), INGEST, strlen(INGEST)))
		length -= strlen(INGEST);

	settings->has_user = at != NULL;
	xp_put_format(&settings->url, "%.*s" INGEST, (int)length, url);
	xp_put_format(&settings->name, "%.*s%.*s", (int)(authority - url), url, (int)(url + length - server), server);
	return true;
}

static bool has_key(const char *label, const char *key, size_t length)
{
	return !strncmp(label, key, length) && label[length] == '=';
}

static bool is_key_of_ours(const char *label)
{
	static const char *const keys[] = {"domain", "domain_name", "mode", "pyroscope_spy"};

	for (size_t i = 0; i < XP_COUNT(keys); i++)
		if (has_key(label, keys[i], strlen(keys[i])))
			return true;
	return !strncmp(label, "__", strlen("__"));
}

static bool is_sound_value(const char *value)
{
	const size_t length = strlen(value);
	struct xp_buffer safe = {0};

	xp_put_safe(&safe, value, DELIMITERS);

	const bool is_safe = !strcmp(xp_buffer_text(&safe), value);

	xp_buffer_free(&safe);
	return is_safe && length > strspn(value, " ") && length <= MAX_VALUE_LENGTH;
}

static bool check_label(const char *const *labels, size_t index, struct xp_error *error)
{
	const char *label = labels[index];
	const size_t length = strspn(label, LETTERS DIGITS "_");

	if (!length || length > MAX_KEY_LENGTH || label[length] != '=' || isdigit((unsigned char)*label))
		return xp_fail_option(error, XP_OPTION_LABELS,
				      "'%.100s' is not KEY=VALUE, with a key of letters, digits and _ that begins with "
				      "no digit",
				      label);
	if (is_key_of_ours(label))
		return xp_fail_option(error, XP_OPTION_LABELS, "the label '%.*s' is taken; choose another key",
				      (int)length, label);
	if (!is_sound_value(label + length + 1))
		return xp_fail_option(error, XP_OPTION_LABELS,
				      "the label '%.*s' needs a value: up to %d bytes of text, with no comma or brace",
				      (int)length, label, MAX_VALUE_LENGTH);
	for (size_t i = 0; i < index; i++)
		if (has_key(labels[i], label, length))
			return xp_fail_option(error, XP_OPTION_LABELS, "the label '%.*s' is given twice", (int)length,
					      label);
	if (index == MAX_LABELS)
		return xp_fail_option(error, XP_OPTION_LABELS, "a store takes at most %d labels of yours", MAX_LABELS);
	return true;
}

static bool set_labels(struct xp_push_settings *settings, const char *const *labels, struct xp_error *error)
{
	char own_name[HOST_NAME_MAX + 1] = "";
	const char *host = own_name;

	gethostname(own_name, sizeof(own_name) - 1);
	xp_put_text(&settings->series, SERVICE "{");
	for (size_t i = 0; labels && labels[i]; i++) {
		if (!check_label(labels, i, error))
			return false;
		if (has_key(labels[i], "host", strlen("host")))
			host = labels[i] + strlen("host=");
		else
			xp_put_format(&settings->series, "%s,", labels[i]);
	}
	xp_put_safe(&settings->host, *host ? host : "unknown", DELIMITERS);
	xp_put_format(&settings->series, "host=%s}", xp_buffer_text(&settings->host));
	return true;
}

static bool set_tenant(struct xp_push_settings *settings, const char *tenant, struct xp_error *error)
{
	const size_t length = strspn(tenant, LETTERS DIGITS "!-_.*'()");

	if (!length || tenant[length] || length > MAX_TENANT_LENGTH || !strcmp(tenant, ".") || !strcmp(tenant, ".."))
		return xp_fail(error, XP_ERROR_INVALID,
			       "'%.200s' cannot be a tenant's id, which is up to %d letters, digits and !-_.*'()",
			       tenant, MAX_TENANT_LENGTH);
	xp_put_text(&settings->tenant, tenant);
	return true;
}

/* An editor may have added a byte-order mark, spaces or empty lines. */
static bool parse_token(struct xp_buffer *text, const char *path, struct xp_buffer *token, struct xp_error *error)
{
	char *rest = xp_decode_text(text) ? (char *)text->data : NULL;
	unsigned int nr_words = 0;

	for (char *line = xp_next_line(&rest); line; line = xp_next_line(&rest))
		for (const char *word = xp_next_word(&line); word; word = xp_next_word(&line))
			if (!nr_words++)
				xp_put_text(token, word);
	if (nr_words != 1 || !is_one_word(xp_buffer_text(token)))
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s must hold the token alone, as one word, and %s", path,
			       text->size && nr_words ? "it has something else" : "it is empty or not text");
	return true;
}

bool xp_read_token(const struct xp_push_settings *settings, struct xp_buffer *token, struct xp_error *error)
{
	const char *path = xp_buffer_text(&settings->token_file);
	struct xp_buffer text = {0};
	bool ok = true;

	token->size = 0;
	if (!*path)
		return true;
	if (xp_put_path(&text, path, token_limit.size))
		ok = parse_token(&text, path, token, error);
	else if (errno == EFBIG)
		ok = xp_fail_too_large(error, path, token_limit);
	else
		ok = xp_fail_errno(error, "cannot read the token in %s: %s", path, strerror(errno));
	xp_buffer_free(&text);
	return ok;
}

static bool set_token_file(struct xp_push_settings *settings, const char *path, struct xp_error *error)
{
	struct xp_buffer token = {0};
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return xp_fail(error, XP_ERROR_INVALID,
			       "%s is not a regular file, and the token is read again and again", path);
	if (!*path)
		return xp_fail(error, XP_ERROR_INVALID, "the name of the token's file is empty");
	xp_put_text(&settings->token_file, path);

	const bool ok = xp_read_token(settings, &token, error);

	xp_buffer_free(&token);
	return ok;
}

bool xp_push_settings_fill(struct xp_push_settings *settings, const struct xp_record_options *options,
			   struct xp_error *error)
{
	if (!set_url(settings, options->push_url, error))
		return false;
	if (!set_labels(settings, options->labels, error))
		return false;
	if (options->push_tenant && !set_tenant(settings, options->push_tenant, error))
		return false;
	if (options->push_token_file && !set_token_file(settings, options->push_token_file, error))
		return false;
	if (!options->push_ca_file)
		return true;
	if (access(options->push_ca_file, R_OK))
		return xp_fail_errno(error, "cannot read the certificates in %s: %s", options->push_ca_file,
				     strerror(errno));
	xp_put_text(&settings->ca_file, options->push_ca_file);
	return true;
}

void xp_push_settings_free(struct xp_push_settings *settings)
{
	xp_buffer_free(&settings->url);
	xp_buffer_free(&settings->name);
	xp_buffer_free(&settings->host);
	xp_buffer_free(&settings->series);
	xp_buffer_free(&settings->token_file);
	xp_buffer_free(&settings->tenant);
	xp_buffer_free(&settings->ca_file);
}
