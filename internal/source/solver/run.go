package solver

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/usertext"
)

// tool is a program, with the arguments that always come first.
type tool struct {
	name    string
	command []string
}

// output is what a run printed. err is set if it failed.
type output struct {
	stdout, stderr string
	err            error
}

// candidates returns the tools among names that the user chose, or all of names.
func (s *Solver) candidates(names ...string) []string {
	chosen := slices.DeleteFunc(slices.Clone(s.options.Tools), func(name string) bool { return !slices.Contains(names, name) })
	if len(chosen) > 0 {
		return chosen
	}
	return names
}

func onPath(name string, programs ...string) (tool, bool) {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return tool{name, []string{path}}, true
		}
	}
	return tool{}, false
}

func (s *Solver) run(ctx context.Context, t tool, env []string, args ...string) output {
	if s.options.Status != nil {
		s.options.Status("Asking " + t.name)
		defer s.options.Status("")
	}
	cmd := exec.CommandContext(ctx, t.command[0], slices.Concat(t.command[1:], args)...)
	cmd.Env = slices.Concat(cmd.Environ(), []string{"NO_COLOR=1"}, env)
	// An interrupt lets the tool release its locks. WaitDelay then kills one that does not stop.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 2*time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return output{usertext.Decode(stdout.Bytes()), usertext.Decode(stderr.Bytes()), err}
}

// failure quotes a tool's message, without its secrets and what it says of archscan's own options.
func (s *Solver) failure(t tool, message string) *Error {
	var kept strings.Builder
	for line := range strings.Lines(s.options.Config.Hide(fetch.RedactText(message))) {
		if !usertext.ContainsAny(line, "fast-deps", "lazily downloaded") && !strings.HasPrefix(line, "[notice]") {
			kept.WriteString(line)
		}
	}
	return &Error{Message: t.name + " says: " + strings.Join(plan.Abridge(kept.String()), "\n"), whole: kept.String()}
}

// noteCrash marks a failure that is no answer, if the tool died.
func (e *Error) noteCrash(t tool, out output) {
	exit, ended := errors.AsType[*exec.ExitError](out.err)
	if !ended || e.Unsatisfiable {
		return
	}
	// A signal gives no code, a wrapping shell adds 128 to its number, and Windows has codes of 32 bits.
	if code := exit.ExitCode(); code < 0 || code > 128 && code != 255 {
		e.crashed, e.Message = true, t.name+" crashed ("+exit.Error()+")"
	}
}

// message is the best account that a failed run gave.
func (o output) message() string {
	for _, text := range []string{o.stderr, o.stdout} {
		if strings.TrimSpace(text) != "" {
			return text
		}
	}
	if o.err != nil {
		return o.err.Error()
	}
	return "nothing"
}

func localPython() arch.Version { return askVersion(`\b3\.\d+`, "-V", "python3", "python") }

func localGlibc() arch.Version { return askVersion(`\b2\.\d+`, "GNU_LIBC_VERSION", "getconf") }

// askVersion returns the version that the first of some programs prints, or zero.
func askVersion(pattern, argument string, programs ...string) arch.Version {
	program, found := onPath("", programs...)
	if !found {
		return arch.Version{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	out, _ := exec.CommandContext(ctx, program.command[0], argument).Output()
	version, _ := arch.ParseVersion(regexp.MustCompile(pattern).FindString(string(out)))
	return version
}

// Installers names the programs that solve for wheels and for conda packages. One that is missing is "".
func (s *Solver) Installers(pipOptions []string) (wheels, conda string) {
	pipTool, _ := s.pipTool(plan.PipRequest{Options: s.withIndexes(pipOptions)})
	condaTool, _ := s.condaTool()
	return pipTool.name, condaTool.name
}

func noTool(names []string, otherInput string) error {
	return refusal("found no "+strings.Join(names, " or ")+" to solve with", "put one on PATH, or check a lock file or "+otherInput)
}
