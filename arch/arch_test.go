package arch_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
)

func Example() {
	gpu, _ := arch.LookupGPU("p100")
	for _, name := range []string{"sm_70", "compute_50"} {
		image, _ := arch.ParseImage(name)
		fmt.Println(gpu.Name, image, image.Fits(gpu.Capabilities[0], arch.Version{}) == arch.Yes)
	}
	// Output:
	// Tesla P100 sm_70 false
	// Tesla P100 compute_50 true
}

func TestFitsAgreesWithNVIDIALinkers(t *testing.T) {
	table, err := os.ReadFile("../testdata/oracle.tsv")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) != 5520 {
		t.Fatalf("the oracle has %d rows", len(rows))
	}
	// nvJitLink 12.9 alone refuses these, against the other tools and NVIDIA's guide.
	outvoted := []string{"sm_100 10.3", "sm_100f 10.3", "sm_120 12.1", "sm_120f 12.1"}
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		if strings.EqualFold(fields[4], "nvjitlink-12.9") && slices.Contains(outvoted, fields[1]+" "+fields[2]) {
			continue
		}
		image, imageErr := arch.ParseImage(fields[1])
		device, deviceErr := arch.ParseCapability(fields[2])
		cuda, cudaErr := arch.ParseVersion(fields[4][strings.LastIndex(fields[4], "-")+1:])
		if err := errors.Join(imageErr, deviceErr, cudaErr); err != nil {
			t.Fatal(err)
		}
		if got := image.Fits(device, cuda) == arch.Yes; got != (fields[3] == "yes") {
			t.Errorf("%s: fits = %v", row, got)
		}
	}
}

func TestOrinDependsOnTheDriver(t *testing.T) {
	image, _ := arch.ParseImage("sm_80")
	fits := map[arch.Version]arch.Fit{{}: arch.Depends, {Major: 12, Minor: 6}: arch.No, {Major: 13, Minor: 2}: arch.Yes}
	for cuda, want := range fits {
		if got := image.Fits(arch.FromNumber(87), cuda); got != want {
			t.Errorf("CUDA %s: fit %d, want %d", cuda, got, want)
		}
	}
}

func TestLookupGPU(t *testing.T) {
	for name, want := range map[string]string{
		"p100": "6.0", "RTX 4090": "8.9", "4090": "8.9", "gtx960m": "5.0", "gtx960": "5.2", "t4": "7.5",
		"a100": "8.0", "a1000": "8.6", "a10": "8.6", "NVIDIA GeForce GTX 1080 Ti": "6.1", "orin": "8.7",
		"rtx 4000 ada": "8.9", "quadro rtx 4000": "7.5", "NVIDIA A100-SXM4-80GB MIG 1g.10gb": "8.0",
		"GeForce RTX 2070 with Max-Q Design": "7.5", "rtx-pro-6000": "12.0", "rtx3050": "8.6", "v100": "7.0",
		"jetson nano": "5.3", "gb10": "12.1",
		"rtx 4000": "ambiguous", "titan x": "ambiguous", "GeForce GT 740M": "ambiguous", "rtx": "ambiguous",
		"RTX A6000 Ada": "8.9", "GTX TITAN Xp": "6.1", "GTX TITAN V": "7.0", "GTX TITAN X": "5.2", "Quadro RTX A6000": "8.6",
		"GRID A100D-4C": "8.0", "GRID V100S-4Q": "7.0", "V100DX": "7.0", "H100L": "9.0", "GRID A100-3-20C": "8.0", "GRID K1": "3.0",
		"Quadro M3000M": "5.2", "Quadro M5000M": "5.2", "M620": "5.0", "Tesla V100-SXM3-32GB-H": "7.0", "Tesla-T4-SHARED": "7.5",
		"a100_3g.20gb": "8.0", "v100-32": "7.0", "h100sxm": "9.0", "Volta V100": "7.0", "RTX 6000 Turing": "7.5", "hopper": "9.0",
		"NVIDIA Jetson AGX Orin Developer Kit": "8.7", "GTX 1060 Mobile": "6.1", "GTX 960M Laptop": "5.0",
		"NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)": "8.6", "2x ASUS RTX 3090": "8.6", "GRID RTX6000-24Q": "7.5",
		"pascal": "ambiguous", "blackwell": "ambiguous",
		// Words that are left over, or that are all there is, name no GPU.
		"t4g.large": "unknown", "m4.xlarge": "unknown", "Apple M4": "unknown", "t4 nonesuch": "unknown", "a100 h100": "unknown",
		"Ampere V100": "unknown", "GTX 960 Laptop": "unknown", "RTX 3090 Ada": "unknown", "hbm3": "unknown", "1g.10gb": "unknown",
		"rtx4091": "unknown", "banana": "unknown", "8.10": "unknown", "": "unknown",
	} {
		if got := outcome(arch.LookupGPU(name)); got != want {
			t.Errorf("%q: %s, want %s", name, got, want)
		}
	}
	for prefix, want := range map[string]string{
		"Tesla P100-PCIE": "6.0", "NVIDIA GeForce ": "ambiguous", "GeForce RTX 208": "7.5", "NVIDIA RTX A": "8.6",
		"NVIDIA RTX 4000": "ambiguous", "NVIDIA A10": "ambiguous", "GeForce RTX 2070 wi": "7.5", "Tesla V100-SXM3-3": "7.0",
		"GeForce GTX TITAN Q": "unknown",
	} {
		if got := outcome(arch.LookupGPUPrefix(prefix)); got != want {
			t.Errorf("%q...: %s, want %s", prefix, got, want)
		}
	}
}

