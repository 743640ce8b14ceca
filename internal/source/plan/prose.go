package plan

import (
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// These tell the words around a list from a row that is damaged. In doubt, a line is a row.
var (
	prompt = lazy.Regexp(`^(?:\([^()]*\) *)*(?:[$%❯➜](?: |$)|!\w|(?:PS )?[A-Z]:\\[^>]*>|[^\s=<>]*\$$|` +
		`\[?[\w.-]+@\w[\w.-]*(?::~[^$#%>;]*|:/[^/$#%>;]?[^\s$#%>;/]*(?:/[^\s$#%>;/]+)*| [^\s$#%>;]+ ?|\])?[$#%>](?: |$))`)
	notice = lazy.Regexp(`^(?:\[notice\]|WARNING:|DEPRECATION:|Note:|You are using pip|You should consider|Using Python \d)`)

	// A shell variable such as CUDA_VERSION=12.1 has the shape of a conda spec.
	shellVariable = lazy.Regexp(`^[A-Z][A-Z0-9_]*=[^=]`)
	startsAsRow   = lazy.Regexp(`^[-+*\s]*_*[A-Za-z][\w.+-]*(?:\[[\w,-]*\])?(?:\s*(?:[=~!<>]=|[<>])\s*v?\d|` +
		`(?:=|\s+)v?\d+\.\d|(?:  |\t)\s*\d| ?@ ?\S*[/\\])`)
	anyPin       = lazy.Regexp(`\w\]?==\d+\.\d`)
	holdsPackage = lazy.Regexp(`\w\]?(?:\s*[=~!<>]=?\s*|[\s|]+)v?\d|\w @ |://|\.(?:whl|conda|tar\.bz2)\b`)
)

// isBanner reports whether a line that stands apart from any list names no package.
func isBanner(text string) bool {
	return shellVariable().MatchString(text) || !startsAsRow().MatchString(text)
}

// isProse is isBanner for text that a person wrote, where a pin counts wherever it stands.
func isProse(text string) bool { return isBanner(text) && !holdsPin(text) }

func holdsPin(text string) bool { return strings.Contains(text, "==") && anyPin().MatchString(text) }

// isRemark reports whether a line among the rows of a list is a sentence or a heading, and not a row.
func isRemark(text string) bool {
	isSentence := len(strings.Fields(text)) > 2 && !strings.Contains(text, "  ") || strings.ContainsAny(text[len(text)-1:], ".,:!?")
	return isSentence && !holdsPackage().MatchString(text)
}

// isNotice reports whether a line is a tool's own remark.
func isNotice(text string) bool { return notice().MatchString(text) && !holdsPin(text) }

// accountForBanner takes the text around a document. A package there is not part of the document, and must not be lost.
func (p *Plan) accountForBanner(text string) {
	var rows []line
	for _, l := range splitLines(text) {
		l.text = withoutMarkup(l.text)
		if !isBanner(rowLabel().ReplaceAllString(l.text, "")) || FromURL(l.text).Kind != "" {
			rows = append(rows, l)
		}
	}
	account(p, rows, func(l line) outcome {
		row := l.skipped("names a package outside the document")
		row.Hint = "save each list as a file of its own, and check them all"
		return row
	})
}
