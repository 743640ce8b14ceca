package check

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// withCPUBuilds makes the first sentence name the packages that have no GPU code.
func (a answer) withCPUBuilds(sentence string) string {
	builds := a.Result.CPUBuilds
	if len(builds) == 0 || sentence == "" {
		return sentence
	}
	clause := command.CPUClause(builds, len(a.Result.Inventory.Sources) > 1)
	switch {
	case sentence == noGPUCode && !slices.ContainsFunc(builds, func(b gate.CPUBuild) bool { return b.Framework }):
		return "No GPU code was found in " + command.NameCPUBuilds(builds) + "."
	case sentence == noGPUCode:
		return "No GPU code was found: " + clause + "."
	case len(a.environments) == 1 && a.leadsWithCPUBuild(a.environments[0]):
		return clause + "; " + sentence
	}
	first, rest, hasMore := strings.Cut(sentence, ". ")
	if hasMore {
		return first + "; " + clause + ". " + rest
	}
	return strings.TrimSuffix(sentence, ".") + "; " + clause + "."
}

// leadsWithCPUBuild reports whether a CPU build is the worst news about the only environment.
func (a answer) leadsWithCPUBuild(e *Environment) bool {
	isOwn := func(b gate.CPUBuild) bool { return b.Source == e.Name && !b.BesideGPUCode }
	isGoodNews := !a.EveryKind && a.worst(e) < grade.Unknown && !e.isUnread()
	return len(a.environments) == 1 && isGoodNews && slices.ContainsFunc(a.Result.CPUBuilds, isOwn)
}

// cpuBlocks gives each CPU build a note.
func cpuBlocks(result *gate.Result) (blocks []*render.Block) {
	const mostShown = 3
	shown := 0
	for _, build := range result.CPUBuilds {
		block := &render.Block{
			Label: "NOTE", Reason: grade.CPUOnly, Package: build.Name, Version: build.Version, Source: build.Source,
			Summary: build.Label() + " has no GPU code", Minor: build.BesideGPUCode, Folded: shown == mostShown,
		}
		if build.Framework {
			block.Summary = build.Label() + " is a CPU build: it has no GPU code, and will not use the GPU"
		}
		block.Add("Build", build.Build)
		if build.Kind == inventory.Debian || build.Kind == inventory.RPM {
			block.Add("Fix", "check the package that has its libraries, since distributions ship headers, tools and GPU code apart")
		} else {
			block.Add("Fix", "install its GPU build, which may have another name or come from another index; `archscan fix` looks for one")
		}
		block.Add("Fix", "if it is meant for the CPU, pass --ignore "+words.ShellQuote(build.Name))
		if !block.Minor && !block.Folded {
			shown++
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// HasWarnings reports whether a check has something to say that need not fail it: a CPU build, or kernels that are lost.
func HasWarnings(result *gate.Result) bool {
	isLoss := func(f gate.Finding) bool { return f.Status >= grade.Partial && f.Waived == "" }
	isBroken := func(f gate.LinkFinding) bool { return f.Status >= grade.Partial && f.Waived == "" }
	return len(result.CPUBuilds) > 0 || slices.ContainsFunc(result.Findings, isLoss) || slices.ContainsFunc(result.LinkFindings, isBroken)
}
