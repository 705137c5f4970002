# Writes one manual page, from its part of tools/manual.txt and from its command's --help.
#
#   COMMAND --help | awk -f tools/manual.awk -v page=NAME -v version=VERSION -v date=DATE tools/manual.txt -

# Make text safe for roff. A hyphen becomes a minus sign, so that options can be searched for and copied.
function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/~/, "\\(ti", text)
	sub(/^\./, "\\\\\\&.", text)
	return text
}

# Put each match of the pattern into a font.
function set_in(font, pattern, text) {
	gsub(pattern, "\\f" font "&\\fR", text)
	return text
}

# Prose, in which `this` is bold, and so are long options and the names of other pages.
function prose(text,    parts, count, i, result) {
	count = split(escape(text), parts, "`")
	for (i = 1; i <= count; i++) {
		if (i % 2 == 0)
			result = result "\\fB" parts[i] "\\fR"
		else
			result = result set_in("B", "\\\\-\\\\-[a-z]([a-z]|\\\\-)*", parts[i])
	}
	return bold_references(result)
}

function bold_references(text,    result) {
	while (match(text, /[a-z][a-z\\-]*\([1-8]\)/)) {
		result = result substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART, RLENGTH - 3) "\\fR"
		text = substr(text, RSTART + RLENGTH - 3)
	}
	return result text
}

# Words in capitals stand for values.
function placeholders(text) {
	return set_in("I", "[A-Z][A-Z]*", escape(text))
}

# "-i, --input=FILE"
function option(text) {
	match(text, /--[a-z-]+/)
	return "\\fB" escape(substr(text, 1, RSTART + RLENGTH - 1)) "\\fR" placeholders(substr(text, RSTART + RLENGTH))
}

function item(term, description) {
	return ".TP\n\\fB" escape(term) "\\fR\n" prose(description)
}

function fail(message) {
	print "manual.awk: " page ": " message >"/dev/stderr"
	exit 1
}

# tools/manual.txt. The description comes before the sections that --help gives, and the other sections after them.

NR == FNR && /^== / {
	is_ours = $2 == page
	section = "DESCRIPTION"
	next
}

NR == FNR && is_ours && /^= / {
	section = substr($0, 3)
	later_sections[++nr_later_sections] = section
	next
}

NR == FNR && is_ours {
	if ($0 == "") {
		wants_paragraph = (section in text)
		next
	}
	if (/^\* / && match($0, / -- /))
		line = item(substr($0, 3, RSTART - 3), substr($0, RSTART + RLENGTH))
	else if (wants_paragraph && (section in text))
		line = ".PP\n" prose($0)
	else
		line = prose($0)
	text[section] = text[section] line "\n"
	wants_paragraph = 0
}

NR == FNR {
	next
}

# --help. Its first two lines are the usage and the summary.

FNR == 1 {
	command = page
	sub(/-/, " ", command)
	usage = substr($0, length("Usage: " command " ") + 1)
	next
}

FNR == 2 {
	if (!("DESCRIPTION" in text))
		fail("tools/manual.txt has no description")
	sub(/\.$/, "")
	printf ".TH %s 1 %s \"xenoprof %s\" \"User Commands\"\n", escape(toupper(page)), date, version
	# No hyphenation, which would split names, and no justification.
	print ".nr HY 0\n.nh\n.ad l"
	print ".SH NAME\n" escape(page) " \\- " escape(tolower(substr($0, 1, 1)) substr($0, 2))
	print ".SH SYNOPSIS\n\\fB" command "\\fR " placeholders(usage)
	printf ".SH DESCRIPTION\n%s", text["DESCRIPTION"]
	next
}

/^[A-Z][a-z]+:$/ {
	title = substr($0, 1, length($0) - 1)
	if (title == "Commands" || title == "Examples") {
		print ".SH " toupper(title)
		next
	}
	if (!has_options)
		print ".SH OPTIONS"
	has_options = 1
	if (title != "Options")
		print ".SS " title
	next
}

# What comes before the first title is said more fully in the description.
title == "" || $0 == "" {
	next
}

title == "Commands" {
	print ".TP\n\\fBxenoprof\\-" $1 "\\fR(1)"
	sub(/^ *[a-z]+ +/, "")
	print prose($0)
	next
}

title == "Examples" && /^  # / {
	sub(/\.$/, ":")
	print ".PP\n" prose(substr($0, 5))
	next
}

title == "Examples" {
	print ".PP\n.RS 4\n.EX\n" escape(substr($0, 3)) "\n.EE\n.RE"
	next
}

# An option, which two spaces part from its description; or the rest of a description.
{
	is_option = /^(  -., |      )--/
	sub(/^ +/, "")
	if (is_option) {
		gap = index($0 "  ", "  ")
		print ".TP\n" option(substr($0, 1, gap - 1))
		$0 = substr($0, gap)
		sub(/^ +/, "")
	}
	if ($0 != "")
		print prose($0)
}

END {
	if (title != "Examples")
		fail("--help does not end with examples")
	for (i = 1; i <= nr_later_sections; i++)
		printf ".SH \"%s\"\n%s", later_sections[i], text[later_sections[i]]
}
