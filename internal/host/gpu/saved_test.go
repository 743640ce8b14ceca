package gpu

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/usertext"
)

const samples = "../../../testdata/samples/"

var pastes = map[string]string{
	samples + "two-p100.nvidia-smi.txt": "2 x Tesla P100-PCIE, 6.0, driver 418.126.02 (CUDA 10.1)",
	samples + "mixed.nvidia-smi.txt": "NVIDIA GeForce GTX 1080 Ti, 6.1, driver 570.133.20 (CUDA 12.8); " +
		"NVIDIA GeForce RTX 5090, 12.0, driver 570.133.20 (CUDA 12.8)",
	samples + "query.nvidia-smi.csv":  "NVIDIA A100-SXM4-80GB, 8.0, driver 535.183.01 (CUDA 12.2)",
	"testdata/pastes/331-table.txt":   "Tesla K40c, 3.5, driver 331.62",
	"testdata/pastes/610-windows.txt": "NVIDIA GeForce RTX 4060, 8.9, driver 610.47 (CUDA 13.3)",
	"testdata/pastes/orin.txt":        "Orin (nvgpu), 8.7, driver 540.4.0 (CUDA 12.6)",
	"testdata/pastes/mig.txt":         "NVIDIA A100-SXM4-40GB, 8.0, driver 470.57.02 (CUDA 11.4)",
	"testdata/pastes/query.txt":       "NVIDIA A10-24Q, 8.6, driver 535.183.01 (CUDA 12.4); Tesla V100-PCIE-16GB, 7.0, driver 535.183.01 (CUDA 12.4)",
	"testdata/pastes/query.xml":       "NVIDIA L4, 8.9, driver 550.54.14 (CUDA 12.4)",
	"testdata/pastes/collect-env.txt": "2 x NVIDIA H200, 9.0, driver 570.133.20 (CUDA 12.8)",
}

func parse(text string) Machine { return Parse(Tidy(usertext.Decode([]byte(text)))) }

func readText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func replacing(pattern, with string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
}

