package cli

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/fix"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/text/hinted"
)

type fixCommand struct {
	scan    archscan.Options
	search  searchFlags
	output  outputFlags
	verbose bool
	apply   applyFlags

	rules  trial.Rules
	result *fix.Result
}

func newFix(process *Process) *cobra.Command {
	var c fixCommand
	command := &cobra.Command{
		Use:   "fix [INPUT]",
		Short: "Print the smallest change that makes an environment run on a GPU",
		Long: `fix prints the commands that make an environment, a project or a plan run on all
the GPUs named. It tries other builds, newer and older versions, and the same
project's packages for other versions of CUDA. It offers a change only once it
has solved it, read it in full and judged it.

It changes nothing without --apply, which runs the commands and checks again.
If a command fails, the project's files are restored.

The INPUT is a venv or a conda environment, a lock file, a requirements file, an
environment.yml or a list of packages. The default is the active environment.

Exit codes: 0 it runs, or will with the commands; 1 no change of packages would
do; 2 no certain answer. After --apply, they are those of check.`,
		Example: `  archscan fix                             # this environment, this machine
  archscan fix -n rapids --gpu p100,h100 --driver 535
  archscan fix uv.lock --gpu gtx1050 --apply
  archscan fix --pip cupy-cuda13x --gpu v100`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), process, args) },
	}
	addInputFlags(command, &c.scan)
	c.search.add(command)
	c.apply.add(command)
	command.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "show what fails today, every change, and each version that was tried")
	c.output.add(command, render.Text, render.JSON)
	return command
}

func (c *fixCommand) run(ctx context.Context, process *Process, args []string) (err error) {
	if len(args)+len(c.scan.CondaEnvironments)+min(len(c.scan.Pip)+len(c.scan.Conda), 1) > 1 {
		return hinted.New("fix takes one environment, project or plan at a time", "run it once for each")
	}
	if err := c.apply.check(process, c.scan, args); err != nil {
		return err
	}
	if c.rules, err = c.search.rules(ctx, process); err != nil {
		return err
	}
	c.scan.Targets, c.rules.MayGuess = c.rules.Targets, !c.search.readAll
	setup, err := c.diagnose(ctx, *process, args)
	if err != nil {
		return err
	}
	if setup != nil {
		if err := setup.CheckApplicable(); err != nil && c.apply.asked {
			return err
		}
		if err := c.mend(ctx, process, setup); err != nil {
			return err
		}
	}
	if c.apply.asked && len(c.result.Install) > 0 {
		return c.applyRemedy(ctx, process)
	}
	return c.output.finish(process, c.result.Document(c.verbose))
}

// diagnose judges the input as check would. It returns nil if there is nothing to mend.
func (c *fixCommand) diagnose(ctx context.Context, process Process, args []string) (*fix.Setup, error) {
	input := fix.Input{Pip: c.scan.Pip, Conda: c.scan.Conda, Elsewhere: c.search.targets.named(), Getenv: process.Getenv}
	if len(args) > 0 {
		input.Path = args[0]
	}
	// A plan is read twice: once to scan it, and once for what it asks.
	var piped bytes.Buffer
	stdin := &struct{ io.Reader }{io.TeeReader(process.Stdin, &piped)}
	process.Stdin = stdin
	return inSession(&process, c.scan, func(s *source.Session) (*fix.Setup, error) {
		inv, err := s.Scan(ctx, args)
		if err != nil {
			return nil, err
		}
		if c.search.targets.hasEveryKind() {
			c.rules.Targets = c.search.targets.hosting(inv, c.rules.Targets)
		}
		c.result = fix.Diagnose(c.rules, inv)
		if online, err := s.Online(); err == nil {
			c.result.Downloaded = online.Reader.Client.Received()
		}
		if !c.result.NeedsSearch() {
			return nil, nil
		}
		stdin.Reader = &piped
		return fix.Read(ctx, s, input, inv)
	})
}

// mend has a session of its own, whose solver chooses packages for the input's Python.
func (c *fixCommand) mend(ctx context.Context, process *Process, setup *fix.Setup) error {
	if c.scan.Python == "" && !setup.Python.IsZero() {
		c.scan.Python = setup.Python.String()
	}
	if c.scan.Platform == "" && !setup.Platform.IsZero() {
		c.scan.Platform = setup.Platform.Subdir()
	}
	isChosen := slices.Contains(c.scan.Solvers, "pip") || slices.Contains(c.scan.Solvers, "uv")
	if own := setup.Solver(); own != "" && !isChosen {
		c.scan.Solvers = append(c.scan.Solvers, own)
	}
	_, err := inSession(process, c.scan, func(s *source.Session) (*source.Online, error) {
		online, err := s.Online()
		if err == nil {
			err = online.CheckCPUs(c.rules.Targets)
		}
		if err == nil {
			c.result.Mend(ctx, trial.New(c.rules, online), setup, online)
		}
		return online, err
	})
	return err
}
