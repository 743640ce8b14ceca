package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/command/fix"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/rewrite"
	"github.com/archscan/archscan/inventory"
)

// applyFlags are --apply and --yes.
type applyFlags struct{ asked, yes bool }

func (f *applyFlags) add(command *cobra.Command) {
	command.Flags().BoolVar(&f.asked, "apply", false, "run the commands after a confirmation, and check again")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "with --apply, ask for no confirmation")
}

// check refuses what cannot be applied, as far as the command line shows it.
func (f *applyFlags) check(process *Process, scan archscan.Options, args []string) error {
	keyboard, isFile := process.Stdin.(*os.File)
	switch {
	case f.yes && !f.asked:
		return hinted.New("--yes confirms --apply, which was not given", "add --apply to run the commands")
	case !f.asked:
	case len(scan.Pip)+len(scan.Conda) > 0, slices.Contains(args, "-"):
		return hinted.New("--apply has nothing to change for --pip, --conda or standard input",
			"name an environment, a project or a requirements file, or leave out --apply to see the commands")
	case !f.yes && (!isFile || !term.IsTerminal(int(keyboard.Fd()))):
		return hinted.New("--apply asks before it changes anything, and there is no terminal to ask on", "add --yes to go ahead unasked")
	}
	return nil
}

// applyRemedy shows the remedy, asks, and runs it. Standard output gets one document, which as text comes in two parts.
func (c *fixCommand) applyRemedy(ctx context.Context, process *Process) error {
	isLive := c.output.format == render.Text && (c.output.file == "" || c.output.file == "-")
	question, err := c.result.Question()
	switch report := c.result.Document(c.verbose); {
	case isLive, err != nil:
		err = errors.Join(err, c.output.write(process, report))
	case !c.apply.yes:
		err = (&render.Document{Answer: report.Answer, Advice: report.Advice}).Write(process.Stderr, render.Text, process.style(process.Stderr))
	}
	if err != nil {
		return err
	}
	if c.apply.yes || confirms(ctx, process, question) {
		c.runRemedy(ctx, process)
	} else {
		c.result.Applied = &fix.Applied{Summary: "Nothing was changed.", ExitCode: 1}
	}
	report, applied := c.result.Document(c.verbose), c.result.Applied
	if isLive {
		fmt.Fprintln(process.Stdout)
		report = &render.Document{}
	}
	report.Answer, report.Advice, report.ExitCode = applied.Summary, applied.Details(), applied.ExitCode
	return c.output.finish(process, report)
}

func (c *fixCommand) runRemedy(ctx context.Context, process *Process) {
	if process.Changing != nil {
		process.Changing.Lock()
		defer process.Changing.Unlock()
	}
	line := newProgressLine(process)
	line.from = time.Now()
	defer line.clear()
	runner := fix.Runner{Status: line.show, Rules: c.rules, Check: func(inputs ...string) (*inventory.Inventory, error) {
		line.clear()
		options := c.scan
		options.CondaEnvironments = nil
		return process.scan(ctx, options, inputs...)
	}}
	if c.verbose {
		runner.Output, line.width = process.Stderr, 0
	}
	c.result.Apply(ctx, runner)
}

// confirms takes anything but a yes, and an interrupt too, for a no.
func confirms(ctx context.Context, process *Process, question string) bool {
	fmt.Fprintf(process.Stderr, "\n%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(process.Stdin).ReadString('\n') // The end of the input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// newEdit is the command that fix prints for an edit that a project's own tool cannot make.
func newEdit() *cobra.Command {
	return &cobra.Command{
		Use:    "edit FILE LINE OLD NEW [LINE OLD NEW]...",
		Short:  "Replace text in some lines of a file, or in none if one lacks it",
		Hidden: true,
		// The texts are the file's own, and may look like flags.
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) < 4 || len(args)%3 != 1 {
				return hinted.New("edit takes FILE, and then LINE OLD NEW for each change", "`archscan fix` prints it where it is needed")
			}
			text, err := rewrite.Read(args[0])
			if err != nil {
				return err
			}
			for change := range slices.Chunk(args[1:], 3) {
				line, _ := strconv.Atoi(change[0]) // There is no line 0.
				if err := text.Make(rewrite.Change{Line: line, Old: change[1], New: change[2]}); err != nil {
					return hinted.Wrap(err, "nothing was changed; if the file has been edited since, run `archscan fix` again")
				}
			}
			return text.Save()
		},
	}
}
