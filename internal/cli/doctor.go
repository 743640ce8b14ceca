package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/command/doctor"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/loader"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
)

func init() { commands = append(commands, newDoctor) }

type doctorCommand struct {
	targets targetFlags
	output  outputFlags
	name    string
	verbose bool
}

func newDoctor(process *Process) *cobra.Command {
	var c doctorCommand
	command := &cobra.Command{
		Use:   "doctor [ENVIRONMENT]",
		Short: "Say whether this machine and environment are sound",
		Long: `Report the GPUs and the driver, the environment's verdict, the CUDA libraries
that its binaries would really load, and whether profiling will work. Nothing in
the environment is run.

The report has no user name or GPU UUID in it, so it can go into a bug report.`,
		Example: `  archscan doctor                  # the active venv or conda environment
  archscan doctor -n rapids
  archscan doctor .venv -v         # with the path of every library`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), process, args) },
	}
	c.targets.add(command)
	c.output.add(command, report.Text, report.JSON)
	command.Flags().StringVarP(&c.name, "name", "n", "", "examine the conda environment called `NAME`")
	command.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "show where each library is found, and how")
	return command
}

func (c *doctorCommand) run(ctx context.Context, process *Process, args []string) error {
	root, err := c.environment(process, args)
	if err != nil {
		return err
	}
	exam := doctor.Examination{System: host.System{Getenv: process.Getenv}, Detected: !c.targets.named(), Verbose: c.verbose}
	if exam.Machine, err = c.targets.resolve(ctx, process); err != nil {
		return err
	}
	if root == "" {
		exam.Resolved = loader.Resolve(exam.System, "")
	} else {
		s, err := new(scanFlags).open(process, local.Groups, exam.Machine.Targets)
		if err != nil {
			return err
		}
		exam.Inventory = s.scanner.Path(ctx, root)
		exam.Resolved = addOutside(ctx, s, root, exam.Inventory)
		exam.Inventory.Finish()
		s.close()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r, failed, incomplete := exam.Report()
	if err := c.output.write(process, func(w io.Writer, style report.Style) error { return r.Write(w, c.output.format, style) }); err != nil {
		return err
	}
	return outcome(failed, incomplete)
}

// environment returns the folder to examine, or "" if none is named or active.
func (c *doctorCommand) environment(process *Process, args []string) (string, error) {
	root := process.activeEnvironment()
	switch {
	case c.name != "" && len(args) > 0:
		return "", errors.New("give an environment's path or -n NAME, not both")
	case c.name != "":
		return process.namedEnvironment(c.name)
	case len(args) > 0:
		root = args[0]
	case root == "":
		return "", nil
	}
	info, err := os.Stat(root)
	if err != nil {
		return "", hinted.Wrap(errors.New(strings.TrimPrefix(err.Error(), "stat ")), "give an environment's folder, or a conda environment with -n NAME")
	}
	if !info.IsDir() {
		return "", hinted.Wrap(fmt.Errorf("%s is not an environment's folder", root), "to judge a file or a package, use `archscan check`")
	}
	return root, nil
}
