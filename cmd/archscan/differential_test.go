//go:build differential

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver/indextest"
	"github.com/archscan/archscan/inventory"
)

// TestDifferential lets real tools lock and install each scenario from a loopback index and channel, and compares what
// they installed with what archscan reads from the plan. It needs Linux on x86-64, and on PATH Python 3.11 or newer with
// pip, uv, Poetry, Pipenv, pixi, conda and micromamba:
//
//	go test -tags differential -timeout 30m ./cmd/archscan -run TestDifferential
func TestDifferential(t *testing.T) {
	python := describePython(t)
	library, err := os.ReadFile("../../testdata/fixtures/sass_only.so")
	if err != nil {
		t.Fatal(err)
	}
	server := indextest.New(t)
	publish(server, python, library)
	params := scriptParams(t, "../../testdata/differential")
	usualSetup := params.Setup
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"agrees": agrees, "exits": exits, "only-tools": onlyTools}
	params.Setup = func(env *testscript.Env) error {
		if err := usualSetup(env); err != nil {
			return err
		}
		home := env.Getenv("HOME")
		if err := os.MkdirAll(home, 0o700); err != nil {
			return err
		}
		env.Vars = append(env.Vars, server.Env(t, home)...)
		env.Vars = append(env.Vars, "SERVER="+server.URL, "PASSWORD="+indextest.Password, "UV_PYTHON="+python.Executable,
			"PYTHON_VERSION="+python.Version, "POETRY_VIRTUALENVS_IN_PROJECT=true", "PIPENV_VENV_IN_PROJECT=1")
		return fillIn(env.WorkDir, strings.NewReplacer("$SERVER", server.URL))
	}
	testscript.Run(t, params)
}

func fillIn(folder string, values *strings.Replacer) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(values.Replace(string(text))), 0o600)
	})
}

// markPrefix starts the name of the library that tells a package file from all others.
const markPrefix = "libmark-"

func publish(server *indextest.Server, python realPython, library []byte) {
	for _, p := range []indextest.Package{
		{Name: "front", Version: "1.0", Depends: []string{"base", "ops; extra == 'cuda'", "winonly; sys_platform == 'win32'"}},
		{Name: "needs-new", Version: "1.0", Depends: []string{"ops>=2"}},
		{Name: "needs-any", Version: "1.0", Depends: []string{"ops>=1"}},
		{Name: "base", Version: "1.0"}, {Name: "base", Version: "2.0"}, {Name: "base", Version: "3.0rc1"},
		{Name: "ops", Version: "1.0", Depends: []string{"runtime"}}, {Name: "ops", Version: "2.0", Depends: []string{"runtime"}},
		{Name: "runtime", Version: "1.0"}, {Name: "winonly", Version: "1.0"}, {Name: "lint", Version: "1.0"},
		{Name: "docs", Version: "1.0"},
		{Name: "ops", Version: "1.0+cu12", Index: "cuda"}, {Name: "base", Version: "0.5", Index: "cuda"},
		{Name: "secret", Version: "1.0", Index: "private"},
		{Name: "rebuilt", Version: "1.0"}, {Name: "rebuilt", Version: "1.0", Build: "10-py3-none-any"},
		{Name: "rebuilt", Version: "1.0", Build: "9-py3-none-any"},
		{Name: "glibc", Version: "1.0", Build: "py3-none-manylinux_2_5_x86_64"},
		{Name: "glibc", Version: "1.0", Build: "py3-none-manylinux_2_17_x86_64"},
		{Name: "glibc", Version: "1.0", Build: "py3-none-manylinux_2_99_x86_64"},
	} {
		p.Files = packagetest.Files{fmt.Sprint(p.Name, "_lib/", markPrefix, p.Name, "-", p.Version, p.Index, p.Build, ".so"): library}
		server.AddWheel(p)
	}
	site := "lib/python" + python.Version + "/site-packages/"
	for _, p := range []indextest.Package{
		{Name: "app", Version: "1.0", Depends: []string{"kernels"}},
		{Name: "kernels", Version: "1.0"}, {Name: "kernels", Version: "2.0", Depends: []string{"__cuda >=13"}},
		{Name: "tuned", Version: "1.0"}, {Name: "tuned", Version: "2.0", Depends: []string{"__cuda_arch >=8.0"}},
		{Name: "recent", Version: "1.0", Depends: []string{"__cuda_arch >=8.0"}},
		{Name: "tool", Version: "1.0"},
	} {
		p.Files = packagetest.Files{fmt.Sprint("lib/", markPrefix, "conda-", p.Name, "-", p.Version, ".so"): library}
		server.AddConda(p)
	}
	mark, info := "ops/"+markPrefix+"conda-ops-1.0.so", "ops-1.0.dist-info/"
	server.AddConda(indextest.Package{Name: "ops", Version: "1.0", Build: "py_0", Depends: []string{"python"}, Files: packagetest.Files{
		site + mark:              library,
		site + info + "METADATA": []byte("Metadata-Version: 2.1\nName: ops\nVersion: 1.0\n"),
		site + info + "RECORD":   []byte(mark + ",,\n" + info + "METADATA,,\n" + info + "RECORD,,\n"),
	}})
	python.publish(server)
}

// agrees checks that archscan reads just the packages that are installed in a folder: agrees FOLDER ARGUMENT...
func agrees(ts *testscript.TestScript, _ bool, args []string) {
	var installed, judged []string
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), markPrefix) {
			installed = append(installed, entry.Name())
		}
		return err
	}))
	arguments := slices.Concat([]string{"check", "--format", "json", "--fail-on", "never"}, args[1:])
	if !slices.Contains(args, "--gpu") {
		arguments = append(arguments, "--gpu", "v100")
	}
	ts.Check(ts.Exec("archscan", arguments...))
	var report struct {
		Packages []struct{ Files []struct{ Path string } }
		Problems []inventory.Problem
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	for _, pkg := range report.Packages {
		for _, file := range pkg.Files {
			judged = append(judged, path.Base(file.Path))
		}
	}
	slices.Sort(installed)
	slices.Sort(judged)
	if len(installed) == 0 || len(report.Problems) > 0 || !slices.Equal(installed, judged) {
		ts.Fatalf("installed: %v\njudged:    %v\nproblems:  %v", installed, judged, report.Problems)
	}
}

// onlyTools leaves only archscan and the named programs on PATH.
func onlyTools(ts *testscript.TestScript, _ bool, names []string) {
	bin, err := os.MkdirTemp(ts.Getenv("WORK"), ".bin")
	ts.Check(err)
	for _, name := range append(names, "archscan", "getconf", "bash") {
		program, err := exec.LookPath(name)
		ts.Check(err)
		ts.Check(os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, "#!/bin/sh\nexec %q \"$@\"\n", program), 0o700))
	}
	ts.Setenv("PATH", bin)
}