func outcome(gpu arch.GPU, err error) string {
	if nameErr, ok := errors.AsType[*arch.NameError](err); ok {
		if nameErr.Ambiguous {
			return "ambiguous"
		}
		return "unknown"
	}
	return gpu.Capabilities[0].String()
}

func TestCatalogueAndTablesAgree(t *testing.T) {
	for _, gpu := range arch.Catalogue() {
		for _, capability := range gpu.Capabilities {
			if _, ok := capability.Info(); !ok {
				t.Errorf("%s: capability %s is not in the table", gpu.Name, capability)
			}
		}
		want := "ambiguous"
		if len(gpu.Capabilities) == 1 {
			want = gpu.Capabilities[0].String()
		}
		if got := outcome(arch.LookupGPU("NVIDIA " + gpu.Name)); got != want {
			t.Errorf("%s: %s, want %s", gpu.Name, got, want)
		}
	}
	for _, info := range arch.Capabilities() {
		if got := outcome(arch.LookupGPU(info.Example)); info.Example != "" && got != info.Capability.String() {
			t.Errorf("example %s is %s, not %s", info.Example, got, info.Capability)
		}
	}
}

func TestDriverLimits(t *testing.T) {
	for text, want := range map[string]string{
		"550.54.14": "12.4 8.4 true", "572.16": "12.8 8.7 true", "12.6": "12.6 8.5 true", "535": "12.2 8.2 true",
		"418.126.02": "10.1 6.4 true", "621.10": "13.5 9.5 true", "700.1": "13.5 9.5 false", "14.0": "14.0 9.5 false",
		"340.108": "7.5 0.0 true", "540.4.0": "12.6 8.5 true", "540.3.0": "12.2 8.2 true",
	} {
		driver, err := arch.ParseDriver(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(driver.Limits()); got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "latest", "550.x", "-1", "0"} {
		if _, err := arch.ParseDriver(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestABranchLastsUntilTheNext(t *testing.T) {
	for version, want := range map[string]bool{"470.256.02": false, "475.14": false, "495.29.05": true, "496.04": true} {
		if driver, _ := arch.ParseDriver(version); driver.Dropped(arch.FromNumber(30)) != want {
			t.Errorf("%s has dropped Kepler: want %v", version, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"sm_90a", "compute_100f", "8.6", "550.54.14", "RTX 4090"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if image, err := arch.ParseImage(text); err == nil {
			if again, _ := arch.ParseImage(image.String()); again != image {
				t.Errorf("%s came back as %s", image, again)
			}
		}
		if capability, err := arch.ParseCapability(text); err == nil {
			if again, _ := arch.ParseCapability(capability.String()); again != capability {
				t.Errorf("%s came back as %s", capability, again)
			}
		}
		if driver, err := arch.ParseDriver(text); err == nil {
			if cuda, _, _ := driver.Limits(); cuda.IsZero() {
				t.Errorf("driver %s has no limits", driver)
			}
		}
		if gpu, err := arch.LookupGPU(text); err == nil && len(gpu.Capabilities) != 1 {
			t.Errorf("%q gave %v", text, gpu)
		}
	})
}
