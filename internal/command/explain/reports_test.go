package explain

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/archscan/archscan/internal/render"
)

const reports = "../../../testdata/samples/reports/"

func readSample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(reports + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// explained is the text for a report none of whose files are here, whatever this machine has.
func explained(t *testing.T, report string) string {
	t.Helper()
	log := Parse(report)
	if len(log.Errors) == 0 {
		return "no known error"
	}
	r := Result{Log: log, Machine: log.Machine, Origin: FromLog, Local: Local{Missing: log.Environments()}}
	if err := r.Investigate(t.Context(), nil, false); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.Document().Write(&text, render.Text, render.Style{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func expectPattern(t *testing.T, name, answer, pattern string, isWanted bool) {
	t.Helper()
	if regexp.MustCompile("(?im)"+pattern).MatchString(answer) != isWanted {
		t.Errorf("%s: a match of %q should be %v in\n%s", name, pattern, isWanted, answer)
	}
}

// rightAnswers spell out the last column of expected.tsv, which its own patterns only sample.
var rightAnswers = map[string][]string{
	"rocm-no-binary-6700xt.txt":         {`culprit is torch 1.12.1\+rocm`, "includes gfx1031", "AMD does not support this"},
	"rocblas-tensile-gfx1032.txt":       {"architectures are to blame", "Built for .*gfx1030", "since this build has code for gfx1030"},
	"llamacpp-override-set.txt":         {"culprit is llama.cpp", "GPU_TARGETS='gfx1030'", "check ./bin/main --gpu gfx1030"},
	"llamacpp-second-device-igpu.txt":   {"^GPU .*gfx1103", "ROCR_VISIBLE_DEVICES=0", "GPU_TARGETS='gfx1103;gfx1201'"},
	"ollama-windows-gtx1080.txt":        {"culprit is ollama", "probably loaded those for CUDA 13", `check .*ollama\.exe`},
	"torch-pascal-path-with-spaces.txt": {"/whl/cu126", "check '/home/user/Packages/My Image Tool/venv'"},
	"cudnn-914-pascal.txt":              {"culprit is nvidia-cudnn-cu12 9.14", `cuDNN 9\.10 or older`},
	"slurm-works-on-v100-fails-on-h100.txt": {
		"culprit is an extension of PyTorch", "for H100", "for V100", "torch-scatter", "TORCH_CUDA_ARCH_LIST='7.0;9.0'",
	},
	"hipblaslt-harmless.txt":          {`\ANothing here is fatal`, "gfx1201", "falls back to rocBLAS"},
	"extension-for-another-torch.txt": {"culprit is flash-attn 2.5.7", "not built for the installed torch 2.3.0", "rebuild it"},
	"cpu-torch-windows.txt":           {"build for the CPU alone", "PyTorch's own index"},
	"webui-torch-cannot-use-gpu.txt":  {"for the CPU or for the other vendor's GPUs, or the driver", "doctor C:/webui/venv"},
}

func TestExpectedAnswers(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(readSample(t, "expected.tsv")), "\n")[1:]
	if len(rows) != len(rightAnswers) {
		t.Errorf("%d rows, and %d right answers", len(rows), len(rightAnswers))
	}
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		name := fields[0]
		answer := explained(t, readSample(t, name))
		expectPattern(t, name, answer, fields[2], false)
		for _, pattern := range append([]string{fields[1]}, rightAnswers[name]...) {
			expectPattern(t, name, answer, pattern, true)
		}
	}
}

func TestKindsOfReport(t *testing.T) {
	for _, file := range txtar.Parse([]byte(readSample(t, "kinds.txtar"))).Files {
		report, patterns, _ := strings.Cut(string(file.Data), "\n+ ")
		answer := explained(t, report)
		for _, line := range strings.Split(strings.TrimSpace("+ "+patterns), "\n") {
			expectPattern(t, file.Name, answer, line[2:], line[0] == '+')
		}
	}
}
