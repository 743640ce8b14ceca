package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/inventory"
)

func init() { commands = append(commands, newCheck) }

type checkCommand struct {
	inputs       inputFlags
	targets      targetFlags
	requirements requirementFlags
	policy       policyFlags
	output       outputFlags
	failOn       threshold
	verbose      bool
}

func newCheck(process *Process) *cobra.Command {
	var c checkCommand
	command := &cobra.Command{
		Use:   "check [INPUT...]",
		Short: "Say whether GPU code will run, and which package is at fault",
		Long: `Check compares the GPU code in its inputs with this machine's GPUs and driver,
or with named ones. Each package is native, jit (the driver compiles its PTX
first), partial (some kernels cannot run), fail or unknown. With --require it
also checks that packages were built for the promised architectures.

` + inputsHelp + `

Exit codes: 0 passed, 1 a finding at or above --fail-on, 2 no answer.`,
		Example: `  archscan check
  archscan check -n rapids --gpu p100 --driver 550.54.14
  archscan check --pip torch==2.8.0 --gpu gtx1050
  archscan check dist/*.whl --require '7.5;8.0;9.0+PTX'`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command, process, args) },
	}
	c.inputs.add(command)
	c.targets.add(command)
	c.requirements.add(command)
	c.policy.add(command)
	c.failOn.add(command)
	c.output.add(command, report.Formats...)
	command.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "show every finding, and the rule behind each verdict")
	return command
}

func (c *checkCommand) run(command *cobra.Command, process *Process, args []string) error {
	if err := c.policy.load(); err != nil {
		return err
	}
	if err := c.policy.apply(command); err != nil {
		return err
	}
	requirements, err := c.requirements.parse()
	if err != nil {
		return err
	}
	machine, err := c.chooseTargets(command.Context(), process, requirements)
	if err != nil {
		return err
	}
	s, err := c.inputs.open(process, local.Groups, machine.Targets)
	if err != nil {
		return err
	}
	inv, err := c.inputs.scan(command.Context(), s, args)
	if s.close(); err != nil {
		return err
	}
	if len(machine.Targets) == 0 && requirements.IsZero() {
		return c.showEveryGPU(process, inv, machine)
	}
	return c.output.writeReport(process, c.judge(inv, machine, requirements).Report())
}

// chooseTargets leaves this machine's GPUs out if there are requirements: a CI runner's GPU is not what is promised.
func (c *checkCommand) chooseTargets(ctx context.Context, process *Process, requirements gate.Requirements) (gpu.Machine, error) {
	if requirements.IsZero() || c.targets.named() {
		return c.targets.resolve(ctx, process)
	}
	driver, err := c.targets.parseDriver()
	if err != nil || driver.IsZero() {
		return gpu.Machine{}, err
	}
	return gpu.Machine{Targets: requirements.Targets(driver)}, nil
}

func (c *checkCommand) judge(inv *inventory.Inventory, machine gpu.Machine, requirements gate.Requirements) report.Check {
	result, waive := compat.Judge(inv, machine.Targets), c.policy.waivers.Finding
	check := report.Check{
		Result: result, Findings: finding.Of(result, waive), Problems: c.policy.problems(inv), Header: c.policy.header(), Verbose: c.verbose,
	}
	if !requirements.IsZero() {
		complete := !slices.ContainsFunc(check.Problems, func(p report.Problem) bool { return p.Waived == "" })
		broken := requirements.Check(result, waive, complete)
		check.Findings = append(broken, check.Findings...)
		finding.Sort(check.Findings)
		check.Header = append(check.Header, finding.Detail{Label: "Required", Text: requirements.String()})
		if complete || len(broken) > 0 {
			check.Requirements = gate.Summary(broken)
		}
	}
	for i, f := range check.Findings {
		check.Findings[i].Gates = f.Waived == "" && c.failOn.reaches(f.Status)
	}
	for _, problem := range machine.Problems {
		check.Problems = append(check.Problems, report.Problem{Problem: inventory.Problem{Message: problem}})
	}
	check.Notes = slices.Concat(machine.Notes, finding.Notes(result, host.CPU()), c.policy.waivers.Unused())
	return check
}

// showEveryGPU is for a machine with no GPU. The table is of use, but it is no answer about any real one.
func (c *checkCommand) showEveryGPU(process *Process, inv *inventory.Inventory, machine gpu.Machine) error {
	all, err := (&targetFlags{gpus: []string{"all"}, driver: c.targets.driver}).resolve(context.Background(), process)
	if err != nil {
		return err
	}
	machine.Targets = all.Targets
	check := c.judge(inv, machine, gate.Requirements{})
	check.Findings, check.NoGPU = nil, true
	return c.output.writeReport(process, check.Report())
}
