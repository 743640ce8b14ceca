package usertext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable escapes whatever a terminal would act on or hide: control characters, line breaks,
// direction marks and bytes that are not UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || !unicode.IsGraphic(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case !unicode.IsGraphic(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