func asUTF16(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

var damage = map[string]func(string) string{
	"as printed": func(text string) string { return text },
	"code fence": func(text string) string {
		return "Here is mine, thanks:\n```console\n$ nvidia-smi\n" + text + "```\nAny idea?\n"
	},
	"mail quoting":     replacing(`(?m)^`, "> > "),
	"collapsed spaces": replacing(`[ \t]+`, " "),
	"no-break spaces":  replacing(` `, "\u00a0"),
	"CRLF":             replacing(`\n`, "\r\n"),
	"double spacing":   replacing(`\n`, "\n\n"),
	"ellipsis":         replacing(`\.\.\.`, "…"),
	"colour":           replacing(`(?m)^`, "\x1b[0m"),
	"UTF-16":           asUTF16,
}

func TestPastes(t *testing.T) {
	for path, want := range pastes {
		for name, apply := range damage {
			t.Run(path+"/"+name, func(t *testing.T) {
				machine := parse(apply(readText(t, path)))
				expected{targets: want}.check(t, machine)
			})
		}
	}
}

func TestDamagedTables(t *testing.T) {
	for _, path := range []string{samples + "two-p100.nvidia-smi.txt", samples + "mixed.nvidia-smi.txt", "testdata/pastes/610-windows.txt"} {
		for name, apply := range map[string]func(string) string{
			"CI timestamps":        replacing(`(?m)^`, "2024-06-03T09:00:00.1234567Z "),
			"one line":             replacing(`\s+`, " "),
			"rendered as Markdown": replacing(`\|`, "\t"),
			"wrapped by mail":      replacing(`(?m)^(.{55,65}) `, "$1\n"),
			"in a notebook":        replacing(`\n`, `\n`),
			"pasted twice":         func(text string) string { return text + text },
		} {
			t.Run(path+"/"+name, func(t *testing.T) {
				machine := parse(apply(readText(t, path)))
				expected{targets: pastes[path]}.check(t, machine)
			})
		}
	}
}

func TestShortForms(t *testing.T) {
	for text, want := range map[string]expected{
		"GPU 0: Tesla T4 (UUID: GPU-1)\nGPU 1: Tesla T4 (UUID: GPU-2)":        {targets: "2 x Tesla T4, 7.5"},
		"NVIDIA L4, 550.54.14, 72.00\nNVIDIA L4, 550.54.14, 72.00\n":          {targets: "2 x NVIDIA L4, 8.9, driver 550.54.14 (CUDA 12.4)"},
		"0, NVIDIA Z9, 350.00, 14.1\n":                                        {targets: "NVIDIA Z9, 14.1"},
		"GPU Name,Driver Version\nNVIDIA L4,550.54.14\n":                      {targets: "NVIDIA L4, 8.9, driver 550.54.14 (CUDA 12.4)"},
		"compute_cap\n8.6\n":                                                  {targets: "8.6"},
		"name;compute_cap\n\"NVIDIA Z9\";8,6\nNVIDIA Z8;8\n":                  {targets: "NVIDIA Z9, 8.6; NVIDIA Z8, 8.0"},
		"name, driver_version\nOrin (nvgpu), 540.4.0\n":                       {targets: "Orin (nvgpu), 8.7, driver 540.4.0 (CUDA 12.6)"},
		"name, driver_version\nOrin (nvgpu), 435.1\n":                         {targets: "Orin (nvgpu), 8.7", note: "Jetson"},
		"name\nTesla T4\nNVIDIA Graphics Device\n":                            {targets: "Tesla T4, 7.5", problem: "GPU 1 was not checked"},
		"| 0 Tesla T4 Off |\n| 1 ERR! Off | 00000000:02:00.0 Off |\n":         {targets: "Tesla T4, 7.5", problem: "GPU 1"},
		"0 NVIDIA Z9 Off 0000:01:00.0 Off\n1 Tesla T4 Off 0000:02:00.0 Off\n": {targets: "Tesla T4, 7.5", problem: "GPU 0"},
		"name, compute_cap\nTesla T4, 7.5\n[GPU is lost], [GPU is lost]\n":    {targets: "Tesla T4, 7.5", problem: "GPU is lost"},
		"NVIDIA Z9\nTesla T4\n":                                               {targets: "Tesla T4, 7.5", problem: "GPU 0"},
		"name, memory.total\nTesla T4, 15360 MiB\nZ9, 100 MiB\n":              {targets: "Tesla T4, 7.5", problem: "Z9"},
		"name\nTesla T4\nFailed to initialize NVML: Unknown Error\n":          {targets: "Tesla T4, 7.5", problem: "Unknown Error"},
		"Tesla T4\nssh: connect to host n2 port 22: No route to host\n":       {targets: "Tesla T4, 7.5", problem: "n2"},
		"compute_cap\n8.6\ncompute_cap\n6.0\n":                                {targets: "8.6; 6.0"},
		"| 0 Tesla T4 Off |\n| 1 Tesla P1":                                    {targets: "Tesla T4, 7.5", problem: "is broken"},
		"| 0 Tesla T4 Off |\n$ python -c 'print(cuda)'\n12.1\n":               {targets: "Tesla T4, 7.5"},
		"| 0 Tesla T4 Off |\nTesla P100, 6.0\n":                               {targets: "Tesla T4, 7.5; Tesla P100, 6.0"},
		`{"targets": [{"name": "T4"}]}{"targets": [{"name": "P100"}]}`:        {targets: "T4, 7.5; P100, 6.0"},
		"Tesla T4\nNVIDIA Z9\n":                                               {targets: "Tesla T4, 7.5", problem: "GPU 1"},
		"Tesla T4\nNVIDIA says that this should work\n":                       {targets: "Tesla T4, 7.5"},
		"$ archscan gpus\n" + `{"targets": [{"name": "T4"}]}` + "\n$ ls":      {targets: "T4, 7.5"},
	} {
		t.Run(text, func(t *testing.T) {
			machine := parse(text)
			want.check(t, machine)
		})
	}
}

func TestTwoMachinesInOnePaste(t *testing.T) {
	first, second := samples+"two-p100.nvidia-smi.txt", samples+"mixed.nvidia-smi.txt"
	machine := parse(readText(t, first) + readText(t, second))
	expected{targets: pastes[first] + "; " + pastes[second]}.check(t, machine)
}

func FuzzParse(f *testing.F) {
	for path := range pastes {
		f.Add(readText(f, path))
	}
	f.Add(`{"schema": 1, "targets": [{"name": "T4", "compute_capability": "7.5", "driver": "550.54.14", "count": 2}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		machine := parse(text)
		if len(machine.Targets) == 0 {
			return
		}
		saved, _ := json.Marshal(machine.Document())
		again := Parse(string(saved))
		if len(again.Problems) != len(machine.Problems) || again.Targets[0].Capability != machine.Targets[0].Capability {
			t.Fatalf("%s read back as %v", saved, again)
		}
	})
}

func TestFold(t *testing.T) {
	t4 := func(driver string, count int, machine string) arch.Target {
		return arch.Target{Name: "T4", Capability: arch.FromNumber(75), Driver: arch.Driver{Version: driver}, Count: count, Machines: []string{machine}}
	}
	got := Fold([]arch.Target{t4("550", 2, "a"), t4("535", 0, "b"), t4("550", 0, "c"), t4("550", 0, "c")})
	if len(got) != 2 || got[0].Count != 4 || !slices.Equal(got[0].Machines, []string{"a", "c"}) || got[1].Version != "535" {
		t.Errorf("got %+v", got)
	}
}
