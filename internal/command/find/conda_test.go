package find

import (
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
)

func TestCondaVersionOrder(t *testing.T) {
	ascending := []string{"0.9", "1.1.dev1", "1.1a1", "1.1.0rc1", "1.1", "1.1.post1", "1.2", "1.10", "10.3.9.90", "10.3.10.19", "1!0.1"}
	for i, version := range ascending[1:] {
		if compareVersions(ascending[i], version) >= 0 || compareVersions(version, ascending[i]) <= 0 {
			t.Errorf("%s is not before %s", ascending[i], version)
		}
	}
}

func TestVariant(t *testing.T) {
	of := func(build string) string { return variant(plan.Artifact{Version: "1", Build: build}) }
	if of("cuda129_mkl_py312_h2ff76c1_303") != of("cuda129_mkl_py310_h43be9e4_300") || of("cuda112py39h0bbbad9_1") != of("cuda112py37h788eb59_3") {
		t.Error("rebuilds for other Pythons are not one variant")
	}
	if of("cuda129_mkl_py312_h2ff76c1_303") == of("cuda130_mkl_py312_h2ff76c1_303") || of("py3.10_cuda11.8_0") == of("py3.10_cuda11.7_0") {
		t.Error("builds for two CUDA versions are one variant")
	}
}

func TestPinHoldsBackACUDAThatDroppedTheGPU(t *testing.T) {
	p := &plan.Plan{Artifacts: []plan.Artifact{{Name: "cuda-version", Version: "13.2"}}}
	for capability, want := range map[int]string{70: "cuda-version<13", 75: "blas!=3,!=2"} {
		s := search{Query: Query{Targets: []arch.Target{{Capability: arch.FromNumber(capability)}}}, failed: map[string][]string{"blas": {"3", "2"}}}
		if got := s.condaPin(p, Attempt{culprit: plan.Artifact{Name: "blas"}}); got != want {
			t.Errorf("%d: got %s", capability, got)
		}
	}
}
