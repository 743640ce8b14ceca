//go:build corpus

package corpus

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// CUDA 13 dropped the GTX 1080 Ti, and the newest torch comes with it. This needs uv, the network and 14 GB of disk.
func TestFixMendsAUVProjectOfTorch(t *testing.T) {
	const gpu, mostBytes, mostLines = "GTX 1080 Ti", 3.5e9, 25
	project := t.TempDir()
	venv := filepath.Join(project, ".venv")
	uv := func(args ...string) {
		t.Helper()
		if output, err := exec.Command("uv", append([]string{"--directory", project}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("uv %s: %v\n%s", args, err, output)
		}
	}
	t.Setenv("ARCHSCAN_CACHE_DIR", t.TempDir())
	uv("init", "--bare", "--name", "demo", "--python", "3.11")
	uv("add", "torch", "torchvision", "bitsandbytes")
	expect(t, 1, []string{"check", venv, "--gpu", gpu})

	// The first run changes nothing, and tells what a search costs with an empty cache.
	report := filepath.Join(t.TempDir(), "fix.json")
	expect(t, 0, []string{"fix", venv, "--gpu", gpu, "--format", "json", "-o", report})
	var search struct {
		Tried      []struct{ Name string }
		Downloaded int64 `json:"downloaded_bytes"`
	}
	data, _ := os.ReadFile(report)
	if err := json.Unmarshal(data, &search); err != nil || len(search.Tried) == 0 || search.Downloaded > mostBytes {
		t.Errorf("%d trials fetched %d bytes: %v", len(search.Tried), search.Downloaded, err)
	}
	for _, trial := range search.Tried {
		if trial.Name != "torch" {
			t.Errorf("a version of %s was tried", trial.Name)
		}
	}

	if output, code := archscan(t, "fix", venv, "--gpu", gpu, "--apply", "--yes"); code != 0 || strings.Count(output, "\n") > mostLines {
		t.Errorf("exit code %d, after:\n%s", code, output)
	}
	for range 2 {
		uv("run", "--no-sync", "python", "-c", "import torch, torchvision")
		expect(t, 0, []string{"check", venv, "--gpu", gpu})
		uv("sync")
	}
}
