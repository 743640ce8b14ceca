package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// form is one kind of input. Its rows have NAME in place of a package, and the first is the usual one.
type form struct {
	path, head string
	rows       []string
	foot       string
	// isPaste marks a text that people mark up and join to others.
	isPaste bool
}

const (
	wheelAt = "https://example.org/NAME-1.0-py3-none-any.whl"
	condaAt = "https://example.org/c/noarch/NAME-1.0-h0_0.conda"
)

var forms = []form{
	{head: "# Name Version Build Channel", isPaste: true,
		rows: []string{"NAME  1.0  h0_0  mine", "NAME  1.0  pypi_0  pypi", "NAME 1.0", "NAME"}},
	{head: "# $ conda create --name <env> --file <this file>", isPaste: true,
		rows: []string{"NAME=1.0=h0_0", "NAME>=1.0", "mine/linux-64::NAME==1.0=h0_0", "NAME", "NAME[version='>=1']"}},
	{head: "@EXPLICIT", isPaste: true, rows: []string{condaAt, wheelAt, "# pip NAME @ " + wheelAt, "NAME"}},
	{head: "Package Version\n------- -------", isPaste: true,
		rows: []string{"NAME    1.0", "NAME 1.0 <- this one", "| NAME | 1.0 |", "NAME    dev"}},
	{head: "$ pip freeze", isPaste: true,
		rows: []string{"NAME==1.0", "NAME @ " + wheelAt, "NAME @ file:///tmp/work", "-e git+https://example.org/x#egg=NAME"}},
	{head: "Versions of relevant libraries:", isPaste: true,
		rows: []string{"[pip3] NAME==1.0", "[conda] NAME  1.0  h0_0", "[pip3] NAME"}},
	{path: "requirements.txt", rows: []string{
		"NAME==1.0", "NAME", "# see \\\nNAME", "--pre -r NAME.txt", "--requirem=NAME.txt", "-rNAME.txt", "--requirements NAME.txt",
		"NAME@" + wheelAt + " ; python_version > '3'", "!pip install NAME==1.0",
		"--pre NAME", "-e NAME", wheelAt, "NAME 1.0", "Install NAME==1.0 first", "NAME \\\n --hash=sha256:00", "-r a.txt -r NAME.txt",
	}},
	{head: "dependencies:", rows: []string{
		"- NAME", "- pip: NAME", "- pip: [NAME]", "- pip:\n  - -r NAME.txt", "- [NAME]", "- sel(linux): NAME", "- pip:\n  - NAME: 1",
		"pip:\n- NAME", "pip: NAME", "---\ndependencies:\n- NAME", "depends:\n- NAME", "- NAME: 1.0",
	}},
	{head: "version: 1\npackage:", rows: []string{"- {name: NAME, platform: linux-64, url: '" + condaAt + "'}", "- {name: NAME}"}},
	{head: "version: 7\npackages: [{conda: x}]\nenvironments:\n default:\n  packages:\n   linux-64:",
		rows: []string{"   - conda: " + condaAt, "   - pypi: " + wheelAt, "   - {name: NAME, other: x}", "   - conda: ./NAME"}},
	{head: "lock-version = '1.0'", rows: []string{
		"[[packages]]\nname = 'NAME'\nwheels = [{url = '" + wheelAt + "'}]", "[[packages]]\nname = 'NAME'",
		"[[packages]]\nname = 'NAME'\nmarker = 'what'", "[[package]]\nname = 'NAME'",
	}},
	{head: "version = 1", rows: []string{
		"[[package]]\nname = 'NAME'\nwheels = [{url = '" + wheelAt + "'}]",
		"[[package]]\nname = 'a'\ndependencies = [{name = 'NAME'}]",
	}},
	{foot: "[metadata]\nlock-version = '2.1'\ncontent-hash = '0'", rows: []string{
		"[[package]]\nname = 'NAME'\nversion = '1.0'\ngroups = ['main']", "[[package]]\nname = 'NAME'\nversion = '1.0'",
		"[[package]]\nname = 'NAME'\nsource = {type = 'new'}",
	}},
	{head: "[project]\nname = 'demo'\ndependencies = [", foot: "]", rows: []string{"'NAME',", "'NAME @ ./tree',", "'NAME 1.0',"}},
	{head: "[tool.poetry.dependencies]", rows: []string{"NAME = '^1.0'", "NAME = '1 || 2'",
		"NAME = {git = 'https://example.org/x'}"}},
	{head: `{"_meta": {}, "default": {`, foot: `"last": {"version": "==1"}}}`,
		rows: []string{`"NAME": {"version": "==1.0"},`, `"NAME": {},`, `"NAME": {"file": "` + wheelAt + `"},`}},
	{rows: []string{
		`{"actions": {"LINK": [{"url": "` + condaAt + `"}]}}`, `{"pip_version": "26", "install": [{"metadata": {"name": "NAME"}}]}`,
		`{"actions": {"LINK": [{"name": "a"}], "FETCH": [{"url": "` + condaAt + `"}]}}`, `[{"name": "NAME", "version": "1.0"}]`,
		`{"pip_version": "26", "installed": [{"metadata": {"name": "NAME", "version": "1.0"}}]}`, "NAME==1.0",
	}},
}

