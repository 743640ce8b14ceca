package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		text, want string
		blame      Blame
	}{
		{"RuntimeError: CUDA error: no kernel image is\n  available for execution on the device", "no kernel image", Yes},
		{"│ no kernel \x1b[1mimage\x1b[0m │\n│ is available │", "no kernel image", Yes},
		{"> CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image", Yes},
		{"CUDA error 209 at kernel.cu:12", "no kernel image", Yes},
		{"cudaErrorUnsupportedPtxVersion", "the provided PTX", Yes},
		{"ptxas application ptx input, line 9; fatal   : Unsupported .version 8.4; current version is '8.2'", "the provided PTX", Yes},
		{"ptxas /tmp/k.ptx, line 5; fatal   : Unsupported .version 8.4; current version is '8.2'", "ptxas is older", No},
		{"Check failed: error == cudaSuccess (8 vs. 0) invalid device function", "invalid device function", Possibly},
		{"cuda runtime error (8) : invalid device function at THCTensorMath.cu:26", "invalid device function", Possibly},
		{"cuda runtime error (35) : at THCGeneral.cpp", "CUDA driver version", No},
		{"nvrtc: error: invalid value for --gpu-architecture (-arch)", "the run-time compiler", Yes},
		{"ptxas does not support CC 12.0", "the run-time compiler", Yes},
		{"nvcc fatal   : Unsupported gpu architecture 'compute_120'", "nvcc", Yes},
		{"CUDA error: CUBLAS_STATUS_ARCH_MISMATCH when calling `cublasSgemm`", "CUBLAS_STATUS_ARCH", Yes},
		{"CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `cublasGemmEx`", "CUBLAS_STATUS_NOT", Possibly},
		{"cuDNN error: CUDNN_STATUS_ARCH_MISMATCH", "CUDNN_STATUS_ARCH", Yes},
		{"cuDNN error: CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH", "CUDNN_STATUS_ARCH", Yes},
		{"RuntimeError: GET was unable to find an engine to execute this computation", "unable to find an engine", Possibly},
		{"This program was not compiled for SM 60\n: cudaErrorInvalidDevice: invalid device ordinal", "This program", Yes},
		{"torch._inductor.exc.GPUTooOldForTriton: Found GTX 1080", "the GPU is too old", Yes},
		{"ValueError: Unknown CUDA arch (12.0) or GPU not supported", "Unknown CUDA arch", Yes},
		{"AssertionError: Torch not compiled with CUDA enabled", "Torch not compiled", No},
		{"CUDA error: named symbol not found", "named symbol", Possibly},
		{"libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12", "an nvJitLink", No},
		{"nvmlDeviceGetFanSpeed(0) returned Not Supported", "an NVML query", No},
		{"NVML: Unable to get power usage: Not Supported", "an NVML query", No},
		{"pynvml.NVMLError_NotSupported: Not Supported", "an NVML query", No},
		{"GpuArrayException: cuDeviceGetPCIBusId: CUDA_ERROR_INVALID_VALUE: invalid argument", "cuDeviceGetPCIBusId", No},
		{"ImportError: libcudnn.so.8: cannot open shared object file", "a CUDA library could not", No},
		{"python[812]: segfault at 0 ip 00007f sp 00007ffc error 4 in libcudnn.so.7.6.5[7f0+1000]", "a segmentation fault", No},
		{"HIP error: invalid argument", "invalid argument", No},
		{"CUDA error: out of memory", "CUDA out of memory", No},
		{"cuMemAlloc: CUDA_ERROR_INVALID_VALUE", "invalid argument", No},
		{"Could not run 'torchvision::roi_align' with arguments from the 'CUDA' backend.", "torchvision has no operator", No},
		{"RuntimeError: Not compiled with GPU support", "an extension of PyTorch was built without", No},
		{"CUDA error: unknown error", "CUDA unknown error", No},
		{"Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR", "cuDNN or cuBLAS could not start", Possibly},
		{"Loaded runtime CuDNN library: 8.5.0 but source was compiled with: 8.6.0.\nDNN library initialization failed.", "cuDNN version", No},
		{"The detected CUDA version (12.1) mismatches the version that was used to compile\nPyTorch (11.8).", "the CUDA toolkit is not", No},
		{`could not select device driver "" with capabilities: [[gpu]]`, "Docker could not", No},
		{"No operator found for `memory_efficient_attention_forward`", "xFormers has no attention", Possibly},
		{"No operator found for `memory_efficient_attention_forward`\nxFormers wasn't build with CUDA support", "xFormers can't load", No},
		{"type fp8e4nv not supported in this architecture.", "Triton lacks", Yes},
		{"Unable to load cuSPARSE. Is it installed?", "JAX could not", No},
		{"misaligned address", "misaligned address", No},
		{torchRange("GB10", "12.1", "(8.0) - (12.0)"), "the GPU is outside", No},
		{torchRange("GTX 1080", "6.1", "(7.0) - (12.0)"), "the GPU is outside", Yes},
	} {
		got := Parse(c.text).Errors
		if len(got) != 1 || !strings.HasPrefix(got[0].Error, c.want) || got[0].Architectures != c.blame {
			t.Errorf("%q: got %+v, want %q", c.text, got, c.want)
		}
	}
}

func torchRange(gpu, capability, supported string) string {
	return "Found GPU0 " + gpu + " which is of cuda capability " + capability + ".\n" +
		"    Minimum and Maximum cuda capability supported by this version of PyTorch is\n    " + supported
}

