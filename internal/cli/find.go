package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/command/find"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/policy"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

func init() { commands = append(commands, newFind) }

type findCommand struct {
	scanning    scanFlags
	solving     solveFlags
	targets     targetFlags
	output      outputFlags
	failOn      threshold
	ignore      []string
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
	c.scanning.add(command)
	c.solving.add(command, "search")
	c.targets.add(command)
	c.failOn.add(command)
	c.output.add(command, report.Text, report.JSON)
	flags := command.Flags()
	flags.Lookup("fail-on").Usage = "mildest status that rules a version out: fail, partial or jit"
	flags.StringSliceVar(&c.ignore, "ignore", nil, "do not count dependencies that match `PATTERN`")
	flags.IntVar(&c.limit, "limit", 25, "try at most `N` versions")
	flags.Var(&c.maxDownload, "max-download", "download at most `SIZE`")
	return command
}

// sizeFlag is a number of bytes, such as 500MB.
type sizeFlag int64

func (s *sizeFlag) Type() string   { return "SIZE" }
func (s *sizeFlag) String() string { return words.Bytes(int64(*s)) }

func (s *sizeFlag) Set(text string) error {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "kmgtib ")
	unit := map[string]float64{"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}[strings.Trim(text[len(digits):], "ib ")]
	number, err := strconv.ParseFloat(digits, 64)
	if size := number * unit; err == nil && size > 0 && size < 1e18 {
		*s = sizeFlag(size)
		return nil
	}
	return errors.New("use a size such as 500MB or 20GB")
}

func (c *findCommand) query(args []string) (find.Query, error) {
	query := find.Query{Kind: inventory.Pip, Ignore: c.ignore, MaxVersions: c.limit, MaxBytes: int64(c.maxDownload)}
	switch {
	case len(args) > 0 || len(c.solving.pip)+len(c.solving.conda) != 1:
		return query, hinted.Wrap(errors.New("find needs one package"), "name it with --pip SPEC or --conda SPEC")
	case c.limit < 1:
		return query, errors.New("--limit must be at least 1")
	case len(c.solving.conda) > 0:
		query.Kind, query.Spec = inventory.Conda, c.solving.conda[0]
	default:
		query.Spec = c.solving.pip[0]
	}
	for _, pattern := range c.ignore {
		if _, err := policy.Ignore(pattern); err != nil {
			return query, fmt.Errorf("--ignore: %w", err)
		}
	}
	// A version that fails is never an answer, even with --fail-on never.
	query.Fails = func(status compat.Status) bool { return status == compat.Fail || c.failOn.reaches(status) }
	return query, c.solving.checkSpecs()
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
	if query.Targets = machine.Targets; len(query.Targets) == 0 {
		return hinted.Wrap(errors.New("no GPU was found, and none was named"), "name one with --gpu, such as --gpu gtx1050")
	}
	result, err := c.search(ctx, process, query)
	if err != nil {
		return hinted.Wrap(errors.New(fetch.RedactText(err.Error())), hinted.Hint(err))
	}
	err = c.output.write(process, func(w io.Writer, style report.Style) error {
		if c.output.format == report.JSON {
			return report.WriteJSON(w, result)
		}
		return result.WriteText(w, style)
	})
	if err != nil {
		return err
	}
	return outcome(result.Found == nil && result.Complete && c.failOn.reaches(compat.Fail), !result.Complete)
}

func (c *findCommand) search(ctx context.Context, process *Process, query find.Query) (*find.Result, error) {
	s, err := c.scanning.open(process, local.Groups, query.Targets)
	if err != nil {
		return nil, err
	}
	defer s.close()
	r, err := c.solving.connect(s)
	if err != nil {
		return nil, err
	}
	if query.Kind == inventory.Conda {
		query.Python = cmp.Or(r.selection.Python, r.solver.LocalPython())
	}
	return find.Run(ctx, query, r.solver, r.reader)
}