// mishaps are what happens to a row on its way into a bug report.
var mishaps = []func(row string) string{
	func(row string) string { return row },
	func(row string) string { return "**" + row + "**" },
	func(row string) string { return "<b>" + row + "</b>" },
	func(row string) string { return "`" + row + "`" },
	func(row string) string { return "- " + row },
	func(row string) string { return row + "```" },
	func(row string) string { return row + "%" },
	func(row string) string { return row + "</details>" },
	func(row string) string { return "\n" + row + "\n" },
	func(row string) string { return "...\n" + row + "\nThanks for any help!" },
	func(row string) string { return strings.Replace(row, "  ", "\n", 1) },
	func(row string) string { return strings.Replace(row, "1.0", "1.\n0", 1) },
}

// generate returns a text of healthy packages, with the culprit's row among them unless that is "".
func (f form) generate(random *rand.Rand, culprit string) string {
	var rows []string
	for range 1 + random.IntN(4) {
		rows = append(rows, strings.ReplaceAll(f.rows[0], "NAME", fmt.Sprint("fine", random.Uint32())))
	}
	if culprit != "" {
		rows = slices.Insert(rows, random.IntN(len(rows)+1), culprit)
	}
	return f.head + "\n" + strings.Join(rows, "\n") + "\n" + f.foot + "\n"
}

// A plan with a failing package can pass only if that package is in no artifact or request, and nothing is skipped or refused.
func TestNoPackageIsDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 1))
	include := func(path string) (string, error) { return strings.TrimSuffix(path, ".txt"), nil }
	pastes := slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return !f.isPaste })
	judged := 0
	const rounds = 1500
	for range rounds {
		f := forms[random.IntN(len(forms))]
		healthy := f.generate(random, "")
		if p, err := Parse(Source{Path: f.path, Text: healthy}, linux(12)); err != nil || len(p.Skipped) > 0 {
			t.Fatalf("%s\ngives %+v, %v", healthy, p, err)
		}
		culprit := strings.ReplaceAll(f.rows[random.IntN(len(f.rows))], "NAME", "culprit")
		if f.isPaste {
			culprit = mishaps[random.IntN(len(mishaps))](culprit)
		}
		parts := []string{f.generate(random, culprit)}
		if f.isPaste && random.IntN(2) == 0 {
			parts = slices.Insert(parts, random.IntN(2), forms[random.IntN(len(forms))].generate(random, ""))
		} else if f.path == "" && random.IntN(2) == 0 {
			parts = slices.Insert(parts, random.IntN(2), pastes[random.IntN(len(pastes))].generate(random, ""))
		}
		text := strings.Join(parts, "")
		p, err := Parse(Source{Path: f.path, Text: text, Include: include}, linux(12))
		if err != nil || len(p.Skipped) > 0 {
			continue
		}
		judged++
		if !strings.Contains(fmt.Sprint(describe(p)), "culprit") {
			t.Fatalf("the culprit is lost from:\n%s", text)
		}
	}
	if judged < rounds/5 {
		t.Errorf("only %d of %d inputs were read whole", judged, rounds)
	}
}

func TestEveryLineIsCounted(t *testing.T) {
	text := "It fails for me, with these:\n```\n$ pip list\nPackage Version\n------- -------\na 1.0\nb 2.0\na 1.0\nc\n```\n"
	p, err := Parse(Source{Text: text}, linux(12))
	if err != nil {
		t.Fatal(err)
	}
	const want = "{line 2 map[of text around the list:1 that name no package:5 that repeat a package:1] 1}"
	if got := fmt.Sprint(p.Counts(nil)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAReaderCannotDropAnItem(t *testing.T) {
	p := &Plan{}
	account(p, splitLines("torch 2.8"), func(line) outcome { return nil })
	if len(p.Skipped) != 1 || p.Skipped[0].Name != "torch" || p.Counts(nil).NotAssessed != 1 {
		t.Errorf("%+v", p)
	}
}
