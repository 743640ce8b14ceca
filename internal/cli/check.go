package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/check"
	"github.com/archscan/archscan/internal/command/diff"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/gate/policy"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/hinted"
)

type checkCommand struct {
	scan    archscan.Options
	allEnvs allEnvironments
	targets targetFlags
	gate    gateFlags
	output  outputFlags
	verbose bool
	quiet   bool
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
		RunE: func(command *cobra.Command, args []string) error {
			return c.output.refuseOnError(process, c.run(command.Context(), process, args, command.Flags().Changed))
		},
	}
	addInputFlags(command, &c.scan)
	c.allEnvs.add(command)
	addPartFlags(command, &c.scan)
	flags := command.Flags()
	flags.BoolVar(&c.scan.Kernels, "kernels", false, "read every image, to find kernels that one architecture lacks (slower)")
	c.targets.add(command)
	c.gate.addRequirements(command)
	c.gate.addWaivers(command, "mildest status that gives exit 1", policy.Thresholds...)
	c.output.add(command, append(slices.Clone(render.Formats), render.Slurm, render.Kubernetes)...)
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show every finding, and the rule behind each verdict")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print only the answer, in one line")
	command.MarkFlagsMutuallyExclusive("verbose", "quiet")
	return command
}

func (c *checkCommand) run(ctx context.Context, process *Process, args []string, given func(flag string) bool) error {
	args, err := c.allEnvs.appendTo(args, process)
	if err != nil {
		return err
	}
	if c.quiet && c.output.format != render.Text {
		return hinted.New("-q prints one line of text, and no "+string(c.output.format), "leave out -q or --format")
	}
	if c.scan.Shards > 1 && c.output.has(render.Slurm, render.Kubernetes) {
		return hinted.New("one shard cannot say where a job runs", "save each shard with `archscan list`, and check all the saved files")
	}
	file, err := c.gate.loadFile()
	if err != nil {
		return err
	}
	rules, err := c.choosePolicy(file, given)
	if err != nil {
		return err
	}
	machine, err := c.chooseTargets(ctx, process, rules)
	if err != nil {
		return err
	}
	c.scan.Targets, c.scan.OnlyFiles = machine.Targets, rules.Promises()
	c.scan.Kernels = c.scan.Kernels || rules.Baseline != nil && rules.Baseline.Kernels
	inv, err := process.scan(ctx, c.scan, args...)
	if err != nil {
		return err
	}
	survey := rule.NewSurvey(inv, rules.Own)
	// With no GPU, one of each kind is shown. That is of use, but it is no answer about any real one.
	noGPU := len(machine.Targets) == 0 && !rules.Promises()
	if noGPU {
		if machine.Targets, err = arch.ParseTargets(survey.Vendor().EveryKind, c.targets.driver); err != nil {
			return err
		}
	}
	targets := machine.Targets
	if noGPU || c.targets.hasEveryKind() {
		targets = c.targets.hosting(inv, targets)
	}
	used := targets
	if !c.targets.named() {
		var idle []arch.Target
		used, idle = survey.SplitIdle(targets)
		machine.Notes = append(machine.Notes, finding.IdleNotes(idle)...)
	}
	result := gate.Hold(survey.Judge(used), rules, gate.Machine{NoGPU: noGPU, Problems: machine.Problems})
	result.Asked = c.asked(inv, args)
	content := check.Report{
		Result: result, PolicyFile: pathOf(file), HostCPU: host.CPU(), MachineNotes: machine.Notes, Verbose: c.verbose, Quiet: c.quiet,
		Nodes: c.targets.nodes, NodeCounts: c.targets.counts, ForPage: c.output.has(render.HTML),
		EveryKind: noGPU || c.targets.onlyEveryKind(), LeftOut: len(machine.Targets) - len(targets),
	}
	content.Regressions, content.PolicyNotes = diff.Regressions(inv, rules)
	content.Result = result.Excusing(lists.Map(content.Regressions, func(f finding.Finding) string { return f.Waived }))
	if file != nil {
		content.PolicyNotes = slices.Concat(file.Overruled, content.PolicyNotes)
	}
	err = c.output.finish(process, content.Document())
	if err == nil && process.Getenv(exitOnWarning) != "" && check.HasWarnings(result) {
		return exit(passedWithWarning)
	}
	return err
}

// Python's require() sets exitOnWarning, so that it learns of a warning without parsing a report.
const exitOnWarning, passedWithWarning = "ARCHSCAN_EXIT_ON_WARNING", 3

// choosePolicy completes the flags, the targets among them, from the policy file, which may be nil.
func (c *checkCommand) choosePolicy(file *policy.File, given func(flag string) bool) (gate.Policy, error) {
	settings := c.gate.Settings
	if file != nil {
		settings.GPUs, settings.Machines, settings.Driver = c.targets.gpus, c.targets.machines, c.targets.driver
		if err := file.Fill(&settings, given); err != nil {
			return gate.Policy{}, err
		}
		c.targets.gpus, c.targets.machines, c.targets.driver = settings.GPUs, settings.Machines, settings.Driver
	}
	return settings.Policy(file)
}

// chooseTargets leaves this machine's GPUs out if there are requirements: a CI runner's GPU is not what is promised.
func (c *checkCommand) chooseTargets(ctx context.Context, process *Process, rules gate.Policy) (gpu.Machine, error) {
	if !rules.Promises() || c.targets.named() {
		return c.targets.resolve(ctx, process)
	}
	driver, err := c.targets.parseDriver()
	if err != nil || driver.IsZero() {
		return gpu.Machine{}, err
	}
	promised := policy.PromisedTargets(rules.Require, driver)
	switch {
	case len(promised) > 0:
	case rules.Require.Declared:
		return gpu.Machine{}, hinted.New("--driver has no GPU to judge; a declaration names its own drivers", "add --gpu, or leave it out")
	default:
		return gpu.Machine{}, hinted.New("--driver has no GPU to judge, since the requirements name none for all builds", "add --gpu")
	}
	return gpu.Machine{Targets: promised}, nil
}
