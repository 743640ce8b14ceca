package fix

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// index is a solver that backtracks, over packages in a folder. Its messages name no package, so nothing can steer by them.
type index struct {
	kind inventory.PackageKind
	// listed has the packages that it offers, newest first, and all also those that are only installed.
	listed, all []plan.Artifact
	// hidesDepends makes it answer as uv does, and as conda does for what it has cached.
	hidesDepends bool
	// interrupts has the user press Ctrl-C as the search begins.
	interrupts bool
	// asked, unless nil, has the lines of a request, of which the packages are then the solution.
	asked  []string
	solves int
}

// libraries has real ones that do and do not run on a V100.
var libraries = map[string]string{"good": "sass_only.so", "bad": "sm120.so"}

// newIndex takes lines of NAME VERSION good|bad|- DEPENDENCY..., newest first. A star before a name keeps it off the index.
func newIndex(t *testing.T, kind inventory.PackageKind, lines string) *index {
	x, folder := &index{kind: kind}, t.TempDir()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fields := strings.Fields(line)
		name, isUnlisted := strings.CutPrefix(fields[0], "*")
		a, files := plan.Artifact{Kind: kind, Name: name, Version: fields[1], Depends: fields[3:]}, packagetest.Files{}
		if library := libraries[fields[2]]; library != "" {
			stem, _, _ := strings.Cut(name, "_cu")
			files["lib/lib"+stem+".so"] = must(os.ReadFile("../../../testdata/fixtures/" + library))
		}
		file, data := name+"-"+a.Version+"-py3-none-any.whl", packagetest.Wheel(name, a.Version, a.Depends, files)
		if kind == inventory.Conda {
			a.Build = "0"
			file, data = name+"-"+a.Version+"-0.conda", packagetest.Conda(name, a.Version, a.Build, a.Depends, files)
		}
		a.URL = filepath.Join(folder, file)
		must(0, os.WriteFile(a.URL, data, 0o600))
		if x.all = append(x.all, a); !isUnlisted {
			x.listed = append(x.listed, a)
		}
	}
	return x
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (x *index) matches(line string, a plan.Artifact) bool {
	r := spec.Parse(spec.Kind(x.kind), line)
	if r.Build != "" {
		r.Range = "=" + r.Range // With a build, conda's = is exact.
	}
	return spec.SameName(r.Name, a.Name) && r.Admits(a.Version)
}

func (x *index) SearchIn(_ context.Context, _ []string, line string) ([]plan.Artifact, error) {
	return slices.DeleteFunc(slices.Clone(x.listed), func(a plan.Artifact) bool { return !x.matches(line, a) }), nil
}

func (x *index) CUDA() arch.Version { return arch.Version{} }

func (x *index) Resolve(ctx context.Context, request *plan.Plan) (*plan.Plan, error) {
	x.solves++
	var asked []string
	pip := &plan.PipRequest{}
	if request.Pip != nil {
		pip = request.Pip
	} else {
		asked = request.Conda.Specs
	}
	for _, requirement := range pip.Requirements {
		asked = append(asked, requirement.Line)
	}
	answer := &plan.Plan{}
	for _, line := range asked {
		// As the real one does, it sets aside a wheel that is not there at all.
		if found, _ := x.SearchIn(ctx, nil, line); len(found) == 0 && request.Pip != nil {
			name := spec.ParsePip(line).Name
			answer.Skipped = append(answer.Skipped, plan.Skipped{Name: name})
			pip = &plan.PipRequest{NoDeps: pip.NoDeps, Constraints: pip.Constraints, Without: append(slices.Clone(pip.Without), name)}
		}
	}
	chosen, ok := x.choose(asked, nil, pip)
	if !ok {
		return nil, &solver.Error{Message: "no", Unsatisfiable: true}
	}
	for _, a := range chosen {
		if x.hidesDepends {
			a.Depends = nil
		}
		answer.Artifacts = append(answer.Artifacts, a)
	}
	return answer, nil
}

func (x *index) choose(pending []string, chosen []plan.Artifact, pip *plan.PipRequest) ([]plan.Artifact, bool) {
	if len(pending) == 0 {
		return chosen, true
	}
	name := spec.Parse(spec.Kind(x.kind), pending[0]).Name
	if slices.Contains(pip.Without, name) {
		return x.choose(pending[1:], chosen, pip)
	}
	if a, isChosen := (&plan.Plan{Artifacts: chosen}).Find(name); isChosen && x.matches(pending[0], a) {
		return x.choose(pending[1:], chosen, pip)
	} else if isChosen {
		return nil, false
	}
	for _, a := range x.listed {
		refuses := func(line string) bool { return spec.ParsePip(line).Name == name && !x.matches(line, a) }
		if !x.matches(pending[0], a) || slices.ContainsFunc(pip.Constraints, refuses) {
			continue
		}
		further := slices.Concat(pending[1:], a.Depends)
		if pip.NoDeps {
			further = pending[1:]
		}
		if all, ok := x.choose(further, append(slices.Clone(chosen), a), pip); ok {
			return all, true
		}
	}
	return nil, false
}

// mend runs fix for a V100, on an environment of packages such as "net==3.0".
func (x *index) mend(t *testing.T, installed string, limit int) *Result {
	session := must(source.Open(source.Options{Getenv: func(string) string { return "" }, NoCache: true, Offline: true}))
	defer session.Close()
	online := must(session.Online())
	setup := &Setup{Name: "env", Form: Installed, members: map[string]member{}}
	for line := range strings.FieldsSeq(installed) {
		m := member{Artifact: x.all[slices.IndexFunc(x.all, func(a plan.Artifact) bool { return x.matches(line, a) })]}
		if x.asked != nil {
			setup.Form, m.Depends = Request, nil // as from uv, which does not say what a package requires
			m.line, m.requested = lists.Find(x.asked, func(line string) bool { return spec.ParsePip(line).Name == m.Name })
		}
		m.learn(online.Reader.Screen(t.Context(), []plan.Artifact{m.Artifact}, nil)[0])
		if x.asked == nil {
			m.layout = nil // It is installed.
		}
		m.URL = ""
		setup.add(m)
	}
	rules := trial.Rules{Targets: must(arch.ParseTargets("v100", "")), MaxVersions: limit, MaxBytes: 1e9, MayGuess: true}
	trier := trial.New(rules, online)
	trier.Solver = x
	result := Diagnose(rules, newState(setup.members).inventory(setup.Name, remote.Prefix{}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if x.interrupts {
		cancel()
	}
	result.Mend(ctx, trier, setup, online)
	return result
}
