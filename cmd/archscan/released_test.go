package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/cli"
)

// These tests read what the released archscan stored. testdata/released/write.sh says how it was made.

func runIn(t *testing.T, cache string, wantCode int, args ...string) string {
	t.Helper()
	var output bytes.Buffer
	getenv := func(name string) string { return map[string]string{"ARCHSCAN_CACHE_DIR": cache}[name] }
	if code := cli.Run(t.Context(), args, cli.Process{Stdout: &output, Stderr: &output, Getenv: getenv}); code != wantCode {
		t.Fatalf("%s: exit code %d, want %d\n%s", args, code, wantCode, &output)
	}
	return output.String()
}

// expectKept fails for each value of a released document that a new one lacks or has changed. Wording may change.
func expectKept(t *testing.T, file, output string) {
	t.Helper()
	stored, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var before, after any
	if json.Unmarshal(stored, &before) != nil || json.Unmarshal([]byte(output), &after) != nil {
		t.Fatalf("%s, or this, is not JSON:\n%s", file, output)
	}
	compareJSON(t, file, before, after)
}

func compareJSON(t *testing.T, path string, before, after any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		object, _ := after.(map[string]any)
		for key, value := range before {
			// A target's machines name the file that it was read from.
			mayChange := slices.Contains([]string{"summary", "details", "notes", "machines"}, key)
			if !mayChange || object[key] == nil {
				compareJSON(t, path+"."+key, value, object[key])
			}
		}
	case []any:
		items, _ := after.([]any)
		if len(items) != len(before) {
			t.Errorf("%s had %d items, and has %d", path, len(before), len(items))
			return
		}
		for i := range before {
			compareJSON(t, fmt.Sprintf("%s[%d]", path, i), before[i], items[i])
		}
	default:
		if !reflect.DeepEqual(before, after) {
			t.Errorf("%s was %v, and is %v", path, before, after)
		}
	}
}

func TestReleasedFilesOpenWhole(t *testing.T) {
	t.Chdir("../../testdata")
	for file, args := range map[string][]string{
		"released/inventory.json":         {"list", "released/inventory.json"},
		"released/inventory-kernels.json": {"list", "released/inventory-kernels.json", "--kernels"},
		"released/machine.json":           {"gpus", "--machine", "released/machine.json"},
		"released/check.json":             {"check", "demo", "--policy", "released/archscan.toml"},
	} {
		expectKept(t, file, runIn(t, "", 0, append(args, "--format", "json")...))
	}
}

func TestReleasedInventoriesAreStillJudged(t *testing.T) {
	t.Chdir("../../testdata")
	report := runIn(t, "", 1, "check", "released/inventory.json", "--gpu", "p100")
	if !strings.Contains(report, "FAIL  libcumlprims 0.14.0") {
		t.Errorf("no finding on libcumlprims in\n%s", report)
	}
	runIn(t, "", 0, "check", "released/inventory.json", "--gpu", "a100", "--fail-on", "partial")
	report = runIn(t, "", 1, "diff", "released/inventory-kernels.json", "shapes/gaps.so", "--kernels")
	if !strings.Contains(report, "Kernels   demo::ampere_up") {
		t.Errorf("the lost kernel is not named in\n%s", report)
	}
}

// Its entry is from an older scanner, so the package is scanned again.
func TestAReleasedCacheStillServes(t *testing.T) {
	const builds, wheel = "../../testdata/builds", "main_broken-1.0-py3-none-linux_x86_64.whl"
	cache := t.TempDir()
	content, err := os.ReadFile(builds + "/" + wheel)
	if err != nil || os.CopyFS(cache, os.DirFS("../../testdata/released/cache")) != nil {
		t.Fatal("cannot read the test data:", err)
	}
	if listing := runIn(t, cache, 0, "cache"); strings.Contains(listing, " 0 ") {
		t.Errorf("the released entries are not counted: %s", listing)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(builds)))
	defer server.Close()
	address := fmt.Sprintf("%s/%s#sha256=%x", server.URL, wheel, sha256.Sum256(content))
	runIn(t, cache, 1, "check", address, "--gpu", "h100")
	runIn(t, cache, 1, "check", address, "--gpu", "h100", "--offline")
	runIn(t, cache, 0, "cache", "clear")
	if left, _ := os.ReadDir(cache + "/entries"); len(left) > 0 {
		t.Errorf("%d entries are left", len(left))
	}
}
