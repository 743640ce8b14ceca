package usertext

import "testing"

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8 with a mark": "\xef\xbb\xbfab\r\nc",
		"old Mac line ends": "ab\rc",
		"UTF-16LE":          "\xff\xfea\x00b\x00\r\x00\n\x00c\x00",
		"UTF-16BE":          "\xfe\xff\x00a\x00b\x00\n\x00c",
		"UTF-16LE, no mark": "a\x00b\x00\n\x00c\x00",
	} {
		if got := Decode([]byte(data)); got != "ab\nc" || !IsText([]byte(data)) {
			t.Errorf("%s: %q", name, got)
		}
	}
	if IsText([]byte("\x7fELF\x02\x01\x01\x00")) {
		t.Error("an ELF header passed for text")
	}
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("é\x1b[2J\n\xff\u202e ok"), `é\x1b[2J\x0a\xff\u202e ok`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
