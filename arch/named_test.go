package arch

import (
	"strings"
	"testing"
)

func TestNamed(t *testing.T) {
	for list, want := range map[string]string{
		`p100, 8.6,sm_120,"RTX 4090",gtx960m,14.1`:                     "6.0 8.6 12.0 8.9 5.0 14.1",
		"g4dn,g4dn.xlarge,ml.g5.2xlarge,p4d,p6-b200.48xlarge,g6e,p3":   "7.5 7.5 8.6 8.0 10.0 8.9 7.0",
		"a2,a2-highgpu-1g,p4,g2-standard-4,a3-megagpu-8g,a4x-maxgpu-4": "8.6 8.0 6.1 8.9 9.0 10.3",
		"Standard_NC6,NC6s_v3,Standard_NC4as_T4_v3,ND96asr_v4,NCv2":    "3.7 7.0 7.5 8.0 6.0",
		"NC_A100_v4,NVadsA10_v5,NCads_H100_v5,NV12s_v3,NDv2,NCasT4_v3": "8.0 8.6 9.0 5.2 7.0 7.5",
	} {
		targets, err := ParseTargets(list, "")
		var got []string
		for _, target := range targets {
			got = append(got, target.Capability.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", list, got, err, want)
		}
	}
}

func TestNamedRefuses(t *testing.T) {
	for list, want := range map[string]string{
		"":                  "no GPU named",
		"t4,titan x":        "ambiguous",
		"rtx 4099":          "RTX 4090",
		"nonesuch":          "as a number",
		"g4ad.xlarge":       "AMD",
		"Standard_NV4as_v4": "AMD",
		"n1-standard-8":     "one of several",
		"p100@new":          "not a driver version",
		"p100@":             "not a driver version",
		"@535":              "no GPU",
		"g2":                "AWS and Google",
	} {
		if _, err := ParseTargets(list, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}

func TestAllHasEachCapabilityOnce(t *testing.T) {
	all, _ := ParseTargets("ALL", "")
	for i, target := range all[1:] {
		if target.Capability.Compare(all[i].Capability) <= 0 {
			t.Errorf("%v follows %v", target, all[i])
		}
	}
	if all[0].Capability != oldestInAll {
		t.Errorf("starts at %v", all[0])
	}
}

func TestEveryInstanceGPUIsInTheCatalogue(t *testing.T) {
	for _, family := range instanceFamilies {
		if _, err := LookupGPU(family.gpu); err != nil && family.refusal == "" {
			t.Error(err)
		}
	}
}

func TestEachGPUKeepsItsOwnDriver(t *testing.T) {
	targets, err := ParseTargets(`p100@535, "RTX 4090"@12.4,h100`, "580")
	var got []string
	for _, target := range targets {
		got = append(got, target.CUDA.String())
	}
	if strings.Join(got, " ") != "12.2 12.4 13.0" {
		t.Errorf("got %v, %v", got, err)
	}
}
