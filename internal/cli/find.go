package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/find"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

type findCommand struct {
	scan   archscan.Options
	search searchFlags
	output outputFlags
}

func newFind(process *Process) *cobra.Command {
	var c findCommand
	command := &cobra.Command{
		Use:   "find (SPEC | --pip SPEC | --conda SPEC)",
		Short: "Name the newest version of a package that runs on a GPU",
		Long: `find goes through a package's versions from the newest down, and stops at the
first that runs, together with everything that it would pull in. It prints the
command that installs that version, and what became of each newer one.

A bare SPEC is pip's, unless it or --channel names a conda channel.

Exit codes: 0 found, 1 no version runs, 2 no certain answer.`,
		Example: `  archscan find torch --gpu gtx1050
  archscan find --conda conda-forge::libcurand --gpu v100 --driver 535
  archscan find --pip 'torch<2.9' --fail-on partial   # for this machine's GPUs`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command, process, args) },
	}
	addScanFlags(command, &c.scan, "search")
	c.search.add(command)
	c.output.add(command, render.Text, render.JSON)
	return command
}

func (c *findCommand) run(command *cobra.Command, process *Process, args []string) (err error) {
	ctx := command.Context()
	specs := slices.Concat(args, c.scan.Pip, c.scan.Conda)
	if len(specs) != 1 {
		return hinted.New("find needs one package", "name it, as in `archscan find torch` or `archscan find --conda pytorch`")
	}
	if err := source.CheckSpecs(specs); err != nil {
		return err
	}
	query := find.Query{Kind: inventory.Pip, Spec: specs[0], IsBare: len(args) > 0, Flags: searchArguments(command.Flags())}
	namesChannel := len(c.scan.Channels) > 0 || strings.Contains(query.Spec, "::")
	if len(c.scan.Conda) > 0 || len(args) > 0 && namesChannel {
		query.Kind = inventory.Conda
	}
	if query.Rules, err = c.search.rules(ctx, process); err != nil {
		return err
	}
	c.scan.Targets = query.Targets
	result, err := inSession(process, c.scan, func(s *source.Session) (*find.Result, error) {
		online, err := s.Online()
		if err == nil {
			err = online.CheckCPUs(query.Targets)
		}
		if err != nil {
			return nil, err
		}
		return find.Run(ctx, query, online)
	})
	if err != nil {
		return err
	}
	return c.output.finish(process, result.Document())
}

// searchArguments spells the flags that were given, apart from those that name the package or the output.
func searchArguments(flags *pflag.FlagSet) (args []string) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch {
			case slices.Contains([]string{"pip", "conda", "format", "output"}, flag.Name):
			case flag.NoOptDefVal == "":
				args = append(args, "--"+flag.Name, value)
			case value == flag.NoOptDefVal:
				args = append(args, "--"+flag.Name)
			default:
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	return args
}
