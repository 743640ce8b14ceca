package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/find"
	"github.com/archscan/archscan/internal/policy"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

type findCommand struct {
	scan        archscan.Options
	targets     targetFlags
	output      outputFlags
	gate        policy.Settings
	limit       int
	maxDownload sizeFlag
}

func newFind(process *Process) *cobra.Command {
	c := findCommand{maxDownload: 15e9}
	command := &cobra.Command{
		Use:   "find (--pip SPEC | --conda SPEC)",
		Short: "Name the newest version of a package that runs on a GPU",
		Long: `find goes through a package's versions from the newest down, and stops at the
first that runs, together with everything that it would pull in. It prints the
command that installs that version, and why each newer one was passed over.

Exit codes: 0 found, 1 no version runs, 2 no certain answer.`,
		Example: `  archscan find --pip torch --gpu gtx1050
  archscan find --conda conda-forge::libcurand --gpu v100 --driver 535
  archscan find --pip 'torch<2.9' --fail-on partial   # for this machine's GPUs`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), process, args) },
	}
	addScanFlags(command, &c.scan, "search")
	c.targets.add(command)
	addChoice(command, gateGroup, &c.gate.FailOn, "fail-on", "mildest status that rules a version out", policy.Thresholds...)
	inGroup(command, gateGroup, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&c.gate.Ignore, "ignore", nil, "do not count dependencies that match `PATTERN`")
	})
	inGroup(command, searchGroup, func(flags *pflag.FlagSet) {
		flags.IntVar(&c.limit, "limit", 25, "try at most `N` versions")
		flags.Var(&c.maxDownload, "max-download", "download at most `SIZE`")
	})
	c.output.add(command, report.Text, report.JSON)
	return command
}

func (c *findCommand) query(args []string) (find.Query, error) {
	query := find.Query{Kind: inventory.Pip, MaxVersions: c.limit, MaxBytes: int64(c.maxDownload)}
	switch {
	case len(args) > 0 || len(c.scan.Pip)+len(c.scan.Conda) != 1:
		return query, hinted.New("find needs one package", "name it with --pip SPEC or --conda SPEC")
	case c.limit < 1:
		return query, errors.New("--limit must be at least 1")
	case len(c.scan.Conda) > 0:
		query.Kind, query.Spec = inventory.Conda, c.scan.Conda[0]
	default:
		query.Spec = c.scan.Pip[0]
	}
	var err error
	if query.Policy, err = c.gate.Policy(nil); err != nil {
		return query, err
	}
	return query, source.CheckSpecs([]string{query.Spec})
}

func (c *findCommand) run(ctx context.Context, process *Process, args []string) error {
	query, err := c.query(args)
	if err != nil {
		return err
	}
	machine, err := c.targets.resolve(ctx, process)
	if err != nil {
		return err
	}
	if len(machine.Problems) > 0 {
		return hinted.Wrap(errors.New(strings.Join(machine.Problems, "\n")), "name the GPU with --gpu")
	}
	if len(machine.Targets) == 0 {
		return hinted.New("no GPU was found, and none was named", "name one with --gpu, such as --gpu gtx1050")
	}
	query.Targets, c.scan.Targets = machine.Targets, machine.Targets
	result, err := inSession(process, c.scan, func(s *source.Session) (*find.Result, error) {
		online, err := s.Online()
		if err != nil {
			return nil, err
		}
		return find.Run(ctx, query, online)
	})
	if err != nil {
		return err
	}
	return c.output.finish(process, report.Find{Result: result}, result.ExitCode())
}
