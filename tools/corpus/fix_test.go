//go:build corpus

package corpus

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/cli"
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
	run := func(want int, command string, flags ...string) string {
		t.Helper()
		var out strings.Builder
		args := append([]string{command, venv, "--gpu", gpu}, flags...)
		if code := cli.Run(t.Context(), args, cli.Process{Stdout: &out, Stderr: &out, Getenv: os.Getenv}); code != want {
			t.Fatalf("%s: exit code %d, after:\n%s", args, code, &out)
		}
		return out.String()
	}
	uv("init", "--bare", "--name", "demo", "--python", "3.11")
	uv("add", "torch", "torchvision", "bitsandbytes")
	run(1, "check")

	// The first run changes nothing, and tells what a search costs with an empty cache.
	var search struct {
		Tried      []struct{ Name string }
		Downloaded int64 `json:"downloaded_bytes"`
	}
	err := json.Unmarshal([]byte(run(0, "fix", "--format", "json")), &search)
	if err != nil || len(search.Tried) == 0 || search.Downloaded > mostBytes {
		t.Errorf("%d trials fetched %d bytes: %v", len(search.Tried), search.Downloaded, err)
	}
	for _, trial := range search.Tried {
		if trial.Name != "torch" {
			t.Errorf("a version of %s was tried", trial.Name)
		}
	}

	if output := run(0, "fix", "--apply", "--yes"); strings.Count(output, "\n") > mostLines {
		t.Errorf("it printed:\n%s", output)
	}
	for range 2 {
		uv("run", "--no-sync", "python", "-c", "import torch, torchvision")
		run(0, "check")
		uv("sync")
	}
}
