//go:build installers

package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver/indextest"
)

// TestInstallers runs what fix prints with the real pip, uv, micromamba and pixi, on a loopback index and channel:
//
//	go test -tags installers ./cmd/archscan -run TestInstallers
func TestInstallers(t *testing.T) {
	scriptCommands["publish"] = func(ts *testscript.TestScript, _ bool, _ []string) { publishBuilds(t, ts) }
	scriptCommands["apply"] = apply
	testscript.Run(t, scriptParams(t, "../../testdata/installers"))
}

// publishBuilds serves the packages of packages.txt, and sets $INDEX, $OTHER and $CHANNEL. The lines are those of serve-packages,
// except that a wheel has its index in place of a build, and that ~ stands for a space in a conda dependency.
func publishBuilds(t *testing.T, ts *testscript.TestScript) {
	server := indextest.New(t)
	for line := range strings.Lines(strings.TrimSpace(ts.ReadFile("packages.txt"))) {
		fields := strings.Fields(line)
		kind, place, fixture := fields[0], fields[3], fields[4]
		pkg := indextest.Package{Name: fields[1], Version: fields[2]}
		for _, spec := range fields[5:] {
			pkg.Depends = append(pkg.Depends, strings.ReplaceAll(spec, "~", " "))
		}
		// Siblings install the same files, as real ones do.
		folder, _, _ := strings.Cut(pkg.Name, "_cu")
		pkg.Files = packagetest.Files{folder + "/version.txt": []byte(pkg.Version)}
		if fixture != "-" {
			pkg.Files[folder+"/libkernels.so"] = []byte(ts.ReadFile(filepath.Join(ts.Getenv("FIXTURES"), fixture)))
		}
		if kind == "pip" {
			pkg.Index = place
			server.AddWheel(pkg)
		} else {
			pkg.Build = place
			server.AddConda(pkg)
		}
	}
	for _, variable := range server.Env(t, t.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
	ts.Setenv("INDEX", server.Index("main"))
	ts.Setenv("OTHER", server.Index("other"))
	ts.Setenv("CHANNEL", server.Channel())
}

// apply runs the commands in the JSON that fix last printed.
func apply(ts *testscript.TestScript, _ bool, _ []string) {
	var result struct{ Install []string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result))
	if len(result.Install) == 0 {
		ts.Fatalf("there is no command to run")
	}
	ts.Check(ts.Exec("sh", "-exc", strings.Join(result.Install, "\n")))
}
