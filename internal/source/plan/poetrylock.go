package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

type poetryPackage struct {
	Name, Version string
	Optional      bool
	// Groups and Markers came with version 2.1. Markers is one marker, or one for each group.
	Groups       []string
	Markers      any
	Files        []lockedWheel
	Dependencies table
	Source       struct{ Type, URL string }
}

func (p *poetryPackage) unread() Skipped { return unreadEntry(p.Name, p.Version) }

// poetryLock names each package's files and index, but not their addresses. The solver looks those up.
type poetryLock struct {
	Package  []*poetryPackage
	Extras   map[string][]string
	Metadata struct {
		Version string `toml:"lock-version"`
		Python  string `toml:"python-versions"`
		Hash    string `toml:"content-hash"`
		// Files is where version 1 keeps them.
		Files map[string][]lockedWheel
	}

	byName map[string][]*poetryPackage
}

func parsePoetryLock(source Source, selection Selection) (*Plan, error) {
	var lock poetryLock
	if err := decodeTOML(source.Text, "poetry.lock", &lock); err != nil {
		return nil, err
	}
	if lock.Metadata.Hash == "" {
		return nil, errors.New("damaged poetry.lock: the [metadata] at its end is missing")
	}
	if !meets(lock.Metadata.Version, "<3") {
		return nil, fmt.Errorf("poetry.lock version %q is not supported, only 1 and 2", lock.Metadata.Version)
	}
	project := source.pyproject()
	declared := project.dependencies()
	_, groups := optionalParts(declared)
	lock.byName = map[string][]*poetryPackage{}
	for _, pkg := range lock.Package {
		name := spec.NormalName(pkg.Name)
		lock.byName[name], groups = append(lock.byName[name], pkg), append(groups, pkg.Groups...)
	}
	groups = lists.SortedSet(groups)
	defaults := project.Tool.Poetry.defaultGroups(groups)
	return forPython(poetrySpecifiers(lock.Metadata.Python), source.pinnedPython(), selection, func(p *Plan, in interpreter) error {
		chosen := choose(declared, in, selection.Extras, defaults)
		in.extras = chosen.extras
		reached := lock.reach(in, lock.roots(declared, chosen, in))
		account(p, lock.Package, func(pkg *poetryPackage) outcome {
			if !pkg.isInstalled(in, chosen, reached[pkg]) {
				return notInstalled
			}
			return pkg.read(in, slices.Concat(pkg.Files, lock.Metadata.Files[pkg.Name]), source.dir())
		})
		lock.outdated(*project, chosen, in).addTo(p)
		return p.checkExtras(slices.Concat(sortedKeys(lock.Extras), groups), defaults, selection)
	})
}

// roots returns what the project asks for. Without its pyproject.toml, that may be anything but an extra's packages.
func (l *poetryLock) roots(declared []dependency, chosen choice, in interpreter) (roots []dependency) {
	for _, d := range declared {
		if chosen.has(d.part) && in.mayHold(d.marker) {
			d.specifiers = spec.ParsePip(d.spec).Range
			roots = append(roots, d)
		}
	}
	if len(declared) > 0 {
		return roots
	}
	var wanted []string
	for _, pkg := range l.Package {
		if !pkg.Optional {
			wanted = append(wanted, pkg.Name)
		}
	}
	for extra, members := range l.Extras {
		if chosen.extras.has(extra) {
			wanted = append(wanted, members...)
		}
	}
	for _, name := range wanted {
		roots = append(roots, dependency{name: leadingName().FindString(name)})
	}
	return roots
}

// reach follows the dependencies that apply. Before version 2.1, a lock has markers only on those.
func (l *poetryLock) reach(in interpreter, pending []dependency) map[*poetryPackage]bool {
	type visit struct {
		pkg    *poetryPackage
		extras string
	}
	reached, seen := map[*poetryPackage]bool{}, map[visit]bool{}
	for i := 0; i < len(pending); i++ {
		extras := spec.ParsePip(pending[i].spec).ExtraNames()
		for _, pkg := range l.candidates(pending[i]) {
			key := visit{pkg, strings.Join(extras, ",")}
			if seen[key] {
				continue
			}
			seen[key], reached[pkg] = true, true
			in.extras = nameSet(extras)
			for _, d := range poetryDependencies(part{}, pkg.Dependencies) {
				if in.mayHold(d.marker) {
					pending = append(pending, d)
				}
			}
		}
	}
	return reached
}

// candidates returns the locked versions that a dependency may mean. In doubt, that is all of them.
func (l *poetryLock) candidates(d dependency) []*poetryPackage {
	all := l.byName[spec.NormalName(d.name)]
	fitting := slices.DeleteFunc(slices.Clone(all), func(pkg *poetryPackage) bool { return !meets(pkg.Version, d.specifiers) })
	if len(fitting) == 0 {
		return all
	}
	return fitting
}

func (p *poetryPackage) isInstalled(in interpreter, chosen choice, isReached bool) bool {
	if len(p.Groups) == 0 {
		return isReached
	}
	return slices.ContainsFunc(p.Groups, func(group string) bool {
		marker, isCommon := p.Markers.(string)
		if !isCommon {
			marker = asTable(p.Markers).text(group)
		}
		isWanted := !p.Optional || isReached || strings.Contains(marker, "extra")
		return isWanted && chosen.groups.has(group) && in.mayHold(marker)
	})
}

func (p *poetryPackage) read(in interpreter, files []lockedWheel, dir string) outcome {
	var wheels []lockedWheel
	var hashes []string
	for _, file := range files {
		if strings.HasSuffix(file.fileName(), ".whl") {
			wheels = append(wheels, file)
		}
		if hash := file.artifact("", "", "").SHA256; hash != "" {
			hashes = append(hashes, hash)
		}
	}
	switch p.Source.Type {
	case "git", "directory":
		return skipped(p.Name, p.Version, sourceTree)
	case "url", "file":
		return Artifact{Kind: inventory.Pip, Name: p.Name, Version: p.Version, URL: locate(dir, p.Source.URL), SHA256: cmp.Or(hashes...)}
	case "", "legacy":
		if missing, ok := in.bestWheel(p.Name, p.Version, dir, wheels).(Skipped); ok && len(files) > 0 {
			return missing
		}
		return pipPin{p.Name, p.Version, p.Source.URL, hashes}
	}
	return nil
}
