package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
)

// made is a generated machine.
type made struct{ host, name, gres, capability, driver string }

func smiTable(m made) string {
	return fmt.Sprintf("+------+\n| NVIDIA-SMI %s   Driver Version: %[1]s   CUDA Version: 12.2 |\n|======|\n"+
		"|   0  %s   Off | 00000000:00:04.0 Off |   0 |\n| N/A  35C  P8  9W / 70W |  0MiB / 15360MiB |\n+------+\n", m.driver, m.name)
}

func smiRow(m made) string { return m.name + ", " + m.driver + "\n" }

// ownOutputs are the forms in which a machine describes itself.
var ownOutputs = []func(made) string{
	smiTable, smiRow,
	func(m made) string { return "name, driver_version\n" + smiRow(m) },
	func(m made) string { return "GPU 0: " + m.name + " (UUID: GPU-" + m.host + ")\n" },
	func(m made) string { return "GPU 00000000:00:04.0\n    Product Name : " + m.name + "\n" },
	func(m made) string {
		return `<nvidia_smi_log><gpu id="00000000:00:04.0"><product_name>` + m.name + "</product_name></gpu></nvidia_smi_log>\n"
	},
	func(m made) string {
		return fmt.Sprintf("{\n\"schema\": 1,\n\"targets\": [{\"name\": %q}]\n}\n", m.name)
	},
}

var failedOutputs = []string{
	"Failed to initialize NVML: Driver/library version mismatch\n", "bash: nvidia-smi: command not found\n",
	"No devices were found\n",
	"ssh: connect to host n port 22: Connection timed out\n",
}

// layouts write some machines into one text. output is what a machine says of itself.
var layouts = map[string]func(random *rand.Rand, machines []made, output func(made) string) string{
	"joined by cat": func(_ *rand.Rand, machines []made, output func(made) string) string { return each(machines, output) },
	"pdsh": func(random *rand.Rand, machines []made, output func(made) string) (text string) {
		var pending [][]string
		for _, m := range machines {
			var lines []string
			for line := range strings.Lines(output(m)) {
				lines = append(lines, m.host+": "+line)
			}
			pending = append(pending, lines)
		}
		for len(pending) > 0 {
			at := random.IntN(len(pending))
			text, pending[at] = text+pending[at][0], pending[at][1:]
			pending = slices.DeleteFunc(pending, func(lines []string) bool { return len(lines) == 0 })
		}
		return text
	},
	"clush -b": func(_ *rand.Rand, machines []made, output func(made) string) string {
		return each(machines, func(m made) string { return "---------------\n" + m.host + "\n---------------\n" + output(m) })
	},
	"sinfo": func(_ *rand.Rand, machines []made, _ func(made) string) string {
		return "NODELIST PARTITION GRES\n" + each(machines, func(m made) string { return m.host + " all " + m.gres + "\n" })
	},
	"scontrol": func(_ *rand.Rand, machines []made, _ func(made) string) string {
		return each(machines, func(m made) string { return "NodeName=" + m.host + "\n   Gres=" + m.gres + "\n   Partitions=all\n\n" })
	},
	"kubectl": func(_ *rand.Rand, machines []made, _ func(made) string) string {
		items := each(machines, func(m made) string {
			return fmt.Sprintf(`,{"metadata": {"name": %q, "labels": {"nvidia.com/gpu.product": %q}}}`, m.host, m.name)
		})
		return `{"apiVersion": "v1", "items": [` + items[1:] + "]}\n"
	},
}

func each(machines []made, write func(made) string) (text string) {
	for _, m := range machines {
		text += write(m)
	}
	return text
}

// Wherever an odd machine stands among T4s, in one layout or beside a second, it is judged or it is named.
func TestNoMachineIsSkippedInSilence(t *testing.T) {
	var names []string
	for name := range layouts {
		names = append(names, name)
	}
	slices.Sort(names)
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		machines := make([]made, 2+random.IntN(5))
		for i := range machines {
			machines[i] = made{fmt.Sprint("n", i), "Tesla T4", "gpu:t4:1", "7.5", "535.54.03"}
		}
		odd := &machines[random.IntN(len(machines))]
		failure := ""
		switch random.IntN(3) {
		case 0:
			odd.name, odd.gres, odd.capability = "Tesla P100-PCIE-16GB", "gpu:p100:1", "6.0"
		case 1:
			odd.name, odd.gres, odd.capability = "NVIDIA Z9", "gpu:z9:1", ""
		default:
			odd.name, odd.gres, odd.capability, failure = "NVIDIA Z9", "gpu:1", "", failedOutputs[random.IntN(len(failedOutputs))]
		}
		text := ""
		cut := 1 + random.IntN(len(machines))
		for _, part := range [][]made{machines[:cut], machines[cut:]} {
			form := ownOutputs[random.IntN(len(ownOutputs))]
			output := func(m made) string {
				if m.host == odd.host && failure != "" {
					return failure
				}
				return form(m)
			}
			if len(part) > 0 {
				text += layouts[names[random.IntN(len(names))]](random, part, output)
			}
		}
		machine := Merge(read(text))
		isJudged := slices.ContainsFunc(machine.Targets, func(t arch.Target) bool { return t.Capability.String() == odd.capability })
		if odd.capability != "" && (!isJudged || len(machine.Problems) > 0) || odd.capability == "" && len(machine.Problems) == 0 {
			t.Fatalf("seed %d: got %v from\n%s", seed, machine, text)
		}
	}
}
