package solver

import (
	"slices"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/words"
)

// PipCommand returns the shell command that installs specs with the tool that solves them.
func (s *Solver) PipCommand(specs []string) string {
	specs = append(specs, s.indexOptions()...)
	if t, _ := s.pipTool(plan.PipRequest{Options: s.indexOptions()}); t.name == "uv" {
		return shellLine("uv pip install", specs)
	}
	return shellLine("pip install", specs)
}

// CondaCommand is PipCommand for conda specs.
func (s *Solver) CondaCommand(channels, specs []string) string {
	t, _ := s.condaTool()
	var args []string
	for _, channel := range slices.Concat(s.options.Channels, channels) {
		args = append(args, "-c", channel)
	}
	return shellLine(t.name+" install", append(args, specs...))
}

func shellLine(command string, args []string) string {
	for _, arg := range args {
		command += " " + words.ShellQuote(fetch.RedactText(arg))
	}
	return command
}
