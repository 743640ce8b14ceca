//go:build unix

package gpu

import (
	"cmp"
	"testing"
	"time"

	"github.com/archscan/archscan/internal/host"
)

// fakeSMI is an nvidia-smi that runs one piece of shell for each way in which it is called.
func fakeSMI(table, query, list string) map[string]string {
	return map[string]string{"bin/nvidia-smi": "#!/bin/sh\ncase $1 in\n'') " + table + ";;\n--query*) " + query + ";;\n-L) " + list + ";;\nesac\n"}
}

func TestDetectWithoutNVML(t *testing.T) {
	const (
		header  = "echo 'index, name, compute_cap, driver_version, uuid, pci.bus_id'; "
		failure = "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18"
		lost    = "echo 'Unable to determine the device handle for GPU1: 0000:3B:00.0: Unknown Error'; exit 255"
	)
	for name, c := range map[string]struct {
		files, variables map[string]string
		timeout          time.Duration
		want             expected
	}{
		"nothing": {want: expected{note: "no NVIDIA driver is installed"}},
		"a card without a driver": {
			files: map[string]string{"sys/bus/pci/devices/0/vendor": "0x10de\n", "sys/bus/pci/devices/0/class": "0x030200\n"},
			want:  expected{note: "on the PCI bus"},
		},
		"a container without the GPU": {
			files: map[string]string{"sys/bus/pci/devices/0/vendor": "0x10de\n", "sys/bus/pci/devices/0/class": "0x030200\n", ".dockerenv": ""},
			want:  expected{note: "--gpus all"},
		},
		"nvidia-smi, with a long bus id and cuda-compat": {
			files: fakeSMI("echo '| NVIDIA-SMI 535.183.01 Driver Version: 535.183.01 CUDA Version: 12.6 |'",
				header+"echo '0, NVIDIA Z9, 8.0, 535.183.01, GPU-1, 0000C9F1:00:00.0'", ":"),
			want: expected{targets: "NVIDIA Z9, 8.0, driver 535.183.01 (CUDA 12.6)"},
		},
		"nvidia-smi without compute_cap": {
			files: fakeSMI("echo 'Driver Version: 470.57.02 CUDA Version: 11.4'; echo '| 0 NVIDIA GeForce ... Off | 00000000:01:00.0 Off |'",
				`echo 'Field "compute_cap" is not a valid field to query.'; exit 2`, "echo 'GPU 0: NVIDIA GeForce RTX 3090 (UUID: GPU-1)'"),
			want: expected{targets: "NVIDIA GeForce RTX 3090, 8.6, driver 470.57.02 (CUDA 11.4)"},
		},
		"nvidia-smi that answers only a query without compute_cap": {
			files: fakeSMI("exit 1", "case $1 in *compute_cap*) exit 2;; esac; echo 'Tesla K80, 470.57.02'", "exit 1"),
			want:  expected{targets: "Tesla K80, 3.7, driver 470.57.02 (CUDA 11.4)"},
		},
		"nvidia-smi with a lost GPU": {
			files: fakeSMI(lost, header+"echo '0, Tesla T4, 7.5, 550.54.14, GPU-1, 00000000:1B:00.0'; "+lost, ":"),
			want:  expected{targets: "Tesla T4, 7.5, driver 550.54.14 (CUDA 12.4)", problem: "GPU 1 was not checked"},
		},
		"nvidia-smi with MIG": {
			files: fakeSMI(":", header+"echo '0, Tesla T4, 7.5, 550.54.14, GPU-1, [N/A]'; echo '1, NVIDIA A30, 8.0, 550.54.14, GPU-2, [N/A]'",
				"echo 'GPU 0: Tesla T4 (UUID: GPU-1)'; echo 'GPU 1: NVIDIA A30 (UUID: GPU-2)'; echo '  MIG 1g.6gb Device 0: (UUID: MIG-77)'"),
			variables: map[string]string{visibleVariable: "MIG-77"},
			want:      expected{targets: "NVIDIA A30, 8.0, driver 550.54.14 (CUDA 12.4)", note: "hides 1 of 2"},
		},
		"nvidia-smi with a mismatch": {files: fakeSMI(failure, failure, failure), want: expected{problem: "reboot"}},
		"nvidia-smi hangs": {
			files: fakeSMI("exec sleep 60", "exec sleep 60", "exec sleep 60"), timeout: 100 * time.Millisecond,
			want: expected{problem: "did not answer"},
		},
		"the open kernel module": {
			files: map[string]string{
				"proc/driver/nvidia/version":                       "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.133.20  Release Build  (root@host)\nGCC version:  gcc version 12.3.0\n",
				"proc/driver/nvidia/gpus/c9f1:00:00.0/information": "Model: \t\t NVIDIA H100 80GB HBM3\nGPU UUID: \t GPU-????????\nBus Location: \t c9f1:00:00.0\n",
				"proc/driver/nvidia/gpus/0001:00:00.0/information": "Model: \t\t Tesla T4\n",
				"proc/driver/nvidia/gpus/0002:00:00.0/information": "Model: \t\t NVIDIA L4\nGPU Excluded:\t Yes\n",
			},
			want: expected{targets: "Tesla T4, 7.5, driver 570.133.20 (CUDA 12.8); NVIDIA H100 80GB HBM3, 9.0, driver 570.133.20 (CUDA 12.8)"},
		},
		"JetPack 5": {
			files: map[string]string{
				"etc/nv_tegra_release":        "# R35 (release), REVISION: 4.1, GCID: 33958178, BOARD: t186ref\n",
				"proc/device-tree/model":      "Jetson-AGX\x00",
				"proc/device-tree/compatible": "nvidia,galen\x00nvidia,tegra194\x00",
			},
			want: expected{targets: "Jetson-AGX, 7.2, driver for CUDA 11.4"},
		},
		"JetPack 6, whose driver number misleads": {
			files: fakeSMI("echo '| NVIDIA-SMI 540.4.0 Driver Version: 540.4.0 CUDA Version: 12.6 |'",
				header+"echo '0, Orin (nvgpu), [N/A], 540.4.0, 1f2e, [N/A]'", ":"),
			want: expected{targets: "Orin (nvgpu), 8.7, driver 540.4.0 (CUDA 12.6)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sys := fakeSystem(t, c.files, c.variables)
			sys.Timeout = c.timeout
			c.want.check(t, Detect(t.Context(), sys))
		})
	}
}

