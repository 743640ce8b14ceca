package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportDirection holds the flow of docs/architecture.md: inputs, inventory, verdicts, report.
func TestImportDirection(t *testing.T) {
	const module = "github.com/archscan/archscan/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "../../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	mustNotReach := map[string][]string{
		"inventory":             {"internal/source/"},
		"internal/source/local": {"internal/compat", "internal/host/gpu", "internal/finding", "internal/report"},
		"internal/compat":       {"internal/source/local", "internal/host/gpu", "internal/finding", "internal/report", "fatbin", "archive"},
		"internal/finding":      {"internal/source/local", "internal/host/gpu", "internal/report"},
		"internal/gate":         {"internal/source/local", "internal/host/gpu", "internal/report"},
		"internal/command/diff": {"internal/source/local", "internal/host/gpu", "internal/report"},
		"internal/report":       {"internal/source/local", "internal/host/gpu", "internal/source/fetch"},
	}
	doNoIO := []string{"inventory", "internal/compat", "internal/finding", "internal/gate", "internal/command/diff"}
	seen := 0
	for line := range strings.Lines(strings.ReplaceAll(string(listing), module, "./")) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		name, imports, reached := strings.TrimPrefix(fields[0], "./"), strings.Fields(fields[1]), strings.Fields(fields[2])
		forbidden, listed := mustNotReach[name]
		if listed {
			seen++
		}
		switch top, _, _ := strings.Cut(name, "/"); top {
		case "internal":
			forbidden = append(forbidden, "internal/cli")
		case "cmd", "tools":
		default:
			forbidden = []string{"internal/source/", "internal/host/", "internal/report", "internal/cli"}
		}
		for _, dependency := range reached {
			if slices.ContainsFunc(forbidden, func(f string) bool {
				return dependency == "./"+f || strings.HasSuffix(f, "/") && strings.HasPrefix(dependency, "./"+f)
			}) {
				t.Errorf("%s depends on %s", name, dependency)
			}
		}
		for _, imported := range imports {
			if slices.Contains(doNoIO, name) && slices.Contains([]string{"os", "io", "net", "net/http", "os/exec"}, imported) {
				t.Errorf("%s does no I/O, but imports %s", name, imported)
			}
		}
	}
	if seen != len(mustNotReach) {
		t.Errorf("only %d of the packages named here exist", seen)
	}
}
