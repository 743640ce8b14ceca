package gpu

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/text/usertext"
)

// findSMI returns the path of nvidia-smi, or "".
func findSMI(sys host.System) string {
	folders := append(filepath.SplitList(sys.Env("PATH")), sys.Path(host.WSLLibraries))
	if programs := sys.Env("ProgramFiles"); programs != "" {
		folders = append(folders, filepath.Join(programs, "NVIDIA Corporation", "NVSMI"))
	}
	for _, folder := range folders {
		// A relative folder could be the one being scanned, and nothing in that is ever run.
		if path, err := exec.LookPath(filepath.Join(folder, "nvidia-smi")); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// askSMI runs nvidia-smi: a query for capabilities, and the table for the CUDA version.
func askSMI(ctx context.Context, sys host.System) (found survey) {
	program := findSMI(sys)
	if program == "" {
		return survey{}
	}
	run := func(args ...string) output {
		text, _ := capture(ctx, exec.Command(program, args...)) // it lists the other GPUs even when it fails on one
		return parseOutput(Tidy(usertext.Decode(text)))
	}
	var table, query, list output
	var group sync.WaitGroup
	group.Go(func() { table = run() })
	group.Go(func() {
		query = run("--query-gpu=index,name,compute_cap,driver_version,uuid,pci.bus_id", "--format=csv")
		// Releases before about 510 have no compute_cap.
		if len(query.gpus) == 0 {
			query = run("--query-gpu=index,name,driver_version,uuid,pci.bus_id", "--format=csv")
		}
		// Only the list has MIG instances.
		if len(query.gpus) == 0 || strings.Contains(sys.Env(visibleVariable), "MIG-") {
			list = run("-L")
		}
	})
	group.Wait()

	all := output{gpus: slices.Concat(query.gpus, list.gpus, table.gpus)}
	found.driver = table.driverAt(0)
	for _, gpu := range all.distinct() {
		found.devices = append(found.devices, gpu.device)
		found.driver = mergeDrivers(found.driver, gpu.driver)
	}
	if !slices.ContainsFunc(found.devices, func(d device) bool { return d.BusID == "" }) {
		sortByBus(found.devices)
	}
	found.hung = errors.Is(ctx.Err(), context.DeadlineExceeded) && !found.complete()
	if len(found.devices) == 0 {
		found.failure, found.broken = smiFailure(cmp.Or(table.failure, query.failure))
	}
	return found
}

func smiFailure(complaint string) (failure string, broken bool) {
	switch {
	case strings.Contains(complaint, "version mismatch"):
		return mismatchFailure, true
	case strings.Contains(complaint, "Insufficient Permissions"):
		return permissionFailure, true
	case strings.Contains(complaint, "blocked by the operating system"):
		return blockedFailure, true
	case complaint == "":
		return "nvidia-smi is installed, but listed no GPU", false
	}
	return "nvidia-smi says: " + complaint, false
}

// Failures that NVML and nvidia-smi have in common.
const (
	mismatchFailure = "the NVIDIA driver's libraries do not match its kernel module (version mismatch), " +
		"as happens after a driver upgrade; reboot, or reload the nvidia module"
	permissionFailure = "this user has no permission to use the NVIDIA driver; check the owner and mode of /dev/nvidia*"
	blockedFailure    = "the operating system blocks access to the GPU, as a container or a job without a GPU does"
)

// capture runs a program and returns what it printed until it ended or ctx did. It does not wait
// for the killed program, since a process that is stuck in the driver may never end.
func capture(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var printed lockedBuffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &printed, &printed, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	select {
	case err := <-done:
		return printed.bytes(), err
	case <-ctx.Done():
		_ = cmd.Process.Kill() // it may have ended just now
		return printed.bytes(), ctx.Err()
	}
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) bytes() []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return bytes.Clone(b.buffer.Bytes())
}
