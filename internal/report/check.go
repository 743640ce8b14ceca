package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Check is what goes into the report of a check.
type Check struct {
	Result *compat.Result
	// Findings have their Gates set.
	Findings []finding.Finding
	Problems []Problem
	Notes    []string
	// Header has lines to show after the inputs and the GPUs.
	Header []finding.Detail
	// Requirements is the closing sentence on requirements, if any were given.
	Requirements string
	// NoGPU means that the targets only stand in for a GPU that was neither found nor named.
	NoGPU   bool
	Verbose bool
}

type checkDocument struct {
	Schema   int                    `json:"schema"`
	Targets  []arch.Target          `json:"targets"`
	Sources  []inventory.Source     `json:"sources"`
	Packages []compat.PackageResult `json:"packages"`
	Problems []Problem              `json:"problems"`
	Findings []finding.Finding      `json:"findings"`
	Notes    []string               `json:"notes"`
	Summary  string                 `json:"summary"`
}

// Problems converts an inventory's problems, none of them waived.
func Problems(inv *inventory.Inventory) []Problem {
	problems := make([]Problem, len(inv.Problems))
	for i, problem := range inv.Problems {
		problems[i].Problem = problem
	}
	return problems
}

// Report assembles the report.
func (c Check) Report() *Report {
	result := c.Result
	r := &Report{
		Command: "check", Header: slices.Concat(sourceLines(result), targetLines(result.Targets), c.Header),
		Findings: c.Findings, Problems: c.Problems, Notes: c.Notes, Verbose: c.Verbose, NoGPU: c.NoGPU,
		Table: Table{Targets: result.Targets},
	}
	for i, name := range packageNames(result.Packages) {
		if pkg := &result.Packages[i]; pkg.HasCUDA() {
			r.Table.Rows, r.Subjects = append(r.Table.Rows, Row{name, pkg.Verdicts}), append(r.Subjects, pkg.Label())
		}
	}
	slices.SortStableFunc(r.Table.Rows, func(a, b Row) int { return int(b.worst() - a.worst()) })
	if c.Verbose {
		r.Rules = rules(result)
	}
	r.Closing = c.closing(r)
	r.Document = checkDocument{
		inventory.Schema, list(result.Targets), result.Inventory.Sources, result.Packages, list(c.Problems), list(c.Findings), list(c.Notes), r.Closing,
	}
	return r
}

// list keeps JSON from showing null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// rules gives each package a block with the rule behind each file's verdict.
func rules(result *compat.Result) (blocks []finding.Finding) {
	for i := range result.Packages {
		pkg := &result.Packages[i]
		block := finding.About(pkg.Package, compat.Native, "")
		block.Label, block.Summary = "RULE", pkg.Label()
		for _, file := range pkg.Files {
			var lines []finding.Detail
			targets := map[finding.Detail][]arch.Target{}
			for t := range file.Verdicts {
				line := finding.Detail{Label: file.Verdicts[t].Status.String(), Text: finding.Rule(file, &file.Verdicts[t])}
				if targets[line] == nil {
					lines = append(lines, line)
				}
				targets[line] = append(targets[line], result.Targets[t])
			}
			for _, line := range lines {
				where := ""
				if len(lines) > 1 {
					where = " on " + finding.NameTargets(targets[line], result.Targets)
				}
				block.Add(line.Label, file.Path+where+": "+line.Text)
			}
		}
		if len(block.Details) > 0 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (c Check) closing(r *Report) string {
	var answer string
	switch {
	case c.NoGPU && len(r.Table.Rows) > 0:
		answer = "No answer: no GPU was found, so the table has one of each compute capability. Name yours with --gpu or --machine."
	case len(r.Table.Rows) == 0 && r.unread() > 0:
		answer = "No answer."
	case len(r.Table.Rows) == 0 && c.Requirements != "":
	case len(r.Table.Rows) == 0 && slices.ContainsFunc(c.Result.Packages, func(p compat.PackageResult) bool {
		return slices.ContainsFunc(p.Files, func(f compat.FileResult) bool { return f.AMD || f.Shape.LTO || len(f.Shape.Variants) > 0 })
	}):
		answer = "There are no CUDA kernels here that get loaded at run time."
	case len(r.Table.Rows) == 0:
		answer = "No GPU code was found."
	case len(r.Table.Targets) > 0:
		answer = r.Table.summary()
	}
	if c.NoGPU && len(r.Table.Rows) == 0 {
		answer += " No GPU was found either; name one with --gpu or --machine."
	}
	return strings.TrimSpace(strings.TrimSpace(answer+" "+c.Requirements) + r.reservations())
}

// summary counts the packages by their worst status.
func (t Table) summary() string {
	var counts [compat.Fail + 1]int
	total, unused := len(t.Rows), 0
	for _, row := range t.Rows {
		if slices.ContainsFunc(row.Verdicts, func(v compat.Verdict) bool { return v.Reason != compat.Unused }) {
			counts[row.worst()]++
		} else {
			unused++
		}
	}
	some, all := "this GPU", "this GPU"
	if len(t.Targets) > 1 {
		some, all = "at least one of these GPUs", "each of these GPUs"
	}
	var sentences []string
	// Where everything runs, say that first.
	if counts[compat.Partial]+counts[compat.Unknown]+counts[compat.Fail] == 0 && total > 1 && counts[compat.Native] < total {
		text := fmt.Sprintf("All %s with GPU code run on %s", words.Count(total, "package"), all)
		if unused > 0 {
			text = fmt.Sprintf("%s of %s with GPU code %s on %s, and %s not used", words.Number(total-unused), words.Count(total, "package"),
				words.Pick(total-unused, "runs", "run"), all, words.Pick(unused, "the other is", "the others are"))
		}
		if counts[compat.JIT] > 0 {
			return fmt.Sprintf("%s: %s natively, %s by compiling PTX.", text, words.Number(counts[compat.Native]), words.Number(counts[compat.JIT]))
		}
		return strings.Replace(text, " on ", " natively on ", 1) + "."
	}
	for status := compat.Fail; status >= compat.Native; status-- {
		count := counts[status]
		if count == 0 {
			continue
		}
		run, where := words.Pick(count, "runs", "run"), some
		does := [...]string{
			compat.Fail: "cannot run", compat.Unknown: "could not be judged", compat.Partial: run + " only in part",
			compat.JIT: run + " by compiling PTX", compat.Native: run + " natively",
		}[status]
		if status == compat.Native {
			where = all
		}
		switch {
		case total == 1:
			sentences = append(sentences, fmt.Sprintf("%s %s on %s.", t.Rows[0].Name, does, where))
		case count == total && status == compat.Native:
			sentences = append(sentences, fmt.Sprintf("All %s with GPU code %s on %s.", words.Count(total, "package"), does, where))
		case len(sentences) == 0:
			sentences = append(sentences, fmt.Sprintf("%s of %s with GPU code %s on %s.", words.Number(count), words.Count(total, "package"), does, where))
		case status == compat.Native && unused == 0:
			sentences = append(sentences, fmt.Sprintf("The other %s %s.", words.Pick(count, "one", words.Number(count)), does))
		default:
			sentences = append(sentences, fmt.Sprintf("%s %s.", words.Number(count), does))
		}
	}
	if unused > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s not used.", words.Number(unused), words.Pick(unused, "is", "are")))
	}
	return strings.Join(sentences, " ")
}
