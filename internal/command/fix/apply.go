package fix

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/rewrite"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Applied is what came of running the commands.
type Applied struct {
	// Passes is the answer of the check that followed.
	Passes  bool   `json:"passes"`
	Summary string `json:"summary"`
	// Failed is the command that ended the run, and Output the last lines that it printed.
	Failed string   `json:"failed,omitempty"`
	Output []string `json:"output,omitempty"`
	// Restored has the files that were put back, and Undo the commands that put back the environment.
	Restored []string `json:"restored,omitempty"`
	Undo     []string `json:"undo,omitempty"`
	// Left has the commands that were not run, since no environment was known to run them in.
	Left []string `json:"left,omitempty"`
	// Faults is what the check still finds.
	Faults []string `json:"faults,omitempty"`

	ExitCode int `json:"-"`
}

// Details is what follows the summary in a report.
func (a *Applied) Details() (p render.Passages) {
	for _, fault := range a.Faults {
		p.Line(2, fault)
	}
	if len(a.Undo) > 0 {
		p.Commands(chained(a.Undo)...)
	}
	if len(a.Left) > 0 {
		p.Paragraph("Nothing was installed, since no environment of the file is active. To finish, activate it and run:")
		p.Commands(chained(a.Left)...)
	}
	if len(a.Output) > 0 {
		p.Paragraph("The command's last words were:")
		p.Commands(a.Output...)
	}
	return p
}

// CheckApplicable refuses an input that no command here can change.
func (s *Setup) CheckApplicable() error {
	why := "it is no environment, project, requirements file or environment.yml"
	switch {
	case s.isSaved, s.Form == Listing && s.file != "":
		why = "it records every version of an environment, which is what has to change"
	case s.Form != Listing:
		return nil
	}
	return hinted.New("--apply cannot change "+s.input+": "+why,
		"name the environment or the project that it came from, or leave out --apply to see the commands")
}

// Runner is what Apply may use of the outside world.
type Runner struct {
	// Output takes what the tools print. If it is nil, only the end of a failed command's is kept.
	Output io.Writer
	// Status is told which command is running.
	Status func(text string)
	// Check judges some inputs as check would.
	Check func(inputs ...string) (*inventory.Inventory, error)
	Rules trial.Rules
}

// toRun leaves out the installs of a request that has no environment.
func (r *remedy) toRun() []step {
	if r.Form == Request && r.installed == nil {
		return nil
	}
	return r.steps
}

// Question says what Apply would do, or why it cannot.
func (r *Result) Question() (string, error) {
	// A venv can be mended without the file beside it.
	if r.remedy.obstacle != nil && r.remedy.Form != Installed {
		return "", hinted.Wrap(fmt.Errorf("%w, so nothing was changed", r.remedy.obstacle), "make the edits by hand, and then run the commands")
	}
	for _, s := range r.remedy.toRun() {
		if _, err := exec.LookPath(s.words[0]); err != nil {
			return "", hinted.New(s.words[0]+" was not found, so nothing was changed", "put it on PATH, and run this again")
		}
	}
	switch env := r.remedy.installed; {
	case r.remedy.Form == Request && env == nil:
		return "Make these edits? No environment of this file is active, so nothing will be installed.", nil
	case len(r.remedy.rewritten) > 0:
		return "This changes " + env.folder + ". Make these edits, and run these commands?", nil
	case env != nil:
		return "This changes " + env.folder + ". Run these commands?", nil
	}
	return "Run these commands?", nil
}

