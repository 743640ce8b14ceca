package usertext

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable escapes whatever a terminal would act on or hide: control characters, line breaks,
// direction marks and bytes that are not UTF-8. It also breaks up the commands that a CI runner
// would obey anywhere in a line of its log.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || !unicode.IsGraphic(r) || startsCommand(text)):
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

// startsCommand recognises "##[", "##vso[", "##teamcity[" and whatever else has that shape.
func startsCommand[Text string | []byte](text Text) bool {
	if len(text) < 2 || text[0] != '#' || text[1] != '#' {
		return false
	}
	for i := 2; i < len(text); i++ {
		if !unicode.IsLetter(rune(text[i])) {
			return text[i] == '['
		}
	}
	return false
}

// JSONWriter returns a writer for encoded JSON that breaks up the commands of CI runners, and
// escapes the characters that JSON allows but a terminal would act on. The JSON still decodes to
// the same strings. Each write must hold whole values, as those of a json.Encoder do.
func JSONWriter(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ w io.Writer }

func (j jsonWriter) Write(data []byte) (int, error) {
	var out bytes.Buffer
	copied := 0
	for at := 0; at < len(data); {
		r, size := utf8.DecodeRune(data[at:])
		if r >= unicode.MaxASCII && !unicode.IsGraphic(r) || r == '#' && startsCommand(data[at:]) {
			out.Write(data[copied:at])
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
			copied = at + size
		}
		at += size
	}
	if _, err := out.WriteTo(j.w); err != nil {
		return 0, err
	}
	_, err := j.w.Write(data[copied:])
	return len(data), err
}
