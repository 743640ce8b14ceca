package finding

import (
	"fmt"

	"github.com/archscan/archscan/inventory"
)

func (e *explanation) wrongCPU() string {
	if device := e.device(); !device.FitsCPU(e.file.CPU) {
		return fmt.Sprintf("is built for %s, but %s comes with an %s CPU", e.file.CPU, device.ShortName(), device.CPU)
	}
	return fmt.Sprintf("is built for %s, but this machine is %s", e.file.CPU, e.device().CPU)
}

func (e *explanation) wrongCPUFix() string {
	device := e.device()
	fix := "install the build for " + device.CPU
	switch {
	case e.result.Inventory.Source(e.pkg.Package).Kind == inventory.Plan:
		return fix + "; this plan was read for " + e.file.CPU + ", so check one for --platform linux-" + device.CPU
	case !device.FitsCPU(e.file.CPU):
		return fix + "; to judge its GPU code alone, use --gpu " + device.Architecture()
	}
	return fix + ", or name the other machine's GPU with --gpu"
}
