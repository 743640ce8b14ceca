package arch

import (
	"slices"
	"testing"
)

func TestTakesCompat(t *testing.T) {
	for list, want := range map[string]bool{
		"t4,v100,a10,l40s,gh200,orin,g7e,NVIDIA A100-SXM4-80GB,6.0,7.0,8.0,8.7,9.0,10.0,10.3": true,
		"t400,t1000,rtx4090,rtx a6000,titan v,mx450,cmp 90hx,p106-100,6.1,7.5,8.6,12.0,14.1":  false,
	} {
		targets, err := ParseTargets(list, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, target := range targets {
			if target.TakesCompat() != want {
				t.Errorf("%s: want %v", target, want)
			}
		}
	}
}

func TestEveryGPUHasAClass(t *testing.T) {
	for _, gpu := range Catalogue() {
		if !slices.Contains([]class{desktop, dataCentre, grace, jetson}, gpu.class) {
			t.Errorf("%s has class %q", gpu.Name, gpu.class)
		}
	}
}

func TestLastDriver(t *testing.T) {
	for number, want := range map[int]string{37: "470 (CUDA 11.4)", 60: "580 (CUDA 13.0)", 75: "unknown", 141: "unknown"} {
		if got := FromNumber(number).LastDriver().String(); got != want {
			t.Errorf("%d: got %s, want %s", number, got, want)
		}
	}
}
