package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/diff"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

func init() { commands = append(commands, newDiff) }

type diffCommand struct {
	inputs  inputFlags
	targets targetFlags
	policy  policyFlags
	output  outputFlags
	failOn  threshold
	kernels bool
}

func newDiff(process *Process) *cobra.Command {
	var d diffCommand
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show which GPUs a release lost or gained",
		Long: `Diff compares two releases on every compute capability, or on the GPUs that
are named. These are regressions: a GPU that is lost, native code that turned
into JIT, a higher driver floor, and modules that lost an architecture.

OLD and NEW are any inputs that check takes, saved inventories included.

Exit codes: 0 no regression, 1 a regression, 2 no answer.`,
		Example: `  archscan diff mylib-1.0-*.whl mylib-1.1-*.whl
  archscan diff last-release.json dist/ --format markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return hinted.Wrap(fmt.Errorf("diff takes two inputs, OLD and NEW, not %d", len(args)),
					"to compare several files on a side, give their folder, or put the pattern in quotes")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return d.run(command, process, args) },
	}
	d.inputs.add(command)
	d.targets.add(command)
	d.policy.add(command)
	// Every regression counts by default, and the mildest is a change to JIT.
	addChoice(command, &d.failOn, "fail-on", "mildest regression that gives exit 1", "jit", "partial", "fail", "never")
	d.output.add(command, report.Formats...)
	command.Flags().BoolVar(&d.kernels, "kernels", false, "also compare kernel by kernel (slower)")
	for _, name := range []string{"name", "pip", "conda"} {
		_ = command.Flags().MarkHidden(name) // they cannot say which side they mean, and run refuses them
	}
	return command
}

func (d *diffCommand) run(command *cobra.Command, process *Process, args []string) error {
	if d.inputs.namesInputs() {
		return hinted.Wrap(errors.New("diff takes its two inputs as arguments"), "save each side with `archscan list ... --format json -o FILE`, and compare the files")
	}
	if err := d.policy.load(); err != nil {
		return err
	}
	machine, err := d.chooseTargets(command, process)
	if err != nil {
		return err
	}
	sides, err := d.scanSides(command, process, args, machine.Targets)
	if err != nil {
		return err
	}
	problems := append(d.policy.problems(sides[0]), d.policy.problems(sides[1])...)
	result := diff.Compare(sides[0], sides[1], diff.Options{Targets: machine.Targets, Kernels: d.kernels, Waive: d.policy.waivers.Finding})
	// What could not be read would show as lost or gained.
	if slices.ContainsFunc(problems, func(p report.Problem) bool { return p.Waived == "" }) {
		result.DropUnpaired()
	}
	for i, f := range result.Findings {
		result.Findings[i].Gates = f.Waived == "" && d.failOn.reaches(f.Status)
	}
	return d.output.writeReport(process, report.Diff{
		Old: fetch.RedactText(args[0]), New: fetch.RedactText(args[1]), Result: result, Header: d.policy.header(), Problems: problems,
	}.Report())
}

// chooseTargets returns none, which means all, unless GPUs or a driver are named.
func (d *diffCommand) chooseTargets(command *cobra.Command, process *Process) (gpu.Machine, error) {
	if !d.targets.named() {
		if d.targets.driver == "" {
			return gpu.Machine{}, nil
		}
		d.targets.gpus = []string{"all"}
	}
	return d.targets.resolve(command.Context(), process)
}

func (d *diffCommand) scanSides(command *cobra.Command, process *Process, args []string, targets []arch.Target) (sides [2]*inventory.Inventory, err error) {
	detail := local.Groups
	if d.kernels {
		detail = local.Kernels
	}
	s, err := d.inputs.open(process, detail, targets)
	if err != nil {
		return sides, err
	}
	defer s.close()
	for i := range sides {
		if sides[i], err = d.inputs.scan(command.Context(), s, args[i:i+1]); err != nil {
			return sides, err
		}
		if d.kernels && !diff.ListsKernels(sides[i]) {
			return sides, hinted.Wrap(fmt.Errorf("%s was saved without kernel names", args[i]), "save it with `archscan list --kernels --format json`")
		}
	}
	return sides, nil
}