func TestJITSwitches(t *testing.T) {
	files := map[string]string{"proc/driver/nvidia/gpus/0000:01:00.0/information": "Model: Tesla T4\n"}
	variables := map[string]string{"CUDA_FORCE_JIT": "1", "CUDA_DISABLE_JIT": "1", "CUDA_DISABLE_PTX_JIT": "0"}
	target := Detect(t.Context(), fakeSystem(t, files, variables)).Targets[0]
	if !target.ForcePTX || target.DisablePTX || target.CPU == "" {
		t.Errorf("got %#v", target)
	}
}

func TestVisibleDevices(t *testing.T) {
	devices := []device{{Name: "a", UUID: "GPU-aa1"}, {Name: "b", UUID: "GPU-aa2"}, {Name: "c", UUID: "GPU-b"}}
	for _, c := range []struct{ value, order, want string }{
		{value: "", want: ""},
		{value: "-1", want: ""},
		{value: "NoDevFiles", want: ""},
		{value: "2,0", want: "ca"},
		{value: "2, 0", want: "ca"},
		{value: "1,7,0", want: "b"},
		{value: "1,1", want: ""},
		{value: "1gpu,", want: "b"},
		{value: "2", order: "FASTEST_FIRST", want: "abc"},
		{value: "GPU-b", order: "FASTEST_FIRST", want: "c"},
		{value: "GPU-aa", want: ""},
		{value: "MIG-unlisted", want: "abc"},
	} {
		t.Setenv(visibleVariable, c.value)
		t.Setenv("CUDA_DEVICE_ORDER", cmp.Or(c.order, "PCI_BUS_ID"))
		visible, note := visibleDevices(host.System{}, devices)
		got := ""
		for _, d := range visible {
			got += d.Name
		}
		if got != c.want || note == "" {
			t.Errorf("%q: got %q with note %q, want %q", c.value, got, note, c.want)
		}
	}
}
