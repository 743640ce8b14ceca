// Package find looks for the newest version of a package that runs on given GPUs. Support is not monotonic
// in version, so it goes through versions from the newest down, and names only what it has read in full.
package find

import (
	"context"
	"errors"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// Query is what to look for.
type Query struct {
	trial.Rules
	Kind inventory.PackageKind
	// Spec is a name, perhaps with a channel, extras or a range of versions.
	Spec string
	// IsBare is true if nothing said which kind of package is meant.
	IsBare bool
	// Flags are those of the command line that a search for another package would take too.
	Flags []string
}

// again is the command for the same search of another package.
func (q Query) again(kind inventory.PackageKind, line string) string {
	command := []string{"archscan", "find"}
	if kind == inventory.Conda || !q.IsBare {
		command = append(command, "--"+string(kind))
	}
	return trial.CommandLine(command, []string{line}, q.Flags)
}

// inChannel gives a name the channel of the spec, if that has one.
func (q Query) inChannel(name string) string {
	if channel := spec.ParseConda(q.Spec).Channel; q.Kind == inventory.Conda && channel != "" {
		return channel + "::" + name
	}
	return name
}

// Result is the course and the end of a search.
type Result struct {
	Schema  int                   `json:"schema"`
	Targets []arch.Target         `json:"targets"`
	Name    string                `json:"name"`
	Kind    inventory.PackageKind `json:"kind"`
	// Found is nil if nothing that was tried runs. Install is the command for it.
	Found   *trial.Attempt  `json:"found"`
	Install string          `json:"install,omitempty"`
	Tried   []trial.Attempt `json:"tried"`
	// Siblings are the same project's packages for other versions of CUDA. They are looked up if nothing runs whole.
	Siblings []string `json:"siblings,omitempty"`
	// Next is the command that searches the first of them.
	Next string `json:"next,omitempty"`
	// Stopped says why the search ended before the oldest version, without finding one.
	Stopped string `json:"stopped,omitempty"`
	// Complete is false if a version that might have been the answer could not be assessed, or a limit was reached.
	Complete   bool  `json:"complete"`
	Downloaded int64 `json:"downloaded_bytes"`

	policy gate.Policy
}

// ExitCode is 1 if no version runs, and 2 if the answer is not certain.
func (r *Result) ExitCode() int {
	return command.ExitCode(r.Found == nil && r.Complete && r.policy.Gates(grade.Fail, ""), !r.Complete)
}

// Newer counts the attempts before the answer that pass a test. With no answer, it looks at all.
func (r *Result) Newer(test func(trial.Attempt) bool) (count int) {
	for _, attempt := range r.Tried {
		if r.Found != nil && attempt.Version == r.Found.Version && attempt.Build == r.Found.Build {
			break
		}
		if test(attempt) {
			count++
		}
	}
	return count
}

// Run searches. It returns an error only if it could not try anything.
func Run(ctx context.Context, query Query, online *source.Online) (*Result, error) {
	return run(ctx, query, trial.New(query.Rules, online), online)
}

func run(ctx context.Context, query Query, trier *trial.Trier, online *source.Online) (_ *Result, err error) {
	result := &Result{Schema: inventory.Schema, Targets: query.Targets, Kind: query.Kind, policy: query.Policy}
	a := alone{trier, online, query, result}
	var subject trial.Subject
	if query.Kind == inventory.Conda {
		result.Name, subject = spec.CondaName(query.Spec), condaPackage{a, query.Spec}
	} else if subject, err = newWheel(a, query.Spec); err != nil {
		return nil, err
	}
	found, err := a.Search(ctx, subject)
	if _, stopped := errors.AsType[trial.Stop](err); err != nil && !stopped && len(a.Tried) == 0 {
		return nil, err
	}
	if !found || err != nil {
		result.Stopped = a.WhyStopped(err)
	}
	if (!found || result.Found.Partial) && len(a.Tried) > 0 {
		result.Siblings = slices.DeleteFunc(a.Siblings(result.Name), func(name string) bool { return !a.exists(ctx, name) })
	}
	if len(result.Siblings) > 0 {
		result.Next = query.again(query.Kind, query.inChannel(result.Siblings[0]))
	}
	for _, attempt := range a.Tried {
		attempt.Name = ""
		result.Tried = append(result.Tried, attempt)
	}
	result.Downloaded = a.Downloaded()
	result.Complete = result.Stopped == "" && result.Newer(trial.Ended(trial.NotAssessed)) == 0
	return result, nil
}

// exists takes a failure of the solver for a no, since a sibling is only a hint.
func (a alone) exists(ctx context.Context, name string) bool {
	if a.result.Kind == inventory.Conda {
		builds, _ := a.Builds(ctx, nil, name, arch.Version{})
		return len(builds) > 0
	}
	offer, _ := a.NextWheel(ctx, &plan.PipRequest{NoDeps: true, Requirements: []plan.Requirement{{Name: name, Line: name}}})
	return offer != nil
}
