package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
)

type uvPackage struct {
	Name, Version string
	Source        map[string]string
	Wheels        []lockedWheel
	Markers       []string `toml:"resolution-markers"`
	DefaultGroups any      `toml:"default-groups"`
	Dependencies  []uvDependency
	Optional      map[string][]uvDependency `toml:"optional-dependencies"`
	Groups        map[string][]uvDependency `toml:"dev-dependencies"`
}

func (p *uvPackage) unread() Skipped { return unreadEntry(p.Name, p.Version) }

func (p *uvPackage) isTop() bool { return cmp.Or(p.Source["virtual"], p.Source["editable"]) == "." }

// uvDependency has a version and a source only where the name is locked more than once.
type uvDependency struct {
	Name, Version, Marker string
	Source                map[string]string
	// A package's dependencies have Extra. Those of the manifest have Extras and Specifier.
	Extra, Extras []string
	Specifier     string
}

func (d uvDependency) extras() []string { return slices.Concat(d.Extra, d.Extras) }

type uvLock struct {
	Version   int
	Requires  string   `toml:"requires-python"`
	Supported []string `toml:"supported-markers"`
	// Manifest has the requirements of a script, and the groups of a root that is no project.
	Manifest struct {
		Members       []string
		Requirements  []uvDependency
		Groups        map[string][]uvDependency `toml:"dependency-groups"`
		DefaultGroups any                       `toml:"default-groups"`
	}
	Package []*uvPackage

	byName  map[string][]*uvPackage
	members names
}

func parseUVLock(source Source, selection Selection) (*Plan, error) {
	var lock uvLock
	if err := decodeTOML(source.Text, "uv.lock", &lock); err != nil {
		return nil, err
	}
	if lock.Version != 1 {
		return nil, fmt.Errorf("uv.lock version %d is not supported, only 1; try `uv export --format pylock.toml`", lock.Version)
	}
	lock.byName, lock.members = map[string][]*uvPackage{}, nameSet(lock.Manifest.Members)
	for _, pkg := range lock.Package {
		lock.byName[pkg.Name] = append(lock.byName[pkg.Name], pkg)
	}
	project := &pyproject{}
	if !strings.HasSuffix(source.Path, ".py.lock") {
		project = source.pyproject()
	}
	roots := lock.roots()
	extras, groups := lock.optionalParts(roots)
	// An older uv keeps the setting out of the lock.
	defaults := uvDefaultGroups(groups, cmp.Or(lock.top().DefaultGroups, lock.Manifest.DefaultGroups, project.Tool.UV.DefaultGroups))
	return forPython(lock.Requires, source.pinnedPython(), selection, func(p *Plan, in interpreter) error {
		if err := in.checkPlatform(lock.Supported); err != nil {
			return err
		}
		walk := uvWalk{lock: &lock, in: in, extras: nameSet(selection.Extras), groups: nameSet(selection.Extras, defaults)}
		walk.run(roots)
		account(p, lock.Package, func(pkg *uvPackage) outcome { return walk.outcome(pkg, source.dir()) })
		slices.Concat(walk.missing, lock.outdated(*project, in, selection, defaults)).addTo(p)
		return p.checkExtras(slices.Concat(extras, groups), append(defaults, "dev"), selection)
	})
}

func (l *uvLock) isMember(pkg *uvPackage) bool { return l.members.has(pkg.Name) || pkg.isTop() }

// roots returns the workspace's members, and whatever nothing depends on.
func (l *uvLock) roots() []*uvPackage {
	all := slices.AppendSeq([][]uvDependency{l.Manifest.Requirements}, maps.Values(l.Manifest.Groups))
	for _, pkg := range l.Package {
		all = slices.AppendSeq(slices.AppendSeq(append(all, pkg.Dependencies), maps.Values(pkg.Optional)), maps.Values(pkg.Groups))
	}
	needed := lists.Set(slices.Concat(all...), func(d uvDependency) string { return d.Name })
	return slices.DeleteFunc(slices.Clone(l.Package), func(pkg *uvPackage) bool { return needed[pkg.Name] && !l.isMember(pkg) })
}

func (l *uvLock) optionalParts(roots []*uvPackage) (extras, groups []string) {
	groups = sortedKeys(l.Manifest.Groups)
	for _, root := range roots {
		extras, groups = append(extras, sortedKeys(root.Optional)...), append(groups, sortedKeys(root.Groups)...)
	}
	return extras, groups
}

// top returns the project itself, or an empty package.
func (l *uvLock) top() *uvPackage {
	if i := slices.IndexFunc(l.Package, (*uvPackage).isTop); i >= 0 {
		return l.Package[i]
	}
	return &uvPackage{}
}

// uvDefaultGroups returns what `uv sync` installs unasked.
func uvDefaultGroups(groups []string, setting any) []string {
	switch setting {
	case nil:
		return []string{"dev"}
	case "all":
		return slices.Clip(groups)
	}
	return slices.Clip(asStrings(setting))
}

