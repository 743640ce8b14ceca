//go:build corpus

package corpus

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/inventory"
)

// readTable returns the heading and the rows of a table of expected statuses.
func readTable(t *testing.T, name string) (heading []string, rows [][]string) {
	t.Helper()
	table, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[0], rows[1:]
}

// expectCells checks one package on some GPUs. A cell may allow several statuses, and "-" allows any.
func expectCells(t *testing.T, input string, gpus, cells []string, flags ...string) {
	t.Helper()
	if cells[0] == "none" {
		expect(t, 0, []string{"check", input, "--gpu", "a100"}, "No GPU code")
		return
	}
	for _, got := range verdicts(t, append([]string{input, "--gpu", strings.Join(gpus, ",")}, flags...)...) {
		for i, gpu := range gpus {
			if cells[i] != "-" && !slices.Contains(strings.Split(cells[i], "|"), got[i].Status.String()) {
				t.Errorf("%s %s on %s: %v, want %s", input, flags, gpu, got[i], cells[i])
			}
		}
	}
}

func condaFolder(t *testing.T, spec string) string {
	t.Helper()
	return fetched(t, "conda/"+strings.ReplaceAll(spec, "=", "-"))
}

func TestEveryCellOfTheCorpus(t *testing.T) {
	heading, rows := readTable(t, "corpus.tsv")
	for _, row := range rows {
		var flags []string
		if row[1] != "-" {
			flags = []string{"--driver", row[1]}
		}
		expectCells(t, condaFolder(t, row[0]), heading[2:len(heading)-1], row[2:], flags...)
	}
}

func TestEveryCellOfTheIrregularPackages(t *testing.T) {
	heading, rows := readTable(t, "cases.tsv")
	for _, row := range rows {
		if row[0] == "conda" {
			expectCells(t, condaFolder(t, row[1]), heading[3:len(heading)-1], row[3:])
		} else {
			expectCells(t, wheelIn(t, strings.ReplaceAll(row[1], "==", "-")), heading[3:len(heading)-1], row[3:])
		}
	}
}

func wheelIn(t *testing.T, folder string) string {
	t.Helper()
	return fetched(t, "wheels/"+folder+"/*.whl")
}

func TestPackagesThatOnceMisledTheRule(t *testing.T) {
	check := func(folder string, args ...string) []string {
		return append([]string{"check", wheelIn(t, folder)}, args...)
	}
	expect(t, 1, check("ctransformers", "--gpu", "a100", "--driver", "525.125.06"), "libctransformers.so", "530.30.02")
	expect(t, 2, check("mxnet-cu90-windows", "--gpu", "v100"), "packed")
	expect(t, 0, check("triton", "--gpu", "gtx1080"), "at run time", "Its compiler knows this GPU")
	expect(t, 0, check("pynari", "--gpu", "rtx4070", "--driver", "550.40.82"), "PARTIAL", "ISA 8.5")
	expect(t, 1, check("catboost-1.2.10", "--gpu", "k80", "--driver", "525"), "no driver alone will do")
	expect(t, 1, check("torchao-0.13.0", "--gpu", "t4"), "File      torchao/_C.abi3.so", "TORCH_CUDA_ARCH_LIST")
	expect(t, 1, check("bitsandbytes", "--gpu", "k80"), "make one from source")
	expect(t, 0, check("xgboost-1.7.6", "--gpu", "h100"), "ncclKernel")
	expect(t, 0, []string{"check", fetched(t, "conda/onnxruntime-1.30.0-*_cuda129"), "--gpu", "t4"}, "Lost      flash (3 kernels)")
	for _, flags := range [][]string{nil, {"--driver", "570.133.20"}} {
		if output, _ := archscan(t, check("vllm", append(flags, "--gpu", "h200")...)...); strings.Contains(output, "sm_90") {
			t.Errorf("it has sm_90:\n%s", output)
		}
	}
}

// The policy is the first example of the manual's page.
func TestTheManualsPolicyForVLLM(t *testing.T) {
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(page), "```toml\n")
	text, _, _ = strings.Cut(text, "```")
	policy, saved := filepath.Join(t.TempDir(), "archscan.toml"), filepath.Join(t.TempDir(), "vllm.json")
	if err := os.WriteFile(policy, []byte(text), 0o600); err != nil || strings.Count(text, "\n") >= 20 {
		t.Fatalf("%v, %d lines", err, strings.Count(text, "\n"))
	}
	expect(t, 0, []string{"check", wheelIn(t, "vllm"), "--policy", policy}, "requirements are met")

	inv := list(t, wheelIn(t, "vllm"))
	ordinary := &inv.Packages[0].Files[0].Code[0].Groups[0]
	isTuring := func(image arch.Image) bool { return image.Arch.Number() == 75 }
	ordinary.Images = slices.DeleteFunc(ordinary.Images, isTuring)
	for i := range ordinary.Variants {
		variant := &ordinary.Variants[i]
		variant.Entries = slices.DeleteFunc(variant.Entries, func(entry inventory.Entry) bool { return isTuring(entry.Image) })
	}
	data, _ := json.Marshal(inventory.Document{Schema: inventory.Schema, Inventory: inv})
	if err := os.WriteFile(saved, data, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, 1, []string{"check", saved, "--policy", policy}, "FAIL  vllm 0.18.0 is missing sm_75")
}

