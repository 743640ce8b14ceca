//go:build corpus

package corpus

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/verdict"
)

func TestEveryCellOfTheTable(t *testing.T) {
	table, err := os.ReadFile("../../testdata/corpus.tsv")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")
	heading := strings.Split(rows[0], "\t")
	gpus := heading[2 : len(heading)-1]
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		args := []string{fetched(t, "conda/"+strings.ReplaceAll(cells[0], "=", "-")), "--gpu", strings.Join(gpus, ",")}
		if cells[1] != "-" {
			args = append(args, "--driver", cells[1])
		}
		name, _, _ := strings.Cut(cells[0], "=")
		got := verdicts(t, args...)[name]
		for i, gpu := range gpus {
			if want := cells[2+i]; want != "-" && !slices.Contains(strings.Split(want, "|"), got[i].Status.String()) {
				t.Errorf("%s, driver %s, on %s: %v, want %s", cells[0], cells[1], gpu, got[i], want)
			}
		}
	}
}

// These failures, and non-failures, were reported in public.
func TestFieldCases(t *testing.T) {
	check := func(wheel string, args ...string) []string {
		return append([]string{"check", fetched(t, "wheels/"+wheel+"/*.whl")}, args...)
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

func TestStockEnvironmentsRaiseNoAlarm(t *testing.T) {
	const sinceVolta = "7.0,7.5,8.0,8.6,8.9,9.0,10.0,12.0"
	for environment, gpus := range map[string]string{"torch-conda": "5.0,5.2,6.0,6.1,10.3,12.1," + sinceVolta, "torch-pip": sinceVolta} {
		for _, driver := range [][]string{nil, {"--driver", "575.51.03"}, {"--driver", "580.65.06"}} {
			for name, all := range verdicts(t, append([]string{fetched(t, environment), "--gpu", gpus}, driver...)...) {
				if slices.ContainsFunc(all, func(v verdict.Verdict) bool { return !v.Status.Loads() }) {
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
		"is missing PTX compute_120\n")
	expect(t, 0, []string{"check", fetched(t, "conda/libtorch-2.10.0-*_303"), "--require", "7.5;8.0;8.6;9.0;10.0;11.0;12.0+PTX"})
	expect(t, 1, []string{"diff", fetched(t, "conda/libcudnn-9.10.2.21-*_0"), fetched(t, "conda/libcudnn-9.20.*_0")},
		"lost compute capability 5.0, 5.2, 6.0, 6.1 and 7.0\n")
	expect(t, 1, []string{"diff", fetched(t, "wheels/onnxruntime-1.22-windows/*.whl"), fetched(t, "wheels/onnxruntime-1.23-windows/*.whl")},
		"RTX 5090 (12.0)", "dropped compute_90; added compute_90a")
}
