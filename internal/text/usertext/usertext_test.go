package usertext

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8 with a mark": "\xef\xbb\xbfab\r\nc",
		"old Mac line ends": "ab\rc",
		"UTF-16LE":          "\xff\xfea\x00b\x00\r\x00\n\x00c\x00",
		"UTF-16BE":          "\xfe\xff\x00a\x00b\x00\n\x00c",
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

func TestUTF16WithoutAMarkIsNamed(t *testing.T) {
	if _, err := Read(strings.NewReader("a\x00b\x00")); err == nil || !strings.Contains(err.Error(), "byte order mark") {
		t.Errorf("got %v", err)
	}
}

func TestCommandsOfCIRunnersAreBrokenUp(t *testing.T) {
	for _, command := range []string{"##teamcity[", "##[", "##vso[", "##VSO["} {
		name := "lib#" + command + command + "x]\u202e\U000e0001.so"
		var out bytes.Buffer
		if err := json.NewEncoder(JSONWriter(&out)).Encode(name); err != nil {
			t.Fatal(err)
		}
		if text := Printable(name) + out.String(); strings.Contains(text, command) || strings.Contains(text, "\u202e") {
			t.Errorf("%s is still in %s", command, text)
		}
		var decoded string
		if err := json.Unmarshal(out.Bytes(), &decoded); err != nil || decoded != name {
			t.Errorf("%q came back as %q, %v", name, decoded, err)
		}
	}
	if text := "## A heading [1], and C#"; Printable(text) != text {
		t.Error(Printable(text))
	}
}
