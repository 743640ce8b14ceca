//go:build installers

package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver/indextest"
)

// TestInstallers runs what fix prints with the real pip, uv, Poetry, pixi, conda, mamba and micromamba, on a loopback index
// and channel. The scripts try the search, and TestInstallersInEachPlace the commands:
//
//	go test -tags installers -timeout 40m ./cmd/archscan -run TestInstallers
func TestInstallers(t *testing.T) { runInstallers(t, "../../testdata/installers") }

func runInstallers(t *testing.T, folder string) {
	python, params := describePython(t), scriptParams(t, folder)
	params.Cmds = maps.Clone(params.Cmds)
	params.Cmds["publish"] = func(ts *testscript.TestScript, _ bool, _ []string) { publishBuilds(t, ts, python) }
	params.Cmds["apply"], params.Cmds["paste"], params.Cmds["is-whole"], params.Cmds["holds"] = apply, paste, isWhole, holds
	testscript.Run(t, params)
}

// publishBuilds serves the packages of packages.txt, and sets $INDEX, $OTHER and $CHANNEL. The lines are those of serve-packages,
// except that a wheel has its index in place of a build, and that ~ stands for a space in a conda dependency.
func publishBuilds(t *testing.T, ts *testscript.TestScript, python realPython) {
	server := indextest.New(t)
	python.publish(server)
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

// paste gives a shell the commands of a report of fix, as a user would: paste FILE
func paste(ts *testscript.TestScript, _ bool, args []string) {
	commands := regexp.MustCompile(`(?m)(?:^  .* &&\n)*^  .*$`).FindString(ts.ReadFile(args[0]))
	if commands == "" {
		ts.Fatalf("there is no command to run")
	}
	ts.Check(ts.Exec("sh", "-xc", commands))
}

// isWhole checks that an environment has every file that its packages list, and nothing for CUDA 13: is-whole FOLDER
func isWhole(ts *testscript.TestScript, _ bool, args []string) {
	records, _ := filepath.Glob(ts.MkAbs(args[0] + "/lib/python*/site-packages/*.dist-info/RECORD"))
	conda, _ := filepath.Glob(ts.MkAbs(args[0] + "/conda-meta/*.json"))
	for _, record := range append(conda, records...) {
		if regexp.MustCompile(`(cu13|cuda13x|sparse13)-`).MatchString(record) {
			ts.Fatalf("%s is left over", record)
		}
	}
	for _, record := range conda {
		var listed struct{ Files []string }
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(record)), &listed))
		for _, name := range listed.Files {
			ts.ReadFile(filepath.Join(record, "../..", name))
		}
	}
	for _, record := range records {
		for line := range strings.Lines(ts.ReadFile(record)) {
			name, _, _ := strings.Cut(line, ",")
			// The pip that virtualenv seeds lists compiled files that it never had.
			if _, err := os.Stat(filepath.Join(record, "../..", name)); err != nil && !strings.HasPrefix(name, "pip") {
				ts.Fatalf("%s lists a file that is gone: %v", record, err)
			}
		}
	}
}
