package plan

import (
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

var (
	quotingOrColour = lazy.Regexp("(?m)^(?:>+(?: |$))+|\x1b\\[[0-9;?]*[A-Za-z]")
	// A fence takes the name of a language with it, and nothing else: a row may share its line.
	fence = lazy.Regexp("(?m)^[ \t]*(?:```+|~~~+)(?: ?[\\w-]+[ \t]*$)?|(?:```+|~~~+)[ \t]*$")
	// <pip>, <develop> and <unknown> are conda's words, so only these tags are markup.
	htmlTag     = lazy.Regexp(`(?i)<summary>.*?</summary>|</?(?:details|summary|pre|code|b|strong|i|em|p|div|br)(?: [^<>]*|/)?>`)
	emphasis    = lazy.Regexp("\\*\\*+([^*]+)\\*\\*+|`([^`]+)`|^__(.+)__$|^\\*([^* ][^*]*)\\*$")
	escapedMark = lazy.Regexp(`\\([_\[\]])`)
	bullet      = lazy.Regexp(`^[-*+•] +`)
	rule        = lazy.Regexp(`^[-─=_*|:+.…\s]*$`)
)

// unquote removes mail quoting, colours and spaces that are not ASCII.
func unquote(text string) string {
	if strings.HasPrefix(text, ">") || strings.Contains(text, "\n>") || strings.Contains(text, "\x1b") {
		text = quotingOrColour().ReplaceAllString(text, "")
	}
	return strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "").Replace(text)
}

// withoutFences keeps every line where it was, for error messages.
func withoutFences(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return text
	}
	return fence().ReplaceAllString(text, "")
}

// withoutMarkup removes the Markdown and HTML that a row picks up in a bug report.
func withoutMarkup(text string) string {
	text = bullet().ReplaceAllString(text, "")
	if !strings.ContainsAny(text, "`~<*\\") && !strings.HasPrefix(text, "__") {
		return text // Most lines of a long log have none.
	}
	text = htmlTag().ReplaceAllString(withoutFences(text), "")
	text = emphasis().ReplaceAllString(strings.TrimSpace(text), "$1$2$3$4")
	return strings.TrimSpace(escapedMark().ReplaceAllString(text, "$1"))
}

// withoutBars turns a row of a Markdown table into columns.
func withoutBars(text string) string {
	if !strings.HasPrefix(text, "|") {
		return text
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "|", "  "))
}

// stripComment leaves a # inside a word, where it starts an address's fragment.
func stripComment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}
