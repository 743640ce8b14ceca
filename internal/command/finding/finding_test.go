package finding

import (
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/inventory"
)

// library makes a pip package with one module, from a list of images.
func library(t *testing.T, name, list string) inventory.Package {
	t.Helper()
	variant := inventory.Variant{Modules: 1, Kernels: []string{"_Z3addv"}}
	for text := range strings.FieldsSeq(list) {
		image, err := arch.ParseImage(text)
		if err != nil {
			t.Fatal(err)
		}
		variant.Entries = append(variant.Entries, inventory.Entry{Image: image, Size: 5_000_000, PTXISA: arch.Version{Major: 8, Minor: 7}})
	}
	group := inventory.Group{Role: inventory.LinkedRole, Modules: 1, Variants: []inventory.Variant{variant}}
	code := inventory.Code{Vendor: variant.Entries[0].Image.Vendor(), Groups: []inventory.Group{group}}
	file := inventory.File{Path: name + ".so", Type: inventory.Library, Code: []inventory.Code{code}}
	return inventory.Package{Name: name, Version: "1", Kind: inventory.Pip, Files: []inventory.File{file}}
}

func explain(t *testing.T, gpus, driver string, packages ...inventory.Package) []Finding {
	t.Helper()
	targets, err := arch.ParseTargets(gpus, driver)
	if err != nil {
		t.Fatal(err)
	}
	return Of(gate.Judge(&inventory.Inventory{Packages: packages}, targets, gate.Policy{}))
}

func spell(f Finding) string {
	text := f.Summary
	for _, detail := range f.Details {
		text += "\n" + detail.Label + ": " + detail.Text
	}
	return text
}

func TestBothVendorsGetTheSameExplanation(t *testing.T) {
	for _, c := range []struct{ images, gpu, driver, want string }{
		{"sm_80", "t4", "", `net 1 has no code that this GPU can run
File: net.so
Contains: sm_80
Needs: sm_75, or PTX for compute_75 or older
Error: "no kernel image is available for execution on the device"
Fix: install a build that includes sm_75 (CUDA 10.0 or later), or rebuild with CUDAARCHS=75 if it uses CMake
Try: archscan find --pip net --gpu 7.5`},
		{"gfx90a", "gfx1100", "", `net 1 has no code that this GPU can run
File: net.so
Contains: gfx90a
Needs: gfx1100 or gfx11-generic
Error: "invalid device function", or "no kernel image is available for execution on the device"
Fix: install a build that includes gfx1100, or rebuild with GPU_TARGETS=gfx1100 if it uses CMake
Try: archscan find --pip net --gpu gfx1100`},
		{"compute_75", "a100", "", "after the driver compiles its PTX\nFile: net.so\nContains: PTX compute_75\nCompiles: up to 5.0 MB of PTX"},
		{"amdgcnspirv", "mi250", "", "after the runtime compiles its SPIR-V\nFile: net.so\nContains: amdgcnspirv\nCompiles: up to 5.0 MB of SPIR-V"},
		{"sm_80", "mi250", "", "only for NVIDIA's GPUs\nFile: net.so\nContains: sm_80\nFix: install its build for ROCm"},
		{"gfx90a", "a100", "", "only for AMD's GPUs\nFile: net.so\nContains: gfx90a\nFix: install its build for CUDA"},
		{"compute_75", "k80,h100", "", "rebuild with CUDAARCHS='37;90' "},
		{"compute_75", "k80,h100,b200", "", "rebuild with CUDAARCHS=37 "},
		{"compute_75", "a100", "535", "Fix: update the driver to 570"},
		{"gfx1030", "gfx1031", "", "Or: set HSA_OVERRIDE_GFX_VERSION=10.3.0, since every library here has code for gfx1030"},
		{"gfx1030", "gfx1010", "", "Caution: no value of HSA_OVERRIDE_GFX_VERSION is known to be safe"},
		{"gfx90a:xnack+", "gfx90a", "", "or set HSA_XNACK=1"},
	} {
		if got := spell(explain(t, c.gpu, c.driver, library(t, "net", c.images))[0]); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s:\n%s\nlacks\n%s", c.images, c.gpu, got, c.want)
		}
	}
}

func TestNameTargets(t *testing.T) {
	for gpus, want := range map[string]string{
		"t4":                           "this GPU",
		"t4,a100":                      "T4 and A100",
		"7.5,8.0":                      "compute capability 7.5 and 8.0",
		"t4,a100,l4,h100":              "compute capability 7.5, 8.0, 8.9 and 9.0",
		"t4@535,t4@580":                "T4 with driver 535 and T4 with driver 580",
		"gfx906,gfx90a,gfx942,gfx1100": "gfx906, gfx90a, gfx942 and gfx1100",
	} {
		targets, err := arch.ParseTargets(gpus, "")
		if got := NameTargets(targets, targets); err != nil || got != want {
			t.Errorf("%s: %q, %v", gpus, got, err)
		}
	}
}

func TestATwinStandsInOnlyForTheSameVersionAndKernels(t *testing.T) {
	for _, c := range []struct {
		name, twin, kernel string
		standsIn           bool
	}{
		{"ops_cuda110", "ops_cuda110_lite", "_Z3addv", true},
		{"ops_cuda110_lt", "ops_cuda110", "_Z3addv", true},
		{"ops_cuda110", "ops_cuda110_lite", "_Z3mulv", false},
		{"ops_cuda110", "ops_cuda111_lite", "_Z3addv", false},
		{"ops_cuda110_a", "ops_cuda110_b", "_Z3addv", false},
		{"ops", "ops_lite", "_Z3addv", false},
	} {
		pkg, twin := library(t, c.name, "sm_80"), library(t, c.twin, "sm_60").Files[0]
		twin.Code[0].Groups[0].Variants[0].Kernels = []string{c.kernel}
		pkg.Files = append(pkg.Files, twin)
		if findings := explain(t, "p100", "", pkg); (len(findings) == 0) != c.standsIn {
			t.Errorf("%+v: %d findings", c, len(findings))
		}
	}
}

func TestOwnCodeLeadsACopiedLibrary(t *testing.T) {
	pkg, copied := library(t, "net", "compute_75"), library(t, "net.libs/libcopy", "compute_75").Files[0]
	group := &copied.Code[0].Groups[0]
	group.Modules, group.Variants[0].Modules, group.Variants[0].Entries[0].Size = 9, 9, 9_000_000
	pkg.Files = append([]inventory.File{copied}, pkg.Files...)
	for _, gpu := range []string{"p100", "a100"} {
		if got := spell(explain(t, gpu, "", pkg)[0]); !strings.Contains(got, "File: net.so") {
			t.Errorf("on %s:\n%s", gpu, got)
		}
	}
}

func TestOneNoteNamesTheChosenBuilds(t *testing.T) {
	pkg := library(t, "ops_cuda118", "sm_75")
	pkg.Files = append(pkg.Files, library(t, "ops_cuda124", "sm_80").Files...)
	targets, _ := arch.ParseTargets("t4,a100", "")
	result := gate.Judge(&inventory.Inventory{Packages: []inventory.Package{pkg}}, targets, gate.Policy{})
	want := "ops_cuda118 1: of several builds, ops_cuda118.so and ops_cuda124.so decide on T4 and A100, chosen as the best"
	if got := strings.Join(packageNotes(result, &result.Packages[0]), "\n"); got != want {
		t.Errorf("got %q", got)
	}
}
