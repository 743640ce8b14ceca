package command

import (
	"strings"

	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
)

// Unintended leaves out the CPU builds that stand beside GPU code on purpose.
func Unintended(builds []gate.CPUBuild) []gate.CPUBuild {
	return lists.Filter(builds, func(b gate.CPUBuild) bool { return !b.BesideGPUCode })
}

// CPUClause gives "torch 2.5.1 is a CPU build, and numpy 2.1.3 has no GPU code". withSource adds where each framework is.
func CPUClause(builds []gate.CPUBuild, withSource bool) string {
	var frameworks, others, clauses []string
	for _, build := range builds {
		switch {
		case !build.Framework:
			others = append(others, build.Label())
		case withSource:
			frameworks = append(frameworks, build.Label()+" in "+build.Source)
		default:
			frameworks = append(frameworks, build.Label())
		}
	}
	if len(frameworks) > 0 {
		clauses = append(clauses, words.Few(frameworks)+words.Pick(len(frameworks), " is a CPU build", " are CPU builds"))
	}
	if len(others) > 0 {
		clauses = append(clauses, words.Few(others)+words.Pick(len(others), " has", " have")+" no GPU code")
	}
	return strings.Join(clauses, ", and ")
}

// NameCPUBuilds lists some in a sentence.
func NameCPUBuilds(builds []gate.CPUBuild) string {
	return words.Few(lists.Map(builds, gate.CPUBuild.Label))
}
