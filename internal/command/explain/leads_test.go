package explain

import (
	"os"
	"strings"
	"testing"
)

// summarise gives the likely culprit, the GPU's capability and its driver.
func summarise(log *Log) string {
	r := Result{Log: log}
	r.addLikely()
	culprit, machine := "", ""
	if len(r.Culprits) > 0 {
		culprit = r.Culprits[0].Name + " " + r.Culprits[0].Version
	}
	if targets := log.Machine.Targets; len(targets) > 0 {
		machine = targets[0].Capability.String() + " " + targets[0].Version
	}
	return strings.TrimSpace(strings.TrimSpace(culprit) + "; " + machine)
}

func TestSampleReports(t *testing.T) {
	for _, c := range []struct {
		file                   string
		blame                  Blame
		want, system, builtFor string
	}{
		{"collect-env.md", Yes, "torch 2.5.1; 12.0 570.133.07", "linux-64 3.11", ""},
		{"torch-warning.txt", Yes, "torch; 12.0", "linux-64 3.11", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"},
		{"whisper-gtx950.txt", Yes, "ctranslate2; 5.2", "win-64 ", ""},
		{"vgpu-error-222.txt", Yes, "ctransformers; 8.0 525.125.06", " ", ""},
		{"paddle-warning.txt", Yes, "paddlepaddle-gpu 2.5.0; 6.1", " ", "70 75 80 86"},
		{"invalid-image.txt", Possibly, "tensorflow 2.3; 5.0", " 3.6", ""},
		{"old-ptxas.txt", No, "; 8.0 550.127.08", " ", ""},
		{"missing-cudnn.txt", No, ";", "linux-64 ", ""},
	} {
		text, err := os.ReadFile("../../../testdata/samples/reports/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		log := Parse(string(text))
		if got := summarise(log); got != c.want || log.Platform+" "+log.Python != c.system || log.BuiltFor != c.builtFor {
			t.Errorf("%s: got %q on %s %s, built for %q", c.file, got, log.Platform, log.Python, log.BuiltFor)
		}
		for _, d := range log.Errors {
			if d.Architectures != c.blame {
				t.Errorf("%s: got %+v", c.file, d)
			}
		}
	}
}

const noImage = "\nRuntimeError: CUDA error: no kernel image is available for execution on the device\n"

// traceback takes the path of each frame within site-packages, outermost first, and then the innermost line of source.
func traceback(frames ...string) (text string) {
	for _, file := range frames[:len(frames)-1] {
		text += "  File \"/v/lib/python3.12/site-packages/" + file + "\", line 1, in f\n"
	}
	return text + "    " + frames[len(frames)-1] + noImage
}

func TestLikelyCulprit(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"an operator of an extension": {traceback("torch/nn/modules/module.py", "vllm/ops.py", "torch/_ops.py", "self._op()"), "vllm"},
		"an unknown extension":        {traceback("torch/nn/functional.py", "points/query.py", "points_cuda.ball(x)"), "points"},
		"plain Python over torch":     {traceback("points/net.py", "x + y") + "Compile with `TORCH_USE_CUDA_DSA`", "torch"},
		"compiled code in between":    {traceback("torch/_inductor/utils.py", "torch.ops.vllm.mm.default(a)"), "vllm"},
		"a prefix on each line": {
			strings.ReplaceAll(traceback("torch/a.py", "points/b.py", "_C.ball(x)"), "\n", "\nERROR 01-02 [core.py:3] "), "points",
		},
		"a bundled project": {noImage + ` at C:\b\llama_cpp_python-0.3.1\vendor\llama.cpp\src\k.cu:2`, "llama-cpp-python 0.3.1"},
		"a checkout": {
			"PyTorch 1.5\nfailed : invalid device function\nf(int a,\n int b) in /p/points/csrc/k.cu", "points",
		},
		"a builder's work folder": {"/workspace/csrc/k.cu:5: invalid device function", ""},
		"a tag with a level": {
			"[E:onnxruntime:, a.cc:3] invalid device function\n- ONNX Runtime version:1.1.0", "onnxruntime-gpu 1.1.0",
		},
		"a bystander":    {traceback("cupy/a.py", "ray/worker.py", "raise e"), "cupy"},
		"a build's name": {traceback("cupy/a.py", "f()") + "cupy-cuda12x==13.4.1\n", "cupy-cuda12x 13.4.1"},
		"conda's name": {
			traceback("torch/a.py", "f()") + "[pip3] torch==2.1.0\n[conda] pytorch 2.1.0 py3.9_cuda11.8_0 pytorch\n", "pytorch 2.1.0",
		},
		"an import":             {"import xgboost as xgb" + noImage, "xgboost"},
		"a table":               {"| cupy | 13.4.1 |" + noImage, "cupy 13.4.1"},
		"a form":                {"### TensorFlow version\n\n2.15.0\n" + noImage, "tensorflow 2.15.0"},
		"another package's log": {"I tensorflow/core/util/port.cc:113] oneDNN is on\n" + traceback("torch/a.py", "f()"), "torch"},
		"a mild warning": {
			"TensorFlow was not built with CUDA kernel binaries compatible with this\n" + traceback("xformers/a.py", "f()"), "xformers",
		},
		"the frames that report an error": {
			noImage + "frame #0: c10::Error::Error() + 0x57 (0x7f in /v/lib/python3.9/site-packages/torch/lib/libc10.so)\n" +
				"frame #1: run() + 0x1 (0x7f in /v/lib/python3.9/site-packages/mmcv/_ext.cpython-39-x86_64-linux-gnu.so)", "mmcv",
		},
		"conda's build folder": {"/opt/conda/conda-bld/pytorch_1595629403081/work/a.cu:5: invalid device function", "torch"},
		"pip's build folder": {
			"/tmp/pip-install-ab_1/fast-ops_0123456789abcdef0123456789abcdef/k.cu:5: invalid device function", "fast-ops",
		},
		"an environment's name": {"/home/me/envs/vllm/src/k.cu:5: invalid device function", ""},
	} {
		if got, _, _ := strings.Cut(summarise(Parse(c.text)), ";"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSeveralGPUsInProse(t *testing.T) {
	for _, text := range []string{"It works on a V100, but fails on our H100s.", "Auf der H100 geht es, auf der V100 nicht."} {
		if got := Parse(text).Machine.Targets; len(got) != 2 || got[0].Capability.Number()+got[1].Capability.Number() != 70+90 {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestGPUInProse(t *testing.T) {
	for text, want := range map[string]string{
		"My card is a GTX 1080 Ti with driver 535.104.05.":                            "6.1 535.104.05",
		"| GPU | RTX 3090 |\n| Driver | 535.54.03 |":                                  "8.6 535.54.03",
		"tried on my 4090 (nvidia-driver-550)":                                        "8.9 550",
		"- GPU: rtx5070ti 16GB":                                                       "12.0",
		"GPU: NVIDIA RTX 6000 Ada Generation":                                         "8.9",
		"2x A100-SXM4-80GB":                                                           "8.0",
		"name: Quadro K4200 major: 3 minor: 0":                                        "3.0",
		"needs compute capability of at least 8.0. Yours has compute capability 7.5.": "7.5",
		"The L2 norm of T5 on an Apple M4, 1080 pixels, in /data/A100/x":              "",
	} {
		if _, got, _ := strings.Cut(summarise(Parse(text)), "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
