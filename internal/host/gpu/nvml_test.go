//go:build linux && cgo

package gpu

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/archscan/archscan/internal/host"
)

// buildNVML compiles the fake library and returns its folder.
func buildNVML(t *testing.T, flags ...string) string {
	t.Helper()
	folder := t.TempDir()
	flags = append(flags, "-shared", "-fPIC", "-o", filepath.Join(folder, nvmlName), "testdata/fake_nvml.c")
	if printed, err := exec.Command(cmp.Or(os.Getenv("CC"), "cc"), flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return folder
}

func TestAwkwardDrivers(t *testing.T) {
	const (
		mixed  = "Tesla T4=7.5;NVIDIA A100-SXM4-80GB=8.0"
		driver = ", driver 550.54.14 (CUDA 12.4)"
		t4     = "Tesla T4, 7.5" + driver
		a100   = "NVIDIA A100-SXM4-80GB, 8.0" + driver
		both   = t4 + "; " + a100
	)
	current, old, empty := buildNVML(t), buildNVML(t, "-DNO_NEWER_FUNCTIONS"), buildNVML(t, "-DNO_INIT")
	kernel := map[string]string{
		"proc/driver/nvidia/version":                       "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22 01:44:30 UTC 2024\n",
		"proc/driver/nvidia/gpus/0000:00:04.0/information": "Model: \t\t Tesla T4\n",
	}
	for name, c := range map[string]struct {
		library, gpus, cuda, faults, visible string
		files                                map[string]string
		timeout                              time.Duration
		want                                 expected
	}{
		"mixed GPUs":                {want: expected{targets: both}},
		"identical GPUs":            {gpus: "Tesla T4=7.5;Tesla T4=7.5", want: expected{targets: "2 x " + t4}},
		"beyond the tables":         {gpus: "NVIDIA Z9=14.2", want: expected{targets: "NVIDIA Z9, 14.2" + driver}},
		"one name, several chips":   {gpus: "GeForce GT 740M=3.5", want: expected{targets: "GeForce GT 740M, 3.5" + driver}},
		"cuda-compat":               {gpus: "Tesla T4=7.5", cuda: "13020", want: expected{targets: "Tesla T4, 7.5, driver 550.54.14 (CUDA 13.2)"}},
		"no libcuda":                {faults: "GetCudaVersion=12", want: expected{targets: both}},
		"functions missing":         {library: old, visible: "GPU-1", want: expected{targets: both, note: "could not be identified"}},
		"no nvmlInit":               {library: empty, want: expected{note: "lacks the functions"}},
		"capability not supported":  {faults: "GetCapability=3", want: expected{targets: both}},
		"name not supported":        {faults: "GetName:0=3", want: expected{targets: "7.5" + driver + "; " + a100}},
		"neither supported":         {faults: "GetName:0=3 GetCapability:0=3", want: expected{targets: a100, problem: "GPU 0 was not checked"}},
		"neither, but in /proc":     {faults: "GetName:0=3 GetCapability:0=3", files: kernel, want: expected{targets: both}},
		"lost":                      {faults: "GetHandle:0=15", want: expected{targets: a100, problem: "GPU 0 was not checked: it is lost"}},
		"lost later":                {faults: "GetCapability:1=15", want: expected{targets: t4, problem: "GPU 1 (NVIDIA A100-SXM4-80GB) was not checked"}},
		"forbidden":                 {faults: "GetHandle:1=4", want: expected{targets: t4, problem: "no permission"}},
		"lost but hidden":           {faults: "GetHandle:0=15", visible: "GPU-1", want: expected{targets: a100, note: "hides 1 of 2"}},
		"stub":                      {faults: "Init=9", want: expected{note: "link stub"}},
		"blocked":                   {faults: "Init=17", want: expected{problem: "blocks access"}},
		"mismatch":                  {faults: "Init=18", files: kernel, want: expected{targets: t4, problem: "do not match its kernel module"}},
		"no GPU":                    {faults: "GetCount=999", want: expected{note: "NVML error 999"}},
		"crash at the start":        {faults: "Init=crash", files: kernel, want: expected{targets: t4, note: "crashed"}},
		"crash in a spare query":    {faults: "GetUUID=crash", visible: "GPU-1", want: expected{targets: both, note: "could not be identified"}},
		"hang at the start":         {faults: "Init=hang", timeout: 200 * time.Millisecond, want: expected{problem: "did not answer within 200ms"}},
		"MIG instance":              {visible: "MIG-10000000-aaaa-bbbb-cccc-dddddddddddd", want: expected{targets: a100, note: "hides 1 of 2"}},
		"MIG instance, older style": {visible: "MIG-GPU-10000000-aaaa-bbbb-cccc-dddddddddddd/1/0", want: expected{targets: a100, note: "hides 1 of 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			sys := fakeSystem(t, c.files, map[string]string{"LD_LIBRARY_PATH": cmp.Or(c.library, current), visibleVariable: c.visible})
			sys.Timeout = c.timeout
			t.Setenv("FAKE_GPUS", cmp.Or(c.gpus, mixed))
			t.Setenv("FAKE_DRIVER", "550.54.14")
			t.Setenv("FAKE_CUDA", cmp.Or(c.cuda, "12040"))
			t.Setenv("FAKE_FAULTS", c.faults)
			c.want.check(t, Detect(t.Context(), sys))
		})
	}
}

func TestOneHungGPUHidesNoOther(t *testing.T) {
	sys := fakeSystem(t, nil, map[string]string{"LD_LIBRARY_PATH": buildNVML(t)})
	sys.Timeout = 3 * time.Second
	t.Setenv("FAKE_GPUS", "Tesla T4=7.5;NVIDIA L4=8.9")
	t.Setenv("FAKE_FAULTS", "GetHandle:0=hang")
	machine := Detect(t.Context(), sys)
	if len(machine.Targets) != 1 || machine.Targets[0].Name != "NVIDIA L4" || len(machine.Problems) != 2 {
		t.Errorf("got %+v", machine)
	}
}

func TestWSLLibraryBehindABrokenOne(t *testing.T) {
	library, err := os.ReadFile(filepath.Join(buildNVML(t), nvmlName))
	if err != nil {
		t.Fatal(err)
	}
	sys := fakeSystem(t, map[string]string{host.WSLLibraries + "/" + nvmlName: string(library)},
		map[string]string{"LD_LIBRARY_PATH": buildNVML(t, "-DNO_INIT")})
	t.Setenv("FAKE_GPUS", "NVIDIA GeForce RTX 4090=8.9")
	t.Setenv("FAKE_DRIVER", "572.16")
	expected{targets: "NVIDIA GeForce RTX 4090, 8.9, driver 572.16 (CUDA 12.8)"}.check(t, Detect(t.Context(), sys))
}
