package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

type uvPackage struct {
	Name, Version string
	Source        map[string]string
	Wheels        []lockedWheel
	Markers       []string `toml:"resolution-markers"`
	Dependencies  []uvDependency
	Optional      map[string][]uvDependency `toml:"optional-dependencies"`
	Groups        map[string][]uvDependency `toml:"dev-dependencies"`
}

// uvDependency has a version and a source only where the name is locked more than once.
type uvDependency struct {
	Name, Version, Marker string
	Source                map[string]string
	Extra                 []string
}

type uvLock struct {
	Version   int
	Requires  string   `toml:"requires-python"`
	Supported []string `toml:"supported-markers"`
	Manifest  struct {
		Members []string
		// Requirements are those of a locked script.
		Requirements []uvDependency
	}
	Package []*uvPackage

	byName map[string][]*uvPackage
}

// defaultGroup is what `uv sync` installs unasked.
const defaultGroup = "dev"

func parseUVLock(source Source, selection Selection) (*Plan, error) {
	var lock uvLock
	if err := decodeTOML(source.Text, "uv.lock", &lock); err != nil {
		return nil, err
	}
	if lock.Version != 1 {
		return nil, fmt.Errorf("uv.lock version %d is not supported, only 1; try `uv export --format pylock.toml`", lock.Version)
	}
	lock.byName = map[string][]*uvPackage{}
	for _, pkg := range lock.Package {
		lock.byName[pkg.Name] = append(lock.byName[pkg.Name], pkg)
	}
	return forPython(lock.Requires, selection, func(in interpreter) (*Plan, error) {
		if err := in.checkPlatform(lock.Supported); err != nil {
			return nil, err
		}
		walk := uvWalk{lock: &lock, in: in, dir: source.dir(), plan: &Plan{}, seen: map[uvVisit]bool{}}
		optional := walk.fromRoots(append([]string{defaultGroup}, selection.Extras...))
		return walk.plan, walk.plan.checkExtras(optional, []string{defaultGroup}, selection)
	})
}

func (l *uvLock) isMember(pkg *uvPackage) bool {
	return slices.Contains(l.Manifest.Members, pkg.Name) || cmp.Or(pkg.Source["virtual"], pkg.Source["editable"]) == "."
}

// roots returns the workspace's members, and whatever nothing depends on.
func (l *uvLock) roots() []*uvPackage {
	needed := map[string]bool{}
	for _, dependency := range l.Manifest.Requirements {
		needed[dependency.Name] = true
	}
	for _, pkg := range l.Package {
		lists := slices.AppendSeq(slices.Collect(maps.Values(pkg.Optional)), maps.Values(pkg.Groups))
		for _, dependency := range slices.Concat(append(lists, pkg.Dependencies)...) {
			needed[dependency.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(l.Package), func(pkg *uvPackage) bool { return needed[pkg.Name] && !l.isMember(pkg) })
}

// uvWalk follows the dependencies that apply to one interpreter. A lock holds the packages of every platform.
type uvWalk struct {
	lock *uvLock
	in   interpreter
	dir  string
	plan *Plan
	seen map[uvVisit]bool
}

type uvVisit struct {
	pkg   *uvPackage
	extra string
}

// fromRoots walks the lock with the given extras and groups, and returns the names of all that its members have.
func (w *uvWalk) fromRoots(extras []string) (optional []string) {
	roots := w.lock.roots()
	w.in.extras = slices.Clone(extras)
	for _, root := range roots {
		for _, extra := range extras {
			// This is how markers name extras and groups that conflict with each other.
			suffix := fmt.Sprintf("-%d-%s-%s", len(root.Name), root.Name, extra)
			w.in.extras = append(w.in.extras, "extra"+suffix, "group"+suffix)
		}
	}
	w.follow(w.lock.Manifest.Requirements)
	for _, root := range roots {
		if !w.isForInterpreter(root) {
			continue
		}
		w.visit(root, nil)
		optional = slices.AppendSeq(slices.AppendSeq(optional, maps.Keys(root.Optional)), maps.Keys(root.Groups))
		for _, extra := range extras {
			w.follow(slices.Concat(root.Optional[extra], root.Groups[extra]))
		}
	}
	return optional
}

func (w *uvWalk) isForInterpreter(pkg *uvPackage) bool {
	return len(pkg.Markers) == 0 || slices.ContainsFunc(pkg.Markers, func(marker string) bool {
		ok, err := w.in.holds(marker)
		return ok || err != nil
	})
}

func (w *uvWalk) follow(dependencies []uvDependency) {
	for _, dependency := range dependencies {
		wanted, err := w.in.holds(dependency.Marker)
		if err != nil {
			w.plan.skip(dependency.Name, dependency.Version, err.Error())
		}
		if !wanted {
			continue
		}
		candidates := w.lock.byName[dependency.Name]
		i := slices.IndexFunc(candidates, func(pkg *uvPackage) bool {
			if dependency.Version == "" && dependency.Source == nil {
				return len(candidates) == 1 || w.isForInterpreter(pkg)
			}
			return cmp.Or(dependency.Version, pkg.Version) == pkg.Version && (dependency.Source == nil || maps.Equal(dependency.Source, pkg.Source))
		})
		if i < 0 {
			w.plan.skip(dependency.Name, dependency.Version, "the lock file needs it but does not list it")
			continue
		}
		w.visit(candidates[i], dependency.Extra)
	}
}

func (w *uvWalk) visit(pkg *uvPackage, extras []string) {
	for _, extra := range append([]string{""}, extras...) {
		if w.seen[uvVisit{pkg, extra}] {
			continue
		}
		w.seen[uvVisit{pkg, extra}] = true
		if extra == "" {
			w.add(pkg)
			w.follow(pkg.Dependencies)
		} else {
			w.follow(pkg.Optional[extra])
		}
	}
}

func (w *uvWalk) add(pkg *uvPackage) {
	switch {
	case pkg.Source["virtual"] != "":
	case w.lock.isMember(pkg):
		w.plan.noteProject(pkg.Name)
	case cmp.Or(pkg.Source["editable"], pkg.Source["directory"], pkg.Source["git"]) != "":
		w.plan.skip(pkg.Name, pkg.Version, sourceTree)
	default:
		wheels := slices.Clone(pkg.Wheels)
		for i := range wheels {
			// A local wheel's path is its source, or is relative to a local index.
			wheels[i].Path = cmp.Or(pkg.Source["path"], locate(pkg.Source["registry"], wheels[i].Path))
		}
		w.plan.addBestWheel(w.in, pkg.Name, pkg.Version, w.dir, wheels)
	}
}