// uvWalk follows the dependencies that apply to one interpreter. A lock holds the packages of every platform.
type uvWalk struct {
	lock *uvLock
	// in has the extras and groups that are in force, by the names that markers give them.
	in interpreter
	// extras and groups are those that were chosen for the roots.
	extras, groups names
	seen           map[uvVisit]bool
	missing        several
}

type uvVisit struct {
	pkg   *uvPackage
	extra string
}

// conflictName is how a marker names an extra or a group that conflicts with another.
func conflictName(kind, pkg, part string) string {
	return fmt.Sprintf("%s-%d-%s-%s", kind, len(pkg), pkg, part)
}

// run walks again while that turns on further extras, since a marker that was already passed may ask for one.
func (w *uvWalk) run(roots []*uvPackage) {
	for _, root := range roots {
		w.in.extras.add(conflictName("project", root.Name, ""))
		for extra := range w.extras {
			w.in.extras.add(conflictName("extra", root.Name, extra))
		}
		for group := range w.groups {
			w.in.extras.add(conflictName("group", root.Name, group))
		}
	}
	const mostWalks = 10
	for range mostWalks {
		before := len(w.in.extras)
		w.seen, w.missing = map[uvVisit]bool{}, nil
		w.follow(w.lock.Manifest.Requirements)
		w.followChosen(w.lock.Manifest.Groups, w.groups)
		for _, root := range roots {
			if w.isForInterpreter(root) {
				w.visit(root, nil)
				w.followChosen(root.Optional, w.extras)
				w.followChosen(root.Groups, w.groups)
			}
		}
		if len(w.in.extras) == before {
			return
		}
	}
}

func (w *uvWalk) followChosen(parts map[string][]uvDependency, chosen names) {
	for _, name := range sortedKeys(parts) {
		if chosen.has(name) {
			w.follow(parts[name])
		}
	}
}

func (w *uvWalk) isForInterpreter(pkg *uvPackage) bool {
	return len(pkg.Markers) == 0 || slices.ContainsFunc(pkg.Markers, w.in.mayHold)
}

// wants evaluates a dependency's marker with its own extras turned on, as uv does. They stay on if it holds.
func (w *uvWalk) wants(dependency uvDependency) bool {
	var added []string
	for _, extra := range dependency.extras() {
		if name := conflictName("extra", dependency.Name, extra); !w.in.extras.has(name) {
			w.in.extras.add(name)
			added = append(added, name)
		}
	}
	wanted, err := w.in.holds(dependency.Marker)
	if err != nil {
		w.missing = append(w.missing, skipped(dependency.Name, dependency.Version, err.Error()))
	}
	if !wanted {
		for name := range nameSet(added) {
			delete(w.in.extras, name)
		}
	}
	return wanted
}

func (w *uvWalk) follow(dependencies []uvDependency) {
	for _, dependency := range dependencies {
		if !w.wants(dependency) {
			continue
		}
		found := false
		for _, pkg := range w.lock.byName[dependency.Name] {
			if w.isMeant(pkg, dependency) {
				w.visit(pkg, dependency.extras())
				found = true
			}
		}
		if !found {
			w.missing = append(w.missing, skipped(dependency.Name, dependency.Version, "the lock file needs it but does not list it"))
		}
	}
}

func (w *uvWalk) isMeant(pkg *uvPackage, dependency uvDependency) bool {
	if dependency.Version == "" && dependency.Source == nil {
		return len(w.lock.byName[pkg.Name]) == 1 || w.isForInterpreter(pkg) && meets(pkg.Version, dependency.Specifier)
	}
	return cmp.Or(dependency.Version, pkg.Version) == pkg.Version &&
		(dependency.Source == nil || maps.Equal(dependency.Source, pkg.Source))
}

func (w *uvWalk) visit(pkg *uvPackage, extras []string) {
	if !w.seen[uvVisit{pkg, ""}] {
		w.seen[uvVisit{pkg, ""}] = true
		w.follow(pkg.Dependencies)
	}
	for _, extra := range extras {
		if !w.seen[uvVisit{pkg, extra}] {
			w.seen[uvVisit{pkg, extra}] = true
			w.followChosen(pkg.Optional, nameSet([]string{extra}))
		}
	}
}

func (w *uvWalk) outcome(pkg *uvPackage, dir string) outcome {
	switch {
	case !w.seen[uvVisit{pkg, ""}]:
		return notInstalled
	case pkg.Source["virtual"] != "":
		return noPackage
	case w.lock.isMember(pkg):
		return ownProject(pkg.Name)
	case cmp.Or(pkg.Source["editable"], pkg.Source["directory"], pkg.Source["git"]) != "":
		return skipped(pkg.Name, pkg.Version, sourceTree)
	}
	wheels := slices.Clone(pkg.Wheels)
	for i := range wheels {
		// A local wheel's path is its source, or is relative to a local index.
		wheels[i].Path = cmp.Or(pkg.Source["path"], locate(pkg.Source["registry"], wheels[i].Path))
	}
	return w.in.bestWheel(pkg.Name, pkg.Version, dir, wheels)
}