func TestOtherTextIsNoError(t *testing.T) {
	for _, text := range []string{
		"Using nvml for monitoring\nValueError: bfloat16 is not supported",
		"CUDA error 2090, line 209",
		"Using device cuda\nOSError: [Errno 22] Invalid argument",
		"database initialization error: unknown error",
		"Could not run 'aten::add' with arguments from the 'CPU' backend.",
		"mount: operation not permitted",
		"ImportError: libcurl.so.4: cannot open shared object file",
		"Successfully opened dynamic library libcublas.so.10\nSegmentation fault",
		"| 0 Tesla K20 Off | 0000:01:00.0 Off |\n| 0 Not Supported |",
	} {
		if got := Parse(text).Errors; len(got) > 0 {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestEachMessageIsSoundAndKnownByItsOwnText(t *testing.T) {
	for _, row := range messages() {
		if got := recognise("CUDA error: " + row.Error + ".\n"); len(got) != 1 || got[0] != row.Diagnosis {
			t.Errorf("%s: got %+v", row.Error, got)
		}
		isSound := slices.Contains([]Blame{Yes, Possibly, No}, row.Architectures) &&
			slices.Contains([]Tool{"", Check, Doctor}, row.Tool) &&
			slices.Contains([]Kind{"", NoCode, NoGPU, Loader, Harmless, OldDriver}, row.Kind) && (row.Library == "" || lookupPackage(row.Library) != nil) &&
			row.Meaning != "" && row.Fix != "" && (row.Package == "" || lookupPackage(row.Package) != nil)
		if !isSound {
			t.Errorf("%+v lacks a field, or has a wrong one", row.Diagnosis)
		}
	}
}

func TestEveryRuntimeErrorIsKnownByNumberAndName(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(runtimeErrorTable), "\n")[1:] {
		fields := strings.Split(line, "\t")
		for _, text := range []string{"CUDA error " + fields[0], fields[1], fields[2]} {
			if got := recognise(text); text != "" && (len(got) != 1 || fmt.Sprint(got[0].Code) != fields[0]) {
				t.Errorf("%s: got %+v", text, got)
			}
		}
	}
}

func TestLongReportKeepsWhatMatters(t *testing.T) {
	var filler strings.Builder
	for step := 0; filler.Len() < 1<<20; step++ {
		fmt.Fprintf(&filler, "step %x on GPU 0: error rate 0.%d\n", step*7919, step)
	}
	table := "| NVIDIA-SMI 550.54.14  Driver Version: 550.54.14  CUDA Version: 12.4 |\n" +
		"|  0  Tesla T4  Off | 00000000:00:04.0 Off |\n"
	trace := "  File \"/v/lib/python3.12/site-packages/cupy/a.py\", line 1\nCUDA error: no kernel image is available\n"
	lines := filler.String() + table + filler.String() + trace + filler.String()
	inJSON := `{"log": "` + strings.NewReplacer("\n", `\n`, `"`, `\"`).Replace(lines) + `"}`
	for name, report := range map[string]string{"lines": lines, "one line": inJSON} {
		kept, err := Read(strings.NewReader(report))
		if err != nil || len(kept) > len(report)/4 {
			t.Fatalf("%s: kept %d of %d bytes: %v", name, len(kept), len(report), err)
		}
		if got := summarise(Parse(kept)); got != "cupy; 7.5 550.54.14" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCluesFarFromEverything(t *testing.T) {
	var filler strings.Builder
	for step := 0; filler.Len() < 16*passageSize; step++ {
		fmt.Fprintf(&filler, "step %d: loss 0.%d\n", step, step*7919)
	}
	for name, clues := range map[string]string{
		"a name":    "my card: 1080 Ti, driver 535.104.05\n",
		"a Radeon":  "I use a 6700XT\nexport HSA_OVERRIDE_GFX_VERSION=10.3.0\n",
		"a frame":   "  File \"/v/lib/python3.12/site-packages/points/a.py\", line 1\n    points_cuda.ball(x)\n",
		"a stack":   "#1 0x7f in f () from /opt/a/libk.so\n",
		"bare rows": "points    1.0\nengine    2.0\n",
		"a form":    "### TensorFlow version\n\n2.15.0\n",
		"a device":  "  Device 0: Unheard Of, compute capability 8.6\n",
	} {
		kept, err := Read(strings.NewReader(filler.String() + clues + filler.String() + noImage + filler.String()))
		if err != nil || len(kept) > 2*filler.Len()+5*passageSize {
			t.Fatalf("%s: kept %d bytes: %v", name, len(kept), err)
		}
		long, short := Parse(kept), Parse(clues+"\n\n\n\n"+noImage)
		if got, want := fmt.Sprint(long.Leads, long.Machine, long.rows), fmt.Sprint(short.Leads, short.Machine, short.rows); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestLinesThatAllDifferAreNotAllKept(t *testing.T) {
	var filler strings.Builder
	for step := 0; filler.Len() < 2<<20; step++ {
		name := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(step))
		fmt.Fprintf(&filler, "device served request %s\n", name)
	}
	kept, err := Read(strings.NewReader(noImage + filler.String() + "my card: GTX 1080\n" + filler.String()))
	if err != nil || len(kept) > 1<<20 || !strings.Contains(kept, "GTX 1080") {
		t.Errorf("kept %d bytes, or lost the GPU: %v", len(kept), err)
	}
}

func TestMessageAcrossTwoPassages(t *testing.T) {
	const message = "no kernel image is available"
	padding := strings.Repeat("x", 2*passagesAtEachEnd*passageSize-len(message)/2)
	kept, err := Read(strings.NewReader(padding + message + padding))
	if err != nil || !strings.Contains(kept, message) {
		t.Errorf("the message is lost: %v", err)
	}
}
