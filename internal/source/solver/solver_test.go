package solver

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/text/hinted"
)

// TestRealTools runs the machine's own pip and uv, where it has them, against a loopback index.
func TestRealTools(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Python")
	}
	for _, name := range []string{"pip", "uv"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip("not installed")
			}
			testRealTool(t, name)
		})
	}
}

func testRealTool(t *testing.T, tool string) {
	source := t.TempDir()
	built := filepath.Join(source, "built")
	if err := os.WriteFile(filepath.Join(source, "setup.py"), fmt.Appendf(nil, "open(%q, 'w')\n", built), 0o600); err != nil {
		t.Fatal(err)
	}
	const dataSize = 2_000_000
	wheels := t.TempDir()
	big := packagetest.Wheel("big", "1.0", []string{"sdist-only", "winonly; sys_platform == 'win32'"},
		packagetest.Files{"a/data": packagetest.Noise(1, dataSize)})
	for name, data := range map[string][]byte{
		"winonly-1.0-py3-none-any.whl": packagetest.Wheel("winonly", "1.0", nil, nil),
		"sneaky-1.0-py3-none-any.whl":  packagetest.Wheel("sneaky", "1.0", []string{"tree @ file://" + filepath.ToSlash(source)}, nil),
		"sdist-only-1.0.tar.gz":        nil,
	} {
		if err := os.WriteFile(filepath.Join(wheels, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := fetchtest.New(func(name string) ([]byte, error) {
		switch name {
		case "links.html":
			return fmt.Appendf(nil, `<!DOCTYPE html><a href="big-1.0-py3-none-any.whl#sha256=%x">big</a>`, sha256.Sum256(big)), nil
		case "big-1.0-py3-none-any.whl":
			return big, nil
		}
		return nil, fs.ErrNotExist
	})
	defer server.Close()
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("PIP_NO_CACHE_DIR", "1")
	t.Setenv("UV_NO_CACHE", "1")
	t.Setenv("UV_NO_CONFIG", "1")

	solve := func(requirement string, platform plan.Platform) string {
		s, err := New(Options{Getenv: os.Getenv, Config: clientconf.New(func(string) string { return "" }), Tools: []string{tool},
			Platform: platform})
		if err != nil {
			t.Fatal(err)
		}
		links := strings.Replace(server.URL, "//", "//me:"+fetchtest.Secret+"@", 1) + "/password/links.html"
		p, err := plan.ParseRequirements(plan.Source{Text: "--no-index\n-f " + links + "\n-f " + wheels + "\n" + requirement},
			plan.Selection{})
		if err == nil {
			p, err = s.Resolve(t.Context(), p)
		}
		if err != nil {
			if strings.Contains(err.Error(), "no such option") {
				t.Skip("too old for a dry run")
			}
			return err.Error()
		}
		var names []string
		for _, a := range p.Artifacts {
			names = append(names, a.Name)
		}
		for _, skipped := range p.Skipped {
			names = append(names, "skipped "+skipped.Name)
		}
		return strings.Join(names, ", ")
	}
	if got := solve("big", plan.Platform{OS: "win", CPU: "x86_64"}); got != "big, winonly, skipped sdist-only" {
		t.Errorf("for Windows: %s", got)
	}
	if sent := server.Sent.Load(); sent > dataSize/10 {
		t.Errorf("the solve downloaded %d bytes", sent)
	}
	if got := solve("sneaky", plan.Platform{}); !strings.Contains(got, "tree") {
		t.Errorf("a wheel that needs a source tree: %s", got)
	}
	if _, err := os.Stat(built); err == nil {
		t.Error("setup.py was run")
	}
}

func TestNewerReleaseWithoutAWheel(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Python")
	}
	wheels := t.TempDir()
	for name, data := range map[string][]byte{
		"ops-1.0-py3-none-any.whl":       packagetest.Wheel("ops", "1.0", nil, nil),
		"ops-2.0.tar.gz":                 nil,
		"ops-2.1rc1.tar.gz":              nil,
		"ops-3.0-py3-none-win_arm64.whl": packagetest.Wheel("ops", "3.0", nil, nil),
	} {
		if err := os.WriteFile(filepath.Join(wheels, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("UV_NO_CONFIG", "1")
	t.Setenv("UV_NO_CACHE", "1")
	answer := &plan.Plan{Artifacts: []plan.Artifact{plan.FromURL("ops-1.0-py3-none-any.whl")}}
	if _, err := exec.LookPath("pip"); err != nil {
		t.Skip("needs pip")
	}
	for _, tools := range [][]string{{"pip"}, {"uv", "pip"}} {
		s, err := New(Options{Getenv: os.Getenv, Config: clientconf.New(func(string) string { return "" }), Tools: tools})
		if err != nil {
			t.Fatal(err)
		}
		for _, test := range []struct {
			text, pin string
			want      int
		}{
			{"ops", "", 1}, {"ops!=2.0", "", 0}, {"ops", "ops<2", 0}, {"ops==1.0", "", 0},
			{"--prefer-binary\nops", "", 0}, {"--only-binary ops\nops", "", 0},
		} {
			p, err := plan.ParseRequirements(plan.Source{Text: "--no-index\n-f " + wheels + "\n" + test.text}, plan.Selection{})
			if err != nil {
				t.Fatal(err)
			}
			if got := s.NewerSources(t.Context(), p, answer, []string{"ops"}, []string{test.pin}); len(got) != test.want {
				t.Errorf("%s, %+v: got %v", tools, test, got)
			}
		}
	}
}

// The messages are those of pip 23.2 and uv 0.12.
func TestUnavailablePackageIsNamed(t *testing.T) {
	for message, want := range map[string]string{
		"ERROR: No matching distribution found for Flash_Attn>=2":                                       "flash-attn",
		"cause: Because docopt==0.6.2 has no usable wheels and only docopt<=0.6.2 is available":         "docopt",
		"cause: Because there is no version of torch==99 and you require torch==99":                     "torch",
		"cause: Because torch==1.0.0 has no wheels with a matching Python ABI tag (e.g., `cp311`)":      "torch",
		"cause: Because you require a==1 and a==2, we can conclude that your requirements are unsatisf": "",
	} {
		if got := unavailableIn(message); got != want {
			t.Errorf("%s: got %q", message, got)
		}
	}
}

func TestCondaProvidesForPip(t *testing.T) {
	conda := &plan.Plan{Artifacts: []plan.Artifact{
		{Name: "pytorch", Version: "2.1.0", Depends: []string{"python >=3.9"}}, {Name: "cached", Version: "1"},
		{Name: "ninja", Version: "1.13", Depends: []string{"libgcc"}},
	}}
	if got := fmt.Sprint(providedByConda(conda)); got != "map[cached:1 torch:2.1.0]" {
		t.Error(got)
	}
}

// The lines are those of micromamba 2.9.
func TestHintNamesTheCause(t *testing.T) {
	s := &Solver{options: Options{Getenv: func(string) string { return "" }}}
	const inOrder = "├─ __cuda =* * is requested and can be installed;\n"
	for cause, want := range map[string]string{
		"└─ __cuda >=13 *, which conflicts with any installable versions": "the driver supports",
		"└─ __cuda_arch >=8.0 *, which is missing on the system.":         "the GPU has compute capability 7.0",
		"└─ python =3.6 *, which does not exist":                          "",
	} {
		hint := hinted.Hint(s.withMachineHint(&Error{whole: inOrder + cause}, "7.0"))
		if !strings.Contains(hint, want) || strings.Contains(hint, "also") || (hint == "") != (want == "") {
			t.Errorf("%s: %s", cause, hint)
		}
	}
}

// With only uv on PATH, pip's settings and options must give the answer that pip would.
func TestUVIsToldWhatPipWouldKnow(t *testing.T) {
	variables := map[string]string{"PIP_CONSTRAINT": "pins.txt", "PIP_CONFIG_FILE": os.DevNull}
	getenv := func(name string) string { return variables[name] }
	s := &Solver{options: Options{Getenv: getenv, Config: clientconf.New(getenv)}}
	request := wheelRequest{PipRequest: plan.PipRequest{Options: []string{"--pre"}}}
	args, err := s.writeUVInputs(t.TempDir(), request)
	if err != nil || !slices.Contains(args, "--constraint=pins.txt") || !s.options.Config.Pip().AreSet() {
		t.Errorf("%q, %v", args, err)
	}
	if env := s.uvVariables(request); !slices.Equal(env, []string{"UV_PRERELEASE=allow"}) {
		t.Errorf("%q", env)
	}
}
