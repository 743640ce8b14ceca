//go:build !linux || !cgo

package gpu

import (
	"context"

	"github.com/archscan/archscan/internal/host"
)

// askNVML has no answer in a build without cgo, or for another system; nvidia-smi is asked instead.
func askNVML(context.Context, host.System) survey { return survey{} }

// ServeProbe returns false: without NVML there is no probe.
func ServeProbe() bool { return false }
