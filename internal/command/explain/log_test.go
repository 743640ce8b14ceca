package explain

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestInvalidParameterFollowsPrivileges(t *testing.T) {
	got := Parse("failed with error " + cuptiPrivileges + "\nfailed with error " + cuptiParameter).Errors
	if len(got) != 2 || !strings.Contains(got[1].Meaning, "follows from") {
		t.Errorf("got %+v", got)
	}
}

func TestFrames(t *testing.T) {
	for line, want := range map[string]string{
		"  [bt] (2) /cuda/libcublas.so.10.0(cublasDestroy_v2+0x1f) [0x7f59]":        "/cuda/libcublas.so.10.0",
		"frame #0: f(std::string) + 0x57 (0x7f1 in /my envs/a/torch/lib/libc10.so)": "/my envs/a/torch/lib/libc10.so",
		"#3  0x00007fffb in cudnnCreate () from /opt/a/libcudnn.so.8":               "/opt/a/libcudnn.so.8",
		"    at /opt/a/libk.so":                          "/opt/a/libk.so",
		"no kernel image is available in /opt/a/libk.so": "/opt/a/libk.so",
		"#1 in demo/lib/libcuml++.so(_Z1fv+0x3e)":        "demo/lib/libcuml++.so",
		`00007FFB 0x1f C:\new\torch_cuda.dll!at::f`:      "C:/new/torch_cuda.dll",
		`#0 0x1f \\host\share\a.dll`:                     "/host/share/a.dll",
	} {
		if got := Parse(line).Libraries; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestCrashInALibraryFromOutside(t *testing.T) {
	log := Parse(`Segmentation fault: 11
  [bt] (0) /opt/conda/lib/python3.6/site-packages/mxnet/libmxnet.so(+0x10) [0x7f0000001000]
  [bt] (1) /usr/local/cuda-10.0/lib64/libcublas.so.10.0(cublasDestroy_v2+0x1f) [0x7f0000002000]`)
	if len(log.Errors) != 1 ||
		!strings.Contains(log.Errors[0].Meaning, "/usr/local/cuda-10.0/lib64, outside the environment /opt/conda,") {
		t.Errorf("got %+v", log.Errors)
	}
}

func TestPyTorchWarningAndTraceback(t *testing.T) {
	log := Parse(`/v/lib/python3.12/site-packages/torch/cuda/__init__.py:235: UserWarning:
NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.
  File "C:\my env\Lib\site-packages\torch\nn\functional.py", line 2, in relu`)
	if len(log.Machine.Targets) != 1 || log.Machine.Targets[0].Capability.Number() != 120 ||
		!slices.Equal(log.Environments(), []string{"/v", "C:/my env"}) {
		t.Errorf("got %+v in %q", log, log.Environments())
	}
}

func sampleLog(t testing.TB) (text string) {
	t.Helper()
	for _, name := range []string{"solver-crash.log", "two-p100.nvidia-smi.txt"} {
		data, err := os.ReadFile("../../../testdata/samples/" + name)
		if err != nil {
			t.Fatal(err)
		}
		text += string(data)
	}
	return text
}

func TestSample(t *testing.T) {
	log := Parse(sampleLog(t))
	if len(log.Errors) != 1 || log.Errors[0].Code != 209 || len(log.Libraries) != 4 || log.Machine.Targets[0].Count != 2 ||
		!slices.Equal(log.Environments(), []string{"/home/user/miniconda3/envs/rapids"}) {
		t.Errorf("got %+v", log)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sampleLog(f))
	f.Add("SIGSEGV\n#0 0x1 in f () from /a b/libcublas.so.12\n")
	f.Add("export HSA_OVERRIDE_GFX_VERSION=10.3.0\nDevice 0: AMD Radeon RX 5700, gfx1030\nROCm error: invalid device function")
	f.Fuzz(func(t *testing.T, text string) {
		if explained(t, text) == "" {
			t.Error("no answer")
		}
		log := Parse(text)
		for _, file := range slices.Concat(log.Libraries, log.Scripts, log.Environments()) {
			if file == "" || strings.HasPrefix(file, "//") {
				t.Errorf("path %q", file)
			}
		}
	})
}
