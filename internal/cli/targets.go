package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/check"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// targetFlags are --gpu, --driver and --machine.
type targetFlags struct {
	gpus, machines []string
	driver         string
}

func (f *targetFlags) add(command *cobra.Command) {
	inGroup(command, targetsGroup, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&f.gpus, "gpu", nil, "judge for this `LIST` of GPUs: p100,8.6,\"RTX 4090\" or all")
		flags.Var(nonEmpty(&f.driver), "driver", "driver `VERSION` (550.54.14), or its CUDA version (12.4)")
		flags.StringArrayVar(&f.machines, "machine", nil, "judge for the machine in `FILE`: nvidia-smi output or saved gpus JSON")
	})
	completeWith(command, "gpu", completeGPUs)
}

// named reports whether the user chose targets, so that this machine's GPUs are left out.
func (f *targetFlags) named() bool { return len(f.gpus) > 0 || len(f.machines) > 0 }

// everyKind is the word for one GPU of each compute capability.
const everyKind = "all"

// gpuNames returns the items of --gpu.
func (f *targetFlags) gpuNames() []string {
	return strings.FieldsFunc(strings.Join(f.gpus, ","), func(r rune) bool { return r == ',' || r == ';' })
}

func isEveryKind(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	return strings.EqualFold(strings.Trim(name, " \t\"'"), everyKind)
}

func (f *targetFlags) hasEveryKind() bool { return slices.ContainsFunc(f.gpuNames(), isEveryKind) }

func (f *targetFlags) onlyEveryKind() bool {
	return f.hasEveryKind() && len(f.gpuNames()) == 1 && len(f.machines) == 0
}

// hosting leaves out the GPUs that "all" stands for, and that are not found beside the CPU of an inventory's files.
func (f *targetFlags) hosting(inv *inventory.Inventory, targets []arch.Target) []arch.Target {
	others := slices.DeleteFunc(f.gpuNames(), isEveryKind)
	named, _ := arch.ParseTargets(strings.Join(others, ","), "") // resolve has read them, so the only error is that there are none
	return slices.DeleteFunc(slices.Clone(targets), func(target arch.Target) bool {
		isNamed := slices.ContainsFunc(named, func(other arch.Target) bool { return other.Capability == target.Capability })
		return !isNamed && len(target.Machines) == 0 && !check.CanHost(inv, target)
	})
}

// resolve returns the named targets, or else this machine's GPUs, of which there may be none.
func (f *targetFlags) resolve(ctx context.Context, process *Process) (machine gpu.Machine, err error) {
	driver, err := f.parseDriver()
	if err != nil {
		return machine, err
	}
	if !f.named() {
		machine = gpu.Detect(ctx, host.System{Getenv: process.Getenv})
	}
	for _, list := range f.gpus {
		targets, err := arch.ParseTargets(list, f.driver)
		if err != nil {
			return machine, err
		}
		machine.Targets = append(machine.Targets, targets...)
	}
	fromNames := len(machine.Targets)
	for _, name := range f.machines {
		other, err := readMachine(process, name)
		if err != nil {
			return machine, err
		}
		machine.Targets = append(machine.Targets, other.Targets...)
		machine.Problems, machine.Notes = append(machine.Problems, other.Problems...), append(machine.Notes, other.Notes...)
	}
	for i := range machine.Targets {
		if !driver.IsZero() && (i >= fromNames || !f.named()) && !machine.Targets[i].IsAMD() {
			machine.Targets[i].Driver = driver
		}
	}
	machine.Targets = slices.Concat(machine.Targets[:fromNames], gpu.Fold(machine.Targets[fromNames:]))
	return machine, nil
}

func (f *targetFlags) parseDriver() (arch.Driver, error) {
	if f.driver == "" {
		return arch.Driver{}, nil
	}
	driver, err := arch.ParseDriver(f.driver)
	if err != nil {
		return driver, hinted.Wrap(fmt.Errorf("--driver: %w", err), "nvidia-smi shows both in its first line")
	}
	return driver, nil
}

func readMachine(process *Process, name string) (gpu.Machine, error) {
	if name == "-" {
		return gpu.ReadMachine("standard input", process.Stdin)
	}
	file, err := local.Open(name)
	if err != nil {
		return gpu.Machine{}, hinted.Wrap(errors.New("--machine: "+strings.TrimPrefix(err.Error(), "open ")),
			"it takes a file with the output of nvidia-smi; to name a GPU, use --gpu")
	}
	defer file.Close()
	return gpu.ReadMachine(name, file)
}

// completeGPUs completes the last name of a list, in a form that needs no quotes.
func completeGPUs(_ *cobra.Command, _ []string, typed string) (completions []cobra.Completion, _ cobra.ShellCompDirective) {
	cut := strings.LastIndexByte(typed, ',') + 1
	earlier, start := typed[:cut], strings.ToLower(typed[cut:])
	offer := func(name, description string) {
		if strings.HasPrefix(name, start) {
			completions = append(completions, cobra.CompletionWithDesc(earlier+name, description))
		}
	}
	offer(everyKind, "one GPU of each compute capability")
	for _, known := range arch.Catalogue() {
		if len(known.Capabilities) == 1 {
			offer(known.Handle(), known.Name+", "+known.Capabilities[0].String())
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}
