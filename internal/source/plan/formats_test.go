package plan

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/archscan/archscan/arch"
)

// planCase is a file of testdata/cases. Its comment has lines of the form
//
//	FILE [SETTING=VALUE...] => what describe gives, joined by " | ", or the error
type planCase struct {
	archive *txtar.Archive
	files   map[string]string
}

func planCases(t testing.TB) map[string]planCase {
	paths, _ := filepath.Glob("testdata/cases/*.txtar")
	cases := map[string]planCase{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := planCase{archive, map[string]string{}}
		for _, file := range archive.Files {
			c.files[filepath.FromSlash(file.Name)] = string(file.Data)
		}
		cases[filepath.Base(path)] = c
	}
	return cases
}

func (c planCase) include(path string) (string, error) {
	if text, ok := c.files[path]; ok {
		return text, nil
	}
	return "", fs.ErrNotExist
}

func selectionOf(t *testing.T, settings []string) Selection {
	selection := linux(12)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		var err error
		switch key {
		case "extra":
			selection.Extras = strings.Split(value, ",")
		case "python":
			selection.Python, err = ParsePython(value)
		case "platform":
			selection.PlatformName = value
			selection.Platform, err = ParsePlatform(value)
		case "cuda":
			selection.CUDA, err = arch.ParseVersion(value)
		case "gpu":
			selection.Capability, err = arch.ParseVersion(value)
		case "glibc":
			var version arch.Version
			version, err = arch.ParseVersion(value)
			selection.LocalGlibc = func() arch.Version { return version }
			if selection.Platform.IsForeign() {
				t.Skip("the case is about this machine's glibc")
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return selection
}

func TestCases(t *testing.T) {
	for name, c := range planCases(t) {
		for line := range strings.Lines(string(c.archive.Comment)) {
			input, want, isCase := strings.Cut(strings.TrimSpace(line), " => ")
			if !isCase {
				continue
			}
			t.Run(name+"/"+input, func(t *testing.T) {
				fields := strings.Fields(input)
				path := filepath.FromSlash(fields[0])
				p, err := Parse(Source{Path: path, Text: c.files[path], Include: c.include}, selectionOf(t, fields[1:]))
				got := fmt.Sprint(err)
				if err == nil {
					got = strings.Join(describe(p), " | ")
				}
				if got != want {
					t.Errorf("\n got %s\nwant %s", got, want)
				}
			})
		}
	}
}

func TestListsInABugReport(t *testing.T) {
	p := Lists(planCases(t)["pastes.txtar"].files["collect-env.md"] +
		"a 1.0 h0_0 https://example.org/channel\nb @ https://example.org/b-2.0-py3-none-any.whl\n")
	const want = "[{pytorch 2.1.0 py3.11_0 pytorch} {a 1.0 h0_0 } numpy==2.1.3 triton==3.1.0 b==2.0] 3.11.9 win-64"
	if got := fmt.Sprint(describe(p), " ", p.Python.Full(), " ", p.Platform.Subdir()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestFindProject(t *testing.T) {
	const needs = "[project]\ndependencies = ['a']"
	for _, test := range []struct{ files, pyproject, want string }{
		{"uv.lock pyproject.toml requirements.txt", needs, "{[uv.lock] [requirements.txt]  }"},
		{"pyproject.toml environment.yml requirements-dev.txt", needs, "{[pyproject.toml] [environment.yml requirements-dev.txt]  }"},
		{"pyproject.toml environment.yml", "[tool.ruff]", "{[environment.yml] []  }"},
		{"requirements/gpu.txt requirements/constraints.txt requirements-a.txt", "",
			"{[requirements-a.txt requirements/gpu.txt] []  }"},
		{"requirements.txt environment.yml", "# nothing yet", "{[environment.yml] []  }"},
		{"Pipfile", "", "{[] [] Pipfile run `pipenv lock`, and check again}"},
		{"setup.py lib/requirements.txt", "", "{[] []  }"},
	} {
		folder := fstest.MapFS{}
		for name := range strings.FieldsSeq(test.files) {
			folder[name] = &fstest.MapFile{Data: []byte(test.pyproject)}
		}
		read := func(name string) (string, error) {
			data, err := folder.ReadFile(name)
			return string(data), err
		}
		if got := fmt.Sprint(FindProject(folder, read)); got != test.want {
			t.Errorf("%s: got %s", test.files, got)
		}
	}
}

func TestAbridge(t *testing.T) {
	lines := Abridge("asked\n" + strings.Repeat("1.0|", 5000) + "\n" + strings.Repeat("more\n", 500) + "cause")
	if len(lines) > 40 || len(lines[1]) > 200 || lines[0] != "asked" || lines[len(lines)-1] != "cause" {
		t.Errorf("%q", lines)
	}
}

// fuzzAs feeds a parser the samples whose names end in suffix. Whatever they become, a solver must get no option or further line.
func fuzzAs(f *testing.F, suffix string, parse func(Source, Selection) (*Plan, error)) {
	files, _ := os.ReadDir("testdata")
	for _, file := range files {
		if !file.IsDir() && strings.HasSuffix(file.Name(), suffix) {
			f.Add(sample(f, file.Name()))
		}
	}
	for _, c := range planCases(f) {
		for name, text := range c.files {
			if strings.HasSuffix(name, suffix) {
				f.Add(text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parse(Source{Path: "requirements.txt", Text: text}, linux(11))
		if err != nil || p.Pip == nil {
			return
		}
		for _, req := range p.Pip.Requirements {
			if optionStart().MatchString(req.Line) || strings.ContainsAny(req.Line, "\r\n\f\v") {
				t.Errorf("pip would be given %q", req.Line)
			}
		}
		for _, option := range p.Pip.Options {
			if len(strings.Fields(option)) > 2 {
				t.Errorf("pip would be given %q", option)
			}
		}
	})
}

func FuzzParse(f *testing.F)        { fuzzAs(f, "", Parse) }
func FuzzRequirements(f *testing.F) { fuzzAs(f, ".txt", ParseRequirements) }
func FuzzPyproject(f *testing.F)    { fuzzAs(f, "pyproject.toml", parsePyproject) }
func FuzzPoetryLock(f *testing.F)   { fuzzAs(f, "poetry.lock", parsePoetryLock) }
func FuzzPipfileLock(f *testing.F)  { fuzzAs(f, "Pipfile.lock", parseJSON) }

func FuzzLists(f *testing.F) {
	fuzzAs(f, ".md", func(source Source, _ Selection) (*Plan, error) { return Lists(source.Text), nil })
}
