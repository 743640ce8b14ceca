package advice

import (
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

func gpus(t *testing.T, list string) []arch.Target {
	t.Helper()
	targets, err := arch.ParseTargets(list, "")
	if err != nil {
		t.Fatal(err)
	}
	return targets
}

func cuda(major, minor int) arch.Version { return arch.Version{Major: major, Minor: minor} }

// expect takes "" for no advice at all, and otherwise a part of it.
func expect(t *testing.T, about, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", about, got, want)
	}
}

func TestOtherBuild(t *testing.T) {
	for _, c := range []struct {
		build      Build
		gpus, want string
	}{
		{Build{}, "gtx1080", "a build that includes sm_61 (CUDA 8.0 to 12.x)"},
		{Build{}, "rtx5090", "sm_120 (CUDA 12.8 or later)"},
		{Build{}, "b200@570", "sm_100 (CUDA 12.8 to 12.x)"},
		{Build{}, "b200@535", "sm_100 (CUDA 12.8 or later)"},
		{Build{Toolkit: cuda(13, 0)}, "p100,v100", "an older build that includes sm_60 sm_70 (CUDA 12 or older)"},
		{Build{Toolkit: cuda(13, 0)}, "p100@470", "(CUDA 11 or older)"},
		{Build{Toolkit: cuda(12, 4)}, "b200", "a newer build that includes sm_100 (CUDA 12.8 or later)"},
		{Build{Name: "nvidia_cudnn_cu12"}, "gtx1080", "(cuDNN 9.10 or older, for CUDA 12 or older)"},
		{Build{Name: "libcudnn", Toolkit: cuda(13, 0)}, "k80", "(cuDNN 8 or older, for CUDA 11 or older)"},
		{Build{Name: "cudnn", Version: "9.1.0.70"}, "gtx1080", "(CUDA 8.0 to 12.x)"},
		{Build{Name: "nvidia-cudnn-frontend"}, "gtx1080", "(CUDA 8.0 to 12.x)"},
		{Build{}, "gfx1031", "a build that includes gfx1031"},
	} {
		expect(t, c.gpus, c.build.Other(gpus(t, c.gpus)), c.want)
	}
}

func TestABuildIsForTheProcessorOfASafeOverride(t *testing.T) {
	for gpu, want := range map[string]string{"gfx1031": "gfx1030", "gfx1010": "gfx1010"} {
		posing := gpus(t, gpu)
		posing[0].Override = "gfx1030"
		expect(t, gpu, Build{}.Other(posing), "includes "+want)
		expect(t, gpu, Build{}.FromSource(posing).String(), "GPU_TARGETS="+want)
	}
}

func TestTorchIndex(t *testing.T) {
	for list, want := range map[string]string{
		"gtx1080": "cu126", "v100,h100": "cu126", "p100@595": "cu126", "p100@470": "cu118", "k80": "cu118",
		"rtx4090@550": "cu128. Their machine code runs on any driver for CUDA 12",
		"rtx4090":     "", "p100,b200": "", "gfx1100": "", "7.2": "",
	} {
		expect(t, list, Build{Name: "torch"}.Index(gpus(t, list)), want)
	}
	expect(t, "the newest", TorchIndex(gpus(t, "rtx4090")), "cu130")
	expect(t, "conda", Build{Name: "torchvision", Kind: inventory.Conda}.Index(gpus(t, "p100")), "")
	expect(t, "another package", Build{Name: "cupy"}.Index(gpus(t, "p100")), "")
}

func TestOverride(t *testing.T) {
	for _, c := range []struct {
		gpu     string
		present []arch.GFX
		want    string
	}{
		{"gfx1031", nil, "=10.3.0, since most builds"},
		{"gfx1151", nil, "=11.0.0"},
		{"gfx1032", []arch.GFX{"gfx90a:xnack-", "gfx1031", "gfx1030"}, "=10.3.0, since this build"},
		{"gfx1010", []arch.GFX{"gfx1030"}, "no value"},
		{"gfx90c", []arch.GFX{"gfx906"}, "no value"},
		{"gfx1201", nil, "no value"},
		{"gfx1030", nil, ""},
		{"t4", nil, ""},
	} {
		text, isSafe := Override(gpus(t, c.gpu)[0], c.present)
		expect(t, c.gpu, text, c.want)
		if isSafe != strings.HasPrefix(c.want, "=") {
			t.Errorf("%s: safe is %v", c.gpu, isSafe)
		}
	}
}

func TestDriver(t *testing.T) {
	for _, c := range []struct {
		gpu  string
		cuda arch.Version
		want string
	}{
		{"p100@595", cuda(0, 0), "the 580 branch"},
		{"rtx5090@550", cuda(0, 0), "570.26 or later"},
		{"p100@470", cuda(12, 0), "525.60.13 or later (CUDA 12.0), but not past the 580 branch"},
		{"k80@470", cuda(12, 0), ""},
		{"t4@550", cuda(12, 0), ""},
		{"t4", cuda(0, 0), ""},
		{"gfx1100", cuda(12, 0), ""},
	} {
		expect(t, c.gpu, Driver(gpus(t, c.gpu)[0], c.cuda, "linux"), c.want)
	}
}

func TestFromSource(t *testing.T) {
	for _, c := range []struct {
		build      Build
		gpus, want string
	}{
		{Build{Name: "flash_attn"}, "rtx3090,l4,h100@535", "FLASH_ATTN_CUDA_ARCHS='80;90', using CUDA 11.8 to 12.x, of the same major version as torch's"},
		{Build{Name: "flash-attn"}, "a100@535", "using CUDA 11.7 to 12.x"},
		{Build{Name: "flash-attn"}, "t4,a100", "would not help: its source has no kernels for sm_75"},
		{Build{UsesTorch: true}, "gtx1080", "TORCH_CUDA_ARCH_LIST=6.1, using CUDA 8.0 to 12.x"},
		{Build{UsesTorch: true}, "mi250", "PYTORCH_ROCM_ARCH=gfx90a"},
		{Build{}, "rtx5090", "CUDAARCHS=120 if it uses CMake, using CUDA 12.8 or later"},
		{Build{Generator: "maturin"}, "t4", "from source, using CUDA 10.0 or later"},
		{Build{}, "k80,b200", "no one release"},
	} {
		expect(t, c.gpus, c.build.FromSource(gpus(t, c.gpus)).String(), c.want)
	}
}
