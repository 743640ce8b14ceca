package rewrite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// rewritten makes an edit, and then makes its changes again from the file, as `archscan edit` does.
func rewritten(t *testing.T, content string, edit func(*Text) error) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(path, []byte(content), 0o600))
	draft, err := Read(path)
	check(err)
	if err := edit(draft); err != nil {
		return "", err
	}
	text, err := Read(path)
	check(err)
	for _, change := range draft.Changes {
		check(text.Make(change))
	}
	check(text.Save())
	saved, err := os.ReadFile(path)
	return string(saved), err
}

func TestAFileKeepsItsEncodingAndLineEnds(t *testing.T) {
	inUTF16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, save := range []func(string) string{strings.Clone, inUTF16, func(text string) string { return "\ufeff" + text }} {
		got, err := rewritten(t, save("# é\r\na==1\r\n"), func(text *Text) error { return text.Make(Change{2, "a==1", "a==2"}) })
		if err != nil || got != save("# é\r\na==2\r\n") {
			t.Errorf("%q, %v", got, err)
		}
	}
}

func TestTOML(t *testing.T) {
	for _, c := range []struct{ verb, path, before, after string }{
		{"requirement", "b 1", `b = ["xa", "a ; os_name == 'a'"] # a`, `b = ["xa", "new ; os_name == 'a'"] # a`},
		{"requirement", "t b 1", "[t]\nb = [\n  'a', # one\n  # none\n  'a',\n]", "[t]\nb = [\n  'a', # one\n  # none\n  'new',\n]"},
		{"value", "t a 1 v", `t.a = [{ v = "1" }, { v = "1" }]`, `t.a = [{ v = "1" }, { v = "new" }]`},
		{"value", "a v", `a = { x = 1 }`, `a = { v = "new", x = 1 }`},
		{"value", "a v", "[a]\r\nx = 1\r\n", "[a]\r\nv = \"new\"\r\nx = 1\r\n"},
		{"value", "a 1 v", "[[a]]\nv = '1'\n[[a]]\nv = '1'", "[[a]]\nv = '1'\n[[a]]\nv = \"new\""},
		{"rename", "t a", "[t.a]\nv = 'a'", "[t.new]\nv = 'a'"},
		{"rename", "t a.b", "[t]\n'a.b' = 1", "[t]\nnew = 1"},
		{"remove", "b 0", `b = ["a", "c"]`, `b = ["c"]`},
		{"remove", "a", "a = { v = '1' }\nb = 2\n", "b = 2\n"},
		{"remove", "a", "a = [\n1]", "an error"},
		{"value", "a v", "a.x = 1", "an error"},
		{"value", "a v", "b = 1", "an error"},
	} {
		got, err := rewritten(t, c.before, func(text *Text) error {
			switch path := strings.Fields(c.path); c.verb {
			case "requirement":
				return text.SetRequirement(path, "new")
			case "value":
				return text.SetValue(path, `"new"`)
			case "rename":
				return text.Rename(path, "new")
			default:
				return text.Remove(path)
			}
		})
		if err != nil {
			got = "an error"
		}
		if got != c.after {
			t.Errorf("%s %s in %q: got %q, %v", c.verb, c.path, c.before, got, err)
		}
	}
}

func TestSaveSparesALaterEdit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "requirements.txt")
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("net\n")
	text, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	write("net\nplots\n")
	err = text.Save()
	if now, _ := os.ReadFile(path); err == nil || string(now) != "net\nplots\n" {
		t.Errorf("Save returned %v, and left %q", err, now)
	}
}
