// Package gate holds verdicts against a policy: its threshold, its requirements and its waivers. It does no I/O.
package gate

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/inventory"
)

// Judge gives a verdict on every package and file of a finished inventory, for each target, and
// holds the result against the policy.
func Judge(inv *inventory.Inventory, targets []arch.Target, policy Policy) *Result {
	return Hold(rule.NewSurvey(inv, policy.Own).Judge(targets), policy, Machine{})
}

// Machine is what the caller knows of the targets.
type Machine struct {
	// NoGPU is true if they only stand in for a GPU that was not found.
	NoGPU bool
	// Problems say why some GPUs are not among them. No waiver covers those.
	Problems []string
}

// MachineProblems converts the reasons for which some GPUs could not be judged.
func MachineProblems(messages []string) []Problem {
	return lists.Map(messages, func(message string) Problem { return Problem{Problem: inventory.Problem{Message: message}} })
}

// Hold holds verdicts against a policy.
func Hold(judged *rule.Result, policy Policy, machine Machine) *Result {
	r := &Result{Result: *judged, Policy: policy, UnusedWaivers: slices.Clone(policy.Waivers), kernelMemo: map[kernelMatch]bool{}}
	r.NoGPU = machine.NoGPU || len(r.Targets) == 0 && !policy.Promises()
	for _, problem := range r.Inventory.Problems {
		r.Problems = append(r.Problems, Problem{problem, r.waiveProblem(problem)})
	}
	for i := range r.Packages {
		r.addFindings(&r.Packages[i])
	}
	r.addLinkFindings()
	r.addCPUBuilds()
	r.addBreaches()
	r.addSizeBreaches()
	r.Problems = append(r.Problems, MachineProblems(machine.Problems)...)
	return r
}

// Result is verdicts with what a policy makes of them. Nothing in it changes once Hold has returned.
type Result struct {
	rule.Result
	Policy Policy
	// Findings are the verdicts that are not native, and Breaches the requirements that are not met.
	Findings []Finding
	Breaches []Breach
	// LinkFindings are the faults for which packages would not load.
	LinkFindings []LinkFinding
	// CPUBuilds are those that no waiver covers.
	CPUBuilds []CPUBuild
	// Caveats are requirements that are met, though for fewer GPUs than one might think.
	Caveats []Caveat
	// Comparisons has each package's declaration beside its code, if Requirements.Declared asks for that.
	Comparisons []*Comparison
	Problems    []Problem
	// UnusedWaivers matched nothing.
	UnusedWaivers []Waiver
	// UnusedScopes match no file with GPU code of a package's own.
	UnusedScopes []Scope
	// NoGPU means that no real GPU was judged, and nothing was required, so that there is no answer.
	NoGPU bool
	// Asked is zero unless the caller sets it.
	Asked Asked

	kernelMemo map[kernelMatch]bool
}

// Asked is what a command was given, as shell words, so that a command that it suggests can be given the same.
type Asked struct {
	// Inputs has those of each plan that can be read again, by the name of its source.
	Inputs map[string]string
	// Options say where packages come from, and Ignored which of them to waive.
	Options, Ignored       string
	HasPlatform, HasDriver bool
}

// Problem is something that could not be read or assessed.
type Problem struct {
	inventory.Problem
	// Waived is the reason of the waiver that covers it.
	Waived string `json:"waived,omitempty"`
}

// Status is the worst status of any package on any target, waived or not. A broken requirement is a
// fail, and anything that could not be read makes it at least unknown.
func (r *Result) Status() (worst grade.Status) {
	if len(r.Breaches) > 0 {
		return grade.Fail
	}
	if len(r.Problems) > 0 || r.NoGPU {
		worst = grade.Unknown
	}
	for _, pkg := range r.Packages {
		for _, verdict := range pkg.Verdicts {
			if !r.NoGPU {
				worst = max(worst, verdict.Status)
			}
		}
	}
	return worst
}

// ExitCode is that of the command: 0 for a pass, 1 for a finding that gates, and 2 for no answer.
// A proven finding outranks an incomplete scan.
func (r *Result) ExitCode() int {
	switch {
	case r.NoGPU:
		return 2
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Gates }),
		slices.ContainsFunc(r.LinkFindings, func(f LinkFinding) bool { return f.Gates }),
		slices.ContainsFunc(r.Breaches, func(b Breach) bool { return b.Gates }):
		return 1
	case !r.ReadAll(),
		slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == grade.Unknown && f.Waived == "" }):
		return 2
	}
	return 0
}

// ReadAll reports whether every problem, if there is any, is waived.
func (r *Result) ReadAll() bool {
	return !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Waived == "" })
}
