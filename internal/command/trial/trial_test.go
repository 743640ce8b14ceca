package trial

import (
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
)

func TestVariant(t *testing.T) {
	of := func(build string) string { return variantOf(plan.Artifact{Version: "1", Build: build}) }
	for _, pair := range [][2]string{
		{"cuda129_mkl_py312_h2ff76c1_303", "cuda129_mkl_py310_h43be9e4_300"}, {"cuda112py39h0bbbad9_1", "cuda112py37h788eb59_3"},
	} {
		if of(pair[0]) != of(pair[1]) {
			t.Errorf("%s are rebuilds for other Pythons, and not one variant", pair)
		}
	}
	for _, pair := range [][2]string{
		{"cuda129_mkl_py312_h2ff76c1_303", "cuda130_mkl_py312_h2ff76c1_303"}, {"py3.10_cuda11.8_0", "py3.10_cuda11.7_0"},
	} {
		if of(pair[0]) == of(pair[1]) {
			t.Errorf("%s are for two CUDA versions, and one variant", pair)
		}
	}
}

func TestHoldBackACUDAThatDroppedTheGPU(t *testing.T) {
	p := &plan.Plan{Artifacts: []plan.Artifact{{Name: "cuda-version", Version: "13.2"}, {Name: "net", Version: "1"}}}
	for capability, want := range map[int]string{70: "cuda-version<13", 75: "blas!=3,!=2"} {
		trier := Trier{
			Rules:  Rules{Targets: []arch.Target{{Capability: arch.FromNumber(capability)}}},
			failed: map[string][]string{"blas": {"3", "2"}},
		}
		got := trier.holdBack(p, "net", Attempt{Outcome: Fails, Culprit: plan.Artifact{Name: "blas", Version: "2"}})
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%d: got %s", capability, got)
		}
	}
}

func TestSiblings(t *testing.T) {
	for _, c := range []struct{ name, gpu, driver, want string }{
		{"cupy-cuda13x", "p100", "", "cupy-cuda12x cupy-cuda11x"},
		{"cudf-cu13", "t4", "535", "cudf-cu12 cudf-cu11"},
		{"jax-cuda12-plugin", "rtx5090", "", "jax-cuda13-plugin"},
		{"jax[cuda13]", "v100", "", "jax[cuda12] jax[cuda11]"},
		{"nvidia-cublas", "v100", "", "nvidia-cublas-cu12 nvidia-cublas-cu11"},
		{"cupy-cuda13x[ctk]", "v100", "", "cupy-cuda12x[ctk] cupy-cuda11x[ctk]"},
		{"nvidia-cublas[all]", "v100", "", "nvidia-cublas-cu12[all] nvidia-cublas-cu11[all]"},
		{"torch", "v100", "", ""},
		{"docu12", "v100", "", ""},
	} {
		targets, err := arch.ParseTargets(c.gpu, c.driver)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(Rules{Targets: targets}.Siblings(c.name), " "); got != c.want {
			t.Errorf("%s on %s: got %q", c.name, c.gpu, got)
		}
	}
}