// These failures, and non-failures, were reported in public.
func TestFieldCases(t *testing.T) {
	check := func(wheel string, args ...string) []string {
		return append([]string{"check", wheelIn(t, wheel)}, args...)
	}
	expect(t, 1, check("faiss-cu12", "--gpu", "h100"), "no kernel image", "sm_70 sm_80")
	expect(t, 1, check("torch", "--gpu", "gtx1050", "--driver", "550.163.01"), "install an older build")
	expect(t, 0, check("torch", "--gpu", "rtx4060"), "runs natively")
	expect(t, 0, check("vllm", "--gpu", "h200", "--driver", "570.133.20"), "PARTIAL", "unsupported toolchain", "_moe_C", "marlin")
	expect(t, 1, check("onnxruntime-1.23-windows", "--gpu", "rtx5090"), "compute_90a")
	expect(t, 0, check("faiss", "--gpu", "a100", "--driver", "510.54"), "JIT", "MB of PTX")
	expect(t, 0, check("cupy", fetched(t, "wheels/nvrtc/*.whl"), "--gpu", "rtx5080"), "run-time compiler", "NVRTC 12.6")
	expect(t, 0, check("bitsandbytes", "--gpu", "p100,v100,t4,a100,rtx4090,h100,b200,rtx5090", "--fail-on", "partial"))
	expect(t, 1, check("jax-aarch64", "--gpu", "orin", "--driver", "12.6"), "no kernel image", "aarch64")
}

// Its torchao starts at 8.0, and its xformers at 6.0.
func TestAnOlderPyTorchRaisesNoAlarmOnOlderGPUs(t *testing.T) {
	environment := fetched(t, "torch-extensions")
	expect(t, 0, []string{"check", environment, "--gpu", "6.0,6.1,7.0,7.5", "--ignore", "torchao", "--fail-on", "partial"})
}

func TestStockEnvironmentsRaiseNoAlarm(t *testing.T) {
	const sinceVolta = "7.0,7.5,8.0,8.6,8.9,9.0,10.0,12.0"
	for environment, gpus := range map[string]string{"torch-conda": "5.0,5.2,6.0,6.1,10.3,12.1," + sinceVolta, "torch-pip": sinceVolta} {
		for _, driver := range [][]string{nil, {"--driver", "575.51.03"}, {"--driver", "580.65.06"}} {
			for name, all := range verdicts(t, append([]string{fetched(t, environment), "--gpu", gpus}, driver...)...) {
				if slices.ContainsFunc(all, func(v grade.Verdict) bool { return !v.Status.Loads() }) {
					t.Errorf("%s %s: %s has %v", environment, driver, name, all)
				}
			}
		}
		for gpu := range strings.SplitSeq(gpus, ",") {
			if output, code := archscan(t, "check", fetched(t, environment), "--gpu", gpu); code != 0 || strings.Count(output, "\n") > 8 {
				t.Errorf("%s on %s: exit code %d\n%s", environment, gpu, code, output)
			}
		}
		expect(t, 0, []string{"doctor", fetched(t, environment), "--gpu", "a100", "--driver", "575.51.03"})
	}
}

func TestGate(t *testing.T) {
	expect(t, 1, []string{"check", fetched(t, "conda/onnxruntime-1.30.0-*_cuda129"), "--require", "75-real;80-real;90-real;120"},
		"is missing sm_75, PTX compute_120\n", "flash_fwd_kernel") // its FlashAttention starts at 8.0
	expect(t, 0, []string{"check", fetched(t, "conda/libtorch-2.10.0-*_303"), "--require", "7.5;8.0;8.6;9.0;10.0;11.0;12.0+PTX"})
	expect(t, 1, []string{"diff", fetched(t, "conda/libcudnn-9.10.2.21-*_0"), fetched(t, "conda/libcudnn-9.20.*_0")},
		"lost compute capability 5.0, 5.2, 6.0, 6.1 and 7.0\n")
	expect(t, 1, []string{"diff", fetched(t, "wheels/onnxruntime-1.22-windows/*.whl"), fetched(t, "wheels/onnxruntime-1.23-windows/*.whl")},
		"RTX 5090 (12.0)", "dropped compute_90; added compute_90a")
}
