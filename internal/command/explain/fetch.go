package explain

import (
	"context"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

// Fetched says which of a report's packages were looked for.
type Fetched struct {
	Read []Listed
	// Missing are those that no solver could find.
	Missing []Missing
	// Unlisted names the suspects of which the report gives no version.
	Unlisted []string
}

// Missing is a listed package that could not be fetched.
type Missing struct {
	Listed
	Reason string
}

// LocalVersion is the part of the version that names a build, such as "cu124", or "".
func (l Listed) LocalVersion() string {
	_, local, _ := strings.Cut(l.Version, "+")
	return local
}

// cleared reports whether the very build of a package was read whole. It may be called on nil.
func (f *Fetched) cleared(name string) bool {
	if f == nil {
		return false
	}
	family := familyOf(name)
	return slices.ContainsFunc(f.Read, func(read Listed) bool { return read.family == family && !read.InProse }) &&
		!slices.ContainsFunc(f.Missing, func(missing Missing) bool { return missing.family == family })
}

// fetcher reads a report's packages one at a time.
type fetcher struct {
	*Result
	online *source.Online
	// listed and results have an item for each package of the report. Those that are not read still tell its CUDA version.
	listed  plan.Plan
	results []remote.Result
	places  map[string]int
	asked   map[string]bool
}

// fetch reads the suspects, then what they depend on, and stops at the first that cannot run.
func (r *Result) fetch(ctx context.Context, online *source.Online) {
	r.Fetched = &Fetched{}
	f := fetcher{Result: r, online: online, places: map[string]int{}, asked: map[string]bool{}}
	for _, row := range r.Log.rows {
		f.place(row)
	}
	f.judgeAll()
	if len(r.Machine.Targets) == 0 {
		return
	}
	leads := r.traced()
	hasTrace := len(leads) > 0
	if !hasTrace {
		leads = r.Log.Leads
	}
	for _, d := range r.Log.Errors {
		if d.Library != "" && f.read(ctx, r.Log.fetchable(d.Library)) {
			return
		}
	}
	for _, lead := range leads {
		listed := r.Log.fetchable(lead.Name)
		if len(listed) == 0 && lead.Clue <= OwnWords && !isProgram(lead.Name) {
			r.Fetched.Unlisted = append(r.Fetched.Unlisted, lead.Name)
		}
		if f.read(ctx, listed) {
			return
		}
	}
	for needed := f.dependencies(); len(needed) > 0; needed = f.dependencies() {
		if f.read(ctx, needed) {
			return
		}
	}
	// The platform's libraries serve a suspect that could not be read, or that does not declare them.
	f.read(ctx, lists.Filter(r.Log.rows, func(row Listed) bool { return !hasTrace || vendors.IsPlatformPackage(row.Name) }))
}

func (f *fetcher) place(pkg Listed) int {
	name := spec.NormalName(pkg.Name)
	if _, known := f.places[name]; !known {
		f.places[name] = len(f.results)
		f.results = append(f.results, remote.Result{})
		f.listed.Artifacts = append(f.listed.Artifacts, plan.Artifact{Name: pkg.Name, Version: pkg.Version})
	}
	return f.places[name]
}

func (f *fetcher) judgeAll() { f.judge(remote.Combine("the report", &f.listed, f.results)) }

// read scans some packages in turn, and reports whether the search is over.
func (f *fetcher) read(ctx context.Context, packages []Listed) (isOver bool) {
	packages = slices.DeleteFunc(slices.Clone(packages), func(pkg Listed) bool { return f.asked[pkg.Name] })
	if len(packages) == 0 {
		return false
	}
	found := f.lookUp(ctx, packages)
	for _, pkg := range packages {
		f.asked[pkg.Name] = true
		artifact, ok := found.Find(pkg.Name)
		if !ok {
			artifact, ok = f.sameBuildOnTheIndex(ctx, pkg)
		}
		if !ok {
			f.Fetched.Missing = append(f.Fetched.Missing, Missing{pkg, whySkipped(found, pkg.Name)})
			continue
		}
		at := f.place(pkg)
		f.listed.Artifacts[at], f.results[at] = artifact, f.online.Reader.Artifacts(ctx, []plan.Artifact{artifact})[0]
		if len(f.results[at].Problems) == 0 {
			f.Fetched.Read = append(f.Fetched.Read, pkg)
		}
		f.judgeAll()
		if ctx.Err() != nil || f.knows() {
			return true
		}
	}
	return ctx.Err() != nil
}

// knows is true once a package cannot run at all, or the one that the error itself points at runs only in part.
func (f *fetcher) knows() bool {
	return f.HasProof() && (f.Suspects[0].Status == grade.Fail || f.Culprits[0].Clue <= PythonFrame)
}

// lookUp finds the files of some packages. Those that it cannot find are skipped, with the reason.
func (f *fetcher) lookUp(ctx context.Context, packages []Listed) *plan.Plan {
	conda, pip := &plan.CondaRequest{}, &plan.PipRequest{NoDeps: true}
	for _, pkg := range packages {
		if pkg.Build != "" {
			conda.Pins = append(conda.Pins, pkg.Pin)
		} else {
			pip.Requirements = append(pip.Requirements, plan.Requirement{Name: pkg.Name, Line: pkg.Name + "==" + pkg.Version})
		}
	}
	found := &plan.Plan{}
	ask := func(request *plan.Plan) {
		answer, err := f.online.Solver.Resolve(ctx, request)
		if err != nil {
			answer = &plan.Plan{Skipped: []plan.Skipped{{Reason: err.Error()}}}
		}
		found.Add(answer)
	}
	if len(conda.Pins) > 0 {
		ask(&plan.Plan{Conda: conda})
	}
	if len(pip.Requirements) > 0 {
		ask(&plan.Plan{Pip: pip})
	}
	return found
}

// whySkipped falls back on the failure of a whole request, which has no name.
func whySkipped(p *plan.Plan, name string) string {
	for _, wanted := range []string{spec.NormalName(name), ""} {
		for _, skipped := range p.Skipped {
			if spec.NormalName(skipped.Name) == wanted {
				return remote.OneLine(skipped.Reason)
			}
		}
	}
	return "the solver did not offer it"
}

var (
	cudaBuild   = lazy.Regexp(`^cu(\d\d)(\d)$`)
	cudaRuntime = lazy.Regexp(`^nvidia-cuda-runtime(?:-cu\d+)?$`)
)

// sameBuildOnTheIndex finds 2.5.1+cu124 where it is called 2.5.1, as public indexes take no local versions.
// It is the same build if it pulls in that CUDA runtime.
func (f *fetcher) sameBuildOnTheIndex(ctx context.Context, pkg Listed) (plan.Artifact, bool) {
	cuda := cudaBuild().FindStringSubmatch(pkg.LocalVersion())
	if cuda == nil || pkg.Build != "" {
		return plan.Artifact{}, false
	}
	public, _, _ := strings.Cut(pkg.Version, "+")
	request := &plan.PipRequest{Requirements: []plan.Requirement{{Name: pkg.Name, Line: pkg.Name + "==" + public}}}
	solved, err := f.online.Solver.Resolve(ctx, &plan.Plan{Pip: request})
	if err != nil {
		return plan.Artifact{}, false
	}
	isThatRuntime := func(a plan.Artifact) bool {
		version, _ := arch.ParseVersion(a.Version)
		return cudaRuntime().MatchString(spec.NormalName(a.Name)) && version.String() == cuda[1]+"."+cuda[2]
	}
	artifact, found := solved.Find(pkg.Name)
	return artifact, found && slices.ContainsFunc(solved.Artifacts, isThatRuntime)
}

// dependencies returns the rows that the packages read so far need, those that are known to have GPU code first.
func (f *fetcher) dependencies() []Listed {
	needed := map[string]bool{}
	for _, result := range f.results {
		for _, pkg := range result.Packages {
			for _, name := range pkg.Depends {
				needed[spec.NormalName(name)] = true
			}
		}
	}
	var known, others []Listed
	for _, row := range f.Log.rows {
		switch {
		case f.asked[row.Name] || !needed[spec.NormalName(row.Name)] || isBystander(row.Name) || row.Name == "python":
		case lookupPackage(row.Name) != nil:
			known = append(known, row)
		default:
			others = append(others, row)
		}
	}
	return append(known, others...)
}
