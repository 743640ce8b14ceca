package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/host"
)

func TestCheckCounters(t *testing.T) {
	const (
		params, status = "proc/driver/nvidia/params", "proc/self/status"
		restricted     = "ResmanDebugLevel: 4294967295\nRmProfilingAdminOnly: 1\n"
		dockerRoot     = "CapEff:\t00000000a80425fb\n"
		realRoot       = "CapEff:\t000001ffffffffff\n"
		perfmon        = "CapEff:\t0000004000000000\n"
	)
	for name, c := range map[string]struct {
		files  map[string]string
		driver string
		access Access
		fix    string
	}{
		"no driver":       {nil, "", Unknown, ""},
		"open":            {map[string]string{params: "RmProfilingAdminOnly: 0\n"}, "550.54", Allowed, ""},
		"before the rule": {map[string]string{params: "Mobile: 1\n"}, "410.48", Allowed, ""},
		"user":            {map[string]string{params: restricted}, "550.54", Restricted, "create the file"},
		"root":            {map[string]string{params: restricted, status: realRoot}, "550.54", Allowed, ""},
		"root in Docker": {
			map[string]string{params: restricted, status: dockerRoot, ".dockerenv": ""}, "550.54", Restricted, "--cap-add=SYS_ADMIN",
		},
		"newer driver":        {map[string]string{params: restricted, ".dockerenv": ""}, "570.26", Restricted, "--cap-add=PERFMON"},
		"CAP_PERFMON":         {map[string]string{params: restricted, status: perfmon}, "565.57", Allowed, ""},
		"CAP_PERFMON too old": {map[string]string{params: restricted, status: perfmon}, "560.28", Restricted, "modprobe.d"},
		"WSL":                 {map[string]string{"usr/lib/wsl/lib/libcuda.so.1": ""}, "572.16", Unknown, "Control Panel"},
		"rootless": {
			map[string]string{params: restricted, status: realRoot, "run/.containerenv": "", "proc/self/uid_map": "0 1000 1\n"},
			"570.26", Restricted, "no capability helps",
		},
	} {
		root := t.TempDir()
		for file, content := range c.files {
			path := filepath.Join(root, file)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got := CheckCounters(host.System{Root: root, Getenv: func(string) string { return "" }}, arch.Driver{Version: c.driver})
		if got.Access != c.access || !strings.Contains(got.Fix, c.fix) || c.fix == "" && got.Fix != "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRedactor(t *testing.T) {
	variables := map[string]string{"HOME": "/nfs/u/ada", "USER": "ada"}
	redact := redactor(host.System{Getenv: func(name string) string { return variables[name] }})
	for text, want := range map[string]string{
		"in /nfs/u/ada/envs/a (conda)":                   "in ~/envs/a (conda)",
		"/nfs/u/adam/x /scratch/ada/ada/ada_env/x-ada/y": "/nfs/u/adam/x /scratch/USER/USER/USER_env/x-USER/y",
		`/home/bob/x C:\Users\Eve\y`:                     `/home/USER/x C:\Users\USER\y`,
		"RTX 4000 ada, ada/env":                          "RTX 4000 ada, USER/env",
		"GPU-0123abcd-aaaa-bbbb-cccc-dddddddddddd.":      "GPU-UUID.",
	} {
		if got := redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