// Apply runs the commands, without a shell, and checks the outcome. If one fails, it puts the project's files back.
func (r *Result) Apply(ctx context.Context, runner Runner) {
	m := &r.remedy
	r.Applied = &Applied{ExitCode: 2}
	saved, err := save(m.files())
	for _, text := range m.rewritten {
		if err == nil {
			err = text.Save()
		}
	}
	if err != nil {
		r.Applied.Summary = "The files could not be edited: " + err.Error() + "." + r.Applied.restore(saved)
		return
	}
	hasInstalled := false
	for _, s := range m.toRun() {
		runner.Status("Running " + filepath.Base(s.words[0]) + " " + s.words[1])
		hasInstalled = hasInstalled || s.installs
		output, err := s.run(ctx, runner.Output)
		if err == nil {
			continue
		}
		r.Applied.Failed, r.Applied.Summary = s.String(), fmt.Sprintf("`%s` failed: %v.", s, err)
		if ctx.Err() != nil {
			r.Applied.Summary = fmt.Sprintf("Interrupted in `%s`.", s)
		} else {
			r.Applied.Output = lastLines(output)
		}
		r.Applied.Summary += r.Applied.restore(saved)
		r.Applied.Summary += " " + m.describeEnvironment(r.Applied, hasInstalled)
		return
	}
	runner.Status("")
	m.checkAgain(r.Applied, runner)
	if len(m.toRun()) == 0 {
		r.Applied.Left = r.Install
	}
	if m.obstacle != nil {
		r.Applied.Summary = fmt.Sprintf("Make the edits by hand, or the next install will undo the change: %v. %s", m.obstacle, r.Applied.Summary)
	}
}

// Terminations returns the signals other than Ctrl-C that end a run. A hang-up is one, except under nohup.
func Terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

func (s step) run(ctx context.Context, shown io.Writer) (output string, err error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	// Ctrl-C reaches the tool by itself. A second signal would cut its rollback short, so it is sent one only after the others.
	terminated, stop := signal.NotifyContext(context.WithoutCancel(ctx), Terminations()...)
	defer stop()
	var kept bytes.Buffer
	cmd := exec.CommandContext(terminated, s.words[0], s.words[1:]...)
	cmd.Env = slices.Concat(cmd.Environ(), []string{"NO_COLOR=1"}, s.variables)
	cmd.Stdout = cmp.Or[io.Writer](shown, &kept)
	cmd.Stderr = cmd.Stdout
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // It succeeded, and left a helper running.
	}
	return usertext.Decode(kept.Bytes()), err
}

func lastLines(output string) []string {
	const most = 15
	lines := lists.Filter(strings.Split(fetch.RedactText(output), "\n"), func(line string) bool { return strings.TrimSpace(line) != "" })
	return lines[max(len(lines)-most, 0):]
}

// checkAgain checks what has changed: the environment, and the file that was the input.
func (r *remedy) checkAgain(a *Applied, runner Runner) {
	var inputs []string
	switch {
	case r.installed != nil:
		inputs = []string{r.installed.folder}
	case r.Form == Project && !r.selection.Platform.IsForeign():
		inputs = lists.Filter([]string{r.projectEnvironment()}, func(folder string) bool { return folder != "" && exists(folder) })
	}
	if r.file != "" && r.Form != Installed {
		inputs = append(inputs, r.file)
	}
	checked := words.List(inputs, "and")
	inv, err := runner.Check(inputs...)
	if err != nil {
		a.Summary = fmt.Sprintf("The change is made, but %s could not be checked: %v.", checked, err)
		return
	}
	targets := trial.Targets(runner.Rules.Targets)
	judged := gate.Judge(inv, runner.Rules.Targets, runner.Rules.Policy)
	faults, _, doubts := assess(runner.Rules, judged)
	a.ExitCode = judged.ExitCode()
	a.Passes = a.ExitCode == 0
	if a.Passes {
		a.Summary = fmt.Sprintf("Done. %s now %s the check for %s.", checked, words.Pick(len(inputs), "passes", "pass"), targets.All())
		if edited := lists.Map(r.rewritten, func(text *rewrite.Text) string { return text.Path }); len(edited) > 0 && r.Form == Installed {
			a.Summary += fmt.Sprintf(" %s %s edited to keep it so.", words.List(edited, "and"), words.Pick(len(edited), "is", "are"))
		}
		return
	}
	a.Faults = lists.Distinct(targets.DescribeVerdicts(slices.Concat(faults, doubts)))
	for _, problem := range judged.Problems {
		a.Faults = append(a.Faults, problem.Path+": "+problem.Message)
	}
	outcome := map[int]string{1: "still fails", 2: "has no certain answer"}[a.ExitCode]
	a.Summary = fmt.Sprintf("The change is made, but the check of %s %s:", checked, outcome)
}
