package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
)

// ProblemBlock puts a problem into words, with what a solver said.
func ProblemBlock(p gate.Problem) *render.Block {
	block := &render.Block{Status: grade.Unknown, Label: "ERROR", Package: p.Package, Waived: p.Waived, Summary: p.Message}
	if p.Path != "" {
		block.Summary, block.Files = p.Path+": "+p.Message, []string{p.Path}
	}
	for line := range strings.Lines(p.Output) {
		block.AddAs(render.ToolOutput, "Solver", strings.TrimSuffix(line, "\n"))
	}
	if p.Package != p.Path {
		block.Add("Package", p.Package)
	}
	block.Add("Fix", p.Hint)
	return block
}

// ProblemBlocks gives each problem a block, in order. Unless all are wanted, the many rows of a list that
// cannot be found are folded into a further one, so that they bury nothing.
func ProblemBlocks(problems []gate.Problem, all bool) (blocks []*render.Block) {
	const mostApart = 3
	isLost := func(p gate.Problem) bool { return p.Unavailable && p.Waived == "" }
	lost := lists.Filter(problems, isLost)
	folds := !all && len(lost) > mostApart
	for _, problem := range problems {
		block := ProblemBlock(problem)
		block.Folded = folds && isLost(problem)
		blocks = append(blocks, block)
	}
	if folds {
		blocks = append(blocks, lostBlock(lost))
	}
	return blocks
}

// ProblemsOf is ProblemBlocks for a result. Where it has several sources, each block says which one it is about.
func ProblemsOf(result *gate.Result, all bool) []*render.Block {
	blocks := ProblemBlocks(result.Problems, all)
	for i, problem := range result.Problems {
		if len(result.Inventory.Sources) > 1 && problem.Source != "" && !strings.HasPrefix(problem.Path+"/", problem.Source+"/") {
			blocks[i].Summary += " (in " + problem.Source + ")"
		}
		for _, recipe := range advice.WithoutWheel(problem.Problem, result.Inventory, result.Targets) {
			blocks[i].Add("Build", recipe.String())
		}
	}
	return blocks
}

func lostBlock(lost []gate.Problem) *render.Block {
	const mostNamed = 12
	var names []string
	for _, problem := range lost {
		if strings.HasPrefix(problem.Path, problem.Package) {
			names = append(names, problem.Path) // It has the version too.
		} else {
			names = append(names, cmp.Or(problem.Package, problem.Path))
		}
	}
	block := &render.Block{Status: grade.Unknown, Label: "ERROR", Sums: true}
	block.Summary = words.Count(len(lost), "package") + ": not assessed: they cannot be found, or come only as source"
	block.Add("Packages", words.Some(names, mostNamed))
	block.Add("Example", names[0]+": "+strings.TrimPrefix(lost[0].Message, "not assessed: "))
	block.Add("Fix", "say where they came from with --channel, --extra-index-url or --platform, "+
		"or pass --ignore for those without GPU code")
	block.Add("Fix", "`archscan check -v` and --format json give the reason for each")
	return block
}

// Unread counts the problems that no waiver covers.
func Unread(problems []gate.Problem) int {
	return len(slices.DeleteFunc(slices.Clone(problems), func(p gate.Problem) bool { return p.Waived != "" }))
}

// Reservations returns the sentences, each after a space, that qualify any answer.
func Reservations(shown []*render.Block, problems []gate.Problem) (text string) {
	unread := Unread(problems)
	waived := len(problems) - unread
	for _, block := range shown {
		if block.Waived != "" {
			waived++
		}
	}
	if waived > 0 {
		text += fmt.Sprintf(" %s %s waived.", words.Count(waived, "finding"), words.Pick(waived, "is", "are"))
	}
	if unread > 0 {
		text += fmt.Sprintf(" The scan is incomplete: %s could not be read or assessed.", words.Count(unread, "item"))
	}
	return text
}
