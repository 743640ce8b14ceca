package trial

import (
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
)

func TestCondaVersionOrder(t *testing.T) {
	ascending := strings.Fields("0.9 1.1.dev1 1.1a1 1.1.0rc1 1.1 1.1.post1 1.2 1.10 10.3.9.90 10.3.10.19 1!0.1")
	for i, version := range ascending[1:] {
		if CompareVersions(ascending[i], version) >= 0 || CompareVersions(version, ascending[i]) <= 0 {
			t.Errorf("%s is not before %s", ascending[i], version)
		}
	}
}

func TestVariant(t *testing.T) {
	of := func(build string) string { return Variant(plan.Artifact{Version: "1", Build: build}) }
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
		got := trier.HoldBack(p, "net", Attempt{Outcome: Fails, Culprit: plan.Artifact{Name: "blas", Version: "2"}})
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%d: got %s", capability, got)
		}
	}
}

func TestSpecs(t *testing.T) {
	for _, c := range []struct {
		line, admitted, refused string
		exact                   bool
	}{
		{"net", "1.0", "", false},
		{"net==2.8.0; os_name == 'posix'", "2.8.0+cu128", "2.8.1", true},
		{"net (>= 1.2, < 2)", "1.10", "2.0", false},
		{"net[a,b]~=1.4.2", "1.4.9", "1.5", false},
		{"net!=2.*", "3.0", "2.1", false},
		{"net==2.8.0+cu126", "2.8.0+cu126", "2.8.0+cu128", true},
		{"forge::net >=12,<13.0a0", "12.9", "13.0", false},
		{"net 12.9.1 h1_0", "12.9.1", "12.9.2", true},
		{"net 3.12.* *_cp312", "3.12.4", "3.13", false},
		{"net=2.1=cuda_0", "2.1.5", "2.10", false},
		{"net 1.2|1.4", "1.4", "1.3", false},
	} {
		spec := ParseSpec(c.line)
		if spec.Name != "net" || !spec.Admits(c.admitted) || c.refused != "" && spec.Admits(c.refused) || spec.IsExact() != c.exact {
			t.Errorf("%s is read as %+v", c.line, spec)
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
