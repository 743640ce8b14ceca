package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/explain"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
)

type explainCommand struct {
	targets targetFlags
	output  outputFlags
}

func newExplain(process *Process) *cobra.Command {
	var c explainCommand
	command := &cobra.Command{
		Use:   "explain [LOG...]",
		Short: "Say what an error means, and which package caused it",
		Long: `Read an error from a file or from standard input, and say what it means and
whether architectures are to blame.

Libraries are taken from the stack frames, and the GPU from nvidia-smi output in
the same text. If those files are on this machine, they are scanned and the
culprit is named. If not, you get the command to run where they are.

Exit codes: 0 explained, 1 a culprit was found, 2 not recognised or not judged.`,
		Example: `  archscan explain crash.log
  python train.py 2>&1 | archscan explain
  archscan explain crash.log --gpu p100`,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), process, args) },
	}
	c.targets.add(command)
	c.output.add(command, report.Text, report.JSON)
	return command
}

func (c *explainCommand) run(ctx context.Context, process *Process, args []string) error {
	text, err := readLogs(ctx, process, args)
	if err != nil {
		return err
	}
	found := explain.Result{Log: explain.Parse(text)}
	if len(found.Log.Errors) == 0 {
		return unrecognised(text, found.Log)
	}
	if found.Log.Needs(explain.Check) || found.Log.Needs(explain.Doctor) {
		found.Local = found.Log.Locate()
	}
	if err := c.chooseGPUs(ctx, process, &found); err != nil {
		return err
	}
	_, err = inSession(process, archscan.Options{}, func(s *source.Session) (any, error) { return nil, found.Investigate(ctx, s) })
	if err != nil {
		return err
	}
	return c.output.writeReport(process, report.Explain{Result: &found}.Report())
}

func readLogs(ctx context.Context, process *Process, args []string) (string, error) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	var texts []string
	for _, name := range args {
		text, err := readLog(ctx, process, name)
		if typed := strings.Join(args, " "); err != nil && len(explain.Parse(typed).Errors) > 0 {
			return typed, nil // the message itself was given, not a file
		} else if err != nil {
			return "", hinted.Wrap(errors.New(strings.TrimPrefix(err.Error(), "open ")), "give a file with the error in it, or paste the error into `archscan explain`")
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
		return usertext.Read(file)
	}
	if file, ok := process.Stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(process.Stderr, "Paste the error, then press Ctrl-D on an empty line (Ctrl-Z and Enter on Windows).")
	}
	// A read from a terminal cannot be cancelled, and Ctrl-C must not wait for it.
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = usertext.Read(process.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func unrecognised(text string, log explain.Log) error {
	switch {
	case strings.TrimSpace(text) == "":
		return hinted.New("the log is empty", "most programs write errors to standard error: use `program 2>&1 | archscan explain`")
	case log.Segfault:
		return hinted.Wrap(errors.New("no known error was recognised: there is a segmentation fault, but no stack frame in a CUDA library"),
			"get the native stack with `gdb -ex run -ex bt --args PROGRAM`, and explain that")
	case len(log.Machine.Targets) > 0:
		return hinted.New("no known error was recognised in this text", "it lists a GPU, which `archscan check --machine FILE` can judge for")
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
			if target := &found.Machine.Targets[i]; !target.HasDriver() {
				target.Driver = inLog.Driver
			}
		}
	case len(inLog.Targets)+len(inLog.Problems) > 0:
		found.Machine, found.Origin = inLog, explain.FromLog
		driver, err := c.targets.parseDriver()
		for i := range inLog.Targets {
			if !driver.IsZero() {
				inLog.Targets[i].Driver = driver
			}
		}
		return err
	case len(found.Local.Environments)+len(found.Local.Loose) > 0:
		found.Machine, err = c.targets.resolve(ctx, process)
		found.Origin = explain.FromThisMachine
	}
	return err
}
