package gpu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/host"
)

// fakeSystem is a machine that has only these files and variables.
func fakeSystem(t *testing.T, files, variables map[string]string) host.System {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(visibleVariable, "not this machine's")
	return host.System{Root: root, Getenv: func(name string) string {
		if name == "PATH" {
			return filepath.Join(root, "bin")
		}
		return variables[name]
	}}
}

// expected describes a machine: its targets in full, and a part of its only problem and only note.
type expected struct{ targets, problem, note string }

func (want expected) check(t *testing.T, got Machine) {
	t.Helper()
	var targets []string
	for _, target := range got.Targets {
		targets = append(targets, strings.Replace(target.String(), "compute capability ", "", 1))
	}
	if text := strings.Join(targets, "; "); text != want.targets {
		t.Errorf("targets:\n got %s\nwant %s", text, want.targets)
	}
	checkMessages(t, "problems", got.Problems, want.problem)
	checkMessages(t, "notes", got.Notes, want.note)
}

func checkMessages(t *testing.T, kind string, got []string, want string) {
	t.Helper()
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		t.Errorf("%s: got %q, want %q", kind, got, want)
	}
}

func TestMain(m *testing.M) {
	if !ServeProbe() {
		m.Run()
	}
}
