package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/explain"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/vendors"
)

type explainCommand struct {
	scan    archscan.Options
	fetch   bool
	targets targetFlags
	output  outputFlags
}

func newExplain(process *Process) *cobra.Command {
	var c explainCommand
	command := &cobra.Command{
		Use:   "explain [LOG...]",
		Short: "Say what an error means, and which package caused it",
		Long: `Read an error or a whole bug report, from a file or from standard input. Say
what it means, whether architectures are to blame, and which package caused it.

The report's trace, warnings and lists of packages point at a likely culprit.
If its files are on this machine, they are scanned for proof. If not, --fetch
downloads the builds that the report lists, suspects first, until it has proof.

Exit codes: 0 explained, 1 a culprit is proven, 2 not recognised or not judged.`,
		Example: `  archscan explain crash.log
  python train.py 2>&1 | archscan explain
  archscan explain issue.md --fetch --format markdown`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), process, args) },
	}
	command.Flags().BoolVar(&c.fetch, "fetch", false, "download the builds that the report lists, to prove the culprit")
	addFetchFlags(command, &c.scan)
	c.targets.add(command)
	c.output.add(command, render.Text, render.JSON, render.Markdown)
	return command
}

func (c *explainCommand) run(ctx context.Context, process *Process, args []string) error {
	text, err := readLogs(ctx, process, args)
	if err != nil {
		return err
	}
	found := explain.Result{Log: explain.Parse(text)}
	found.Log.SuspectLoader()
	if len(found.Log.Errors) == 0 {
		return unrecognised(text, found.Log)
	}
	// A path such as /usr/local/lib/python3.11 may exist here too, with other builds than those that the report lists.
	isFromElsewhere := c.fetch && found.Log.ListsPackages()
	if !isFromElsewhere && (found.Log.Needs(explain.Check) || found.Log.Needs(explain.Doctor)) {
		found.Local = found.Log.Locate()
	}
	if err := c.chooseGPUs(ctx, process, &found); err != nil {
		return err
	}
	// A log that only looks like Linux says less of the CPU than a GPU that comes with one.
	if source.ImpliedPlatform(found.Machine.Targets).IsZero() {
		c.scan.Platform = cmp.Or(c.scan.Platform, found.Log.Platform)
	}
	c.scan.Python = cmp.Or(c.scan.Python, found.Log.Python)
	c.scan.Targets = found.Machine.Targets
	_, err = inSession(process, c.scan, func(s *source.Session) (any, error) { return nil, found.Investigate(ctx, s, c.fetch) })
	if err != nil {
		return err
	}
	if len(found.Log.Errors) == 0 {
		return unrecognised(text, found.Log) // the scan cleared the loader
	}
	return c.output.finish(process, found.Document())
}

func readLogs(ctx context.Context, process *Process, args []string) (string, error) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	var texts []string
	for _, name := range args {
		text, err := readLog(ctx, process, name)
		if err != nil {
			typed := strings.Join(args, " ")
			if log := explain.Parse(typed); len(log.Errors) > 0 || log.Foreign() != "" {
				return typed, nil // the message itself was given, not a file
			}
			return "", hinted.Wrap(errors.New(strings.TrimPrefix(err.Error(), "open ")),
				"give a file with the error in it, or paste the error into `archscan explain`")
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n"), nil
}

func readLog(ctx context.Context, process *Process, name string) (string, error) {
	if name != "-" {
		file, err := local.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return explain.Read(local.AwaitWriter(file))
	}
	if file, ok := process.Stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(process.Stderr, "Paste the error, then press Ctrl-D on an empty line (Ctrl-Z and Enter on Windows).")
	}
	// A read from a terminal cannot be cancelled, and Ctrl-C must not wait for it.
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = explain.Read(process.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func unrecognised(text string, log *explain.Log) error {
	switch {
	case strings.TrimSpace(text) == "":
		return hinted.New("the log is empty", "most programs write errors to standard error: use `program 2>&1 | archscan explain`")
	case log.Foreign() != "":
		return hinted.New("no known error was recognised: "+log.Foreign(),
			"install what it lacks with your system's packages, or reinstall the package that needs it")
	case log.Segfault:
		return hinted.New("no known error was recognised: there is a segmentation fault, but no stack frame in a CUDA library",
			"get the native stack with `gdb -ex run -ex bt --args PROGRAM`, and explain that")
	case len(log.Machine.Targets) > 0:
		return hinted.New("no known error was recognised in this text",
			"it lists a GPU, which `archscan check --machine FILE` can judge for")
	}
	return hinted.New("no known error was recognised in this text", "`archscan doctor` examines the machine and the environment")
}

// chooseGPUs prefers the flags, then the log. This machine's GPU counts only if the files are here too.
func (c *explainCommand) chooseGPUs(ctx context.Context, process *Process, found *explain.Result) (err error) {
	inLog := found.Log.Machine
	switch {
	case c.targets.named():
		found.Machine, err = c.targets.resolve(ctx, process)
		for i := range found.Machine.Targets {
			if target := &found.Machine.Targets[i]; vendors.LacksDriver(*target) {
				target.Driver = inLog.Driver
			}
		}
	case len(inLog.Targets)+len(inLog.Problems) > 0:
		found.Machine, found.Origin = inLog, explain.FromLog
		driver, err := c.targets.parseDriver()
		found.Machine.Targets = gpu.WithDriver(inLog.Targets, driver)
		found.Log.Machine.Targets = found.Machine.Targets
		return err
	case found.Local.HasFiles():
		found.Machine, err = c.targets.resolve(ctx, process)
		found.Origin = explain.FromThisMachine
	}
	return err
}
