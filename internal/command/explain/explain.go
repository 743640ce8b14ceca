package explain

import (
	"context"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/doctor"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Origin says where the GPUs to judge by are from.
type Origin int

// The origins.
const (
	FromFlags Origin = iota
	FromLog
	FromThisMachine
)

// Result is a log with what could be found out about it here.
type Result struct {
	Log     Log
	Local   Local
	Machine gpu.Machine
	Origin  Origin
	// Judged is nil unless some of the log's files are on this machine. Faults are in how those load.
	Judged *verdict.Result
	Faults []doctor.Fault
	// Suspects are the findings that may explain the error, and LeftOut counts the others.
	Suspects []verdict.Finding
	LeftOut  int
	// InStack is true if the stack passes through the suspects.
	InStack bool
}

// Investigate scans and judges the log's files that are on this machine.
func (r *Result) Investigate(ctx context.Context, session *source.Session) error {
	whole := new(inventory.Inventory)
	for _, root := range r.Local.Environments {
		inv, resolved := session.Environment(ctx, root)
		if r.Log.Needs(Doctor) {
			r.Faults = append(r.Faults, doctor.Faults(resolved, false)...)
		}
		whole.Add(inv)
	}
	for _, file := range r.Local.Loose {
		isScanned := func(pkg inventory.Package) bool {
			return pkg.Outside && len(pkg.Files) > 0 && pkg.Files[0].Path == file
		}
		if !slices.ContainsFunc(whole.Packages, isScanned) {
			whole.Add(session.File(ctx, file))
		}
	}
	whole.Finish()
	if len(r.Local.Environments)+len(whole.Packages)+len(whole.Problems) > 0 {
		// Whatever explains the error is a culprit, however mild.
		r.Judged = verdict.Judge(whole, r.Machine.Targets, verdict.Policy{FailOn: verdict.FailOnJIT})
		r.chooseSuspects()
	}
	return ctx.Err()
}

// chooseSuspects keeps the findings on the files in the stack. If there are none, the library that failed
// may have been called earlier, since CUDA reports errors late, so any other finding is a suspect.
func (r *Result) chooseSuspects() {
	compilesPTX := slices.ContainsFunc(r.Log.Errors, func(e Diagnosis) bool { return strings.Contains(e.Error, "PTX JIT") })
	all := slices.DeleteFunc(slices.Clone(r.Judged.Findings), func(f verdict.Finding) bool { return f.Status == verdict.JIT && !compilesPTX })
	r.Suspects = all
	for _, involved := range []func(source, file string) bool{r.Local.InFrames, r.Local.inImports} {
		some := slices.DeleteFunc(slices.Clone(all), func(f verdict.Finding) bool {
			return !f.Gates || !slices.ContainsFunc(f.Cases, func(c verdict.Case) bool { return involved(f.Package.Source, c.File.Path) })
		})
		if len(some) > 0 {
			r.Suspects, r.InStack, r.LeftOut = some, true, len(all)-len(some)
			return
		}
	}
}

// HasCulprit reports whether a package or a library is to blame.
func (r *Result) HasCulprit() bool {
	return slices.ContainsFunc(r.Faults, doctor.Fault.Gates) || slices.ContainsFunc(r.Suspects, func(f verdict.Finding) bool { return f.Gates })
}

// ExitCode is 1 if there is a culprit, and 2 if the files are here but could not all be judged.
func (r *Result) ExitCode() int {
	if r.Judged == nil {
		return 0
	}
	lacksGPU := len(r.Machine.Problems) > 0 || len(r.Machine.Targets) == 0 && r.Log.Needs(Check)
	return command.ExitCode(r.HasCulprit(), lacksGPU || !r.Judged.ReadAll() || len(r.Suspects) > 0)
}

// Elsewhere lists what to check on the machine that the log is from: its environments, or else its libraries.
func (r *Result) Elsewhere() []string {
	const mostNamed = 4
	if len(r.Local.Missing) > 0 {
		return r.Local.Missing
	}
	files := slices.DeleteFunc(slices.Clone(r.Log.Libraries), func(file string) bool { return !strings.Contains(file, "/") || isSystemLibrary(file) })
	return files[:min(len(files), mostNamed)]
}
