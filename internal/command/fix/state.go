package fix

import (
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// member is one package of an environment or a plan.
type member struct {
	plan.Artifact
	// files are those with GPU code, and incomplete is set if one could not be read.
	files      []inventory.File
	incomplete bool
	// layout is nil for one that is installed, or of which only the GPU code is known.
	layout *local.Layout
	// again marks one that is installed anew, for the sake of its files. ousts has the keys of their other owners, which go.
	again bool
	ousts []string
	// requested marks one that the user asked for. line is how, where a request says so.
	requested bool
	line      string
	// index is the only one that a wheel of it may come from, or "".
	index string
	// fixed marks one that no command of this kind can replace: a source tree, or what conda installed as pip sees it.
	fixed bool
	// named marks one that the printed command has to name, since nothing else leads the tool to this version.
	named bool
	// replaces is the name of the sibling whose place it took.
	replaces string
}

func keyOf(a plan.Artifact) string { return trial.Key(a.Kind, a.Name) }

func (m member) isSame(a plan.Artifact) bool { return m.Version == a.Version && m.Build == a.Build }

// asked is the requirement that the user wrote for it, if any.
func (m member) asked() spec.Requirement { return spec.Parse(spec.Kind(m.Kind), m.line) }

// pin is the spec of exactly this version and build.
func (m member) pin() string {
	if m.Kind == inventory.Conda {
		return strings.TrimSuffix(m.Name+"="+m.Version+"="+m.Build, "=")
	}
	return m.Name + m.asked().Extras + "==" + m.Version
}

// set holds the keys of members.
type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// state is a set of packages, with who needs whom.
type state struct {
	members map[string]member
	// needs has each member's requirements by the key of the package that they name, present or not.
	needs    map[string]map[string][]spec.Requirement
	neededBy map[string][]string
}

func newState(members map[string]member) *state {
	s := &state{members: members, needs: map[string]map[string][]spec.Requirement{}, neededBy: map[string][]string{}}
	// A part is a member's own requirements, or those of one of its extras.
	type part struct{ key, extra string }
	specs, seen := map[part][]spec.Requirement{}, map[part]bool{}
	var queue []part
	want := func(key string, r spec.Requirement) {
		for _, extra := range append(r.ExtraNames(), "") {
			if p := (part{key, spec.NormalName(extra)}); !seen[p] {
				seen[p], queue = true, append(queue, p)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		s.needs[key] = map[string][]spec.Requirement{}
		want(key, members[key].asked())
		for _, line := range members[key].Depends {
			r, extras := spec.Parse(spec.Kind(members[key].Kind), line), []string{""}
			if r.IsOnlyForExtras() {
				extras = r.ForExtras()
			}
			for _, extra := range extras {
				p := part{key, spec.NormalName(extra)}
				specs[p] = append(specs[p], r)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		key := queue[0].key
		for _, r := range specs[queue[0]] {
			needed := trial.Key(members[key].Kind, r.Name)
			want(needed, r)
			if needed == key {
				continue
			}
			if len(s.needs[key][needed]) == 0 {
				s.neededBy[needed] = append(s.neededBy[needed], key)
			}
			s.needs[key][needed] = append(s.needs[key][needed], r)
		}
	}
	return s
}

// withStandIn adds a package with no version, so that a search has something to replace.
func (s *state) withStandIn(a plan.Artifact) *state {
	members := maps.Clone(s.members)
	members[keyOf(a)] = member{Artifact: a}
	return newState(members)
}

func (s *state) keys() []string { return slices.Sorted(maps.Keys(s.members)) }

// needed lists the packages that a member requires.
func (s *state) needed(key string) []string { return slices.Sorted(maps.Keys(s.needs[key])) }

func (s *state) has(key string) bool {
	_, present := s.members[key]
	return present
}

func (s *state) isOusted(key string) bool {
	return slices.ContainsFunc(s.keys(), func(other string) bool { return slices.Contains(s.members[other].ousts, key) })
}

// isRoot reports whether a member is there for its own sake.
func (s *state) isRoot(key string) bool { return s.members[key].requested || len(s.neededBy[key]) == 0 }

// above returns some members and all that need them. below returns them and all that they need.
func (s *state) above(keys ...string) set {
	return s.reach(keys, func(key string) []string { return s.neededBy[key] })
}

func (s *state) below(keys ...string) set {
	return s.reach(keys, s.needed)
}

func (s *state) reach(start []string, next func(key string) []string) set {
	reached := set{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if key := queue[0]; s.has(key) && !reached[key] {
			reached[key], queue = true, append(queue, next(key)...)
		}
	}
	return reached
}

// admits reports whether one member's requirements on a package allow a version. Markers are not
// evaluated: of the requirements that have one, any will do.
func admits(specs []spec.Requirement, version string) bool {
	var marked, markedAdmits bool
	for _, r := range specs {
		switch {
		case r.Marker != "":
			marked, markedAdmits = true, markedAdmits || r.Admits(version)
		case !r.Admits(version):
			return false
		}
	}
	return !marked || markedAdmits
}

// suits reports whether a member accepts the version of another that is present.
func (s *state) suits(dependent, needed string) bool {
	return !s.has(needed) || admits(s.needs[dependent][needed], s.members[needed].Version)
}

// isPinned reports whether another member needs exactly one version of this one.
func (s *state) isPinned(key string) bool {
	return slices.ContainsFunc(s.neededBy[key], func(dependent string) bool {
		return slices.ContainsFunc(s.needs[dependent][key], spec.Requirement.IsExact)
	})
}

// asPackage gives a member the form that a scan would.
func (s *state) asPackage(key string) inventory.Package {
	m := s.members[key]
	pkg := inventory.Package{
		Name: m.Name, Version: m.Version, Build: m.Build, Kind: m.Kind, Files: slices.Clone(m.files), Incomplete: m.incomplete,
	}
	for _, needed := range s.needed(key) {
		pkg.Depends = append(pkg.Depends, s.needs[key][needed][0].Name)
	}
	return pkg
}

// inventory is what a scan would find once the state is installed.
func (s *state) inventory(name string, prefix remote.Prefix) *inventory.Inventory {
	inv := &inventory.Inventory{Packages: lists.Map(s.keys(), s.asPackage)}
	inv.AsSource(inventory.Source{Name: name, Kind: inventory.Plan})
	prefix.Link(inv, lists.Map(s.keys(), func(key string) plan.Artifact { return s.members[key].Artifact }),
		lists.Map(s.keys(), func(key string) remote.Result { return remote.Result{Layout: s.members[key].layout} }))
	inv.Finish()
	return inv
}

// learn takes a member's GPU code from its scan, and its dependencies too if the plan did not give them.
func (m *member) learn(scanned remote.Result) {
	if len(scanned.Packages) == 0 {
		return
	}
	pkg := scanned.Packages[0]
	m.files, m.incomplete, m.layout = pkg.Files, pkg.Incomplete, scanned.Layout
	if len(m.Depends) > 0 {
		return
	}
	for _, name := range pkg.Depends {
		m.Depends = append(m.Depends, name+"["+strings.Join(pkg.Wants[name], ",")+"]")
	}
	for _, extra := range slices.Sorted(maps.Keys(pkg.Extras)) {
		for _, name := range pkg.Extras[extra] {
			m.Depends = append(m.Depends, name+wantedOf(scanned.Layout, name, extra)+"; extra == '"+extra+"'")
		}
	}
}

// wantedOf returns the extras that one of a package's own asks of a dependency, as CuPy's ctk does of cuda-toolkit. Only its pins have them.
func wantedOf(layout *local.Layout, name, extra string) string {
	if layout == nil {
		return ""
	}
	for _, pin := range layout.Pins {
		if r := spec.ParsePip(pin.Requirement); r.Name == name && slices.Contains(r.ForExtras(), extra) {
			return r.Extras
		}
	}
	return ""
}
