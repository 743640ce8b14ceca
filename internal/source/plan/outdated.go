package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// A lock that no longer meets its manifest is not what will be installed: its tool locks again, or asks the user to.

func outdated(manifest, name, asked, locked string) Skipped {
	return Skipped{Name: name, Reason: fmt.Sprintf("%s asks for %s, and the lock file %s", manifest, asked, locked), Hint: "lock the project again"}
}

// unmet holds one entry of a manifest against the versions that are locked for it.
func unmet(manifest string, wanted spec.Requirement, versions []string) several {
	switch {
	case len(versions) == 0:
		return several{outdated(manifest, wanted.Name, "it", "does not list it")}
	case slices.Contains(versions, ""), slices.ContainsFunc(versions, wanted.Admits):
		return nil
	}
	return several{outdated(manifest, wanted.Name, wanted.Range, "has "+versions[0])}
}

// asked returns what a dependency asks for, and false if it is no package or does not apply.
func (d dependency) asked(chosen choice, in interpreter) (_ spec.Requirement, applies bool) {
	holds, err := in.holds(d.marker)
	wanted := spec.Requirement{Kind: spec.Pip, Name: d.name, Range: cmp.Or(d.specifiers, spec.ParsePip(d.spec).Range)}
	return wanted, d.name != "" && d.includes == nil && chosen.has(d.part) && holds && err == nil
}

// outdated leaves out uv's table, and the standard groups, which Poetry reads only from 2.2 on.
func (l *poetryLock) outdated(project pyproject, chosen choice, in interpreter) (all several) {
	project.Tool.UV, project.Groups = uvSettings{}, nil
	for _, d := range project.dependencies() {
		if wanted, applies := d.asked(chosen, in); applies {
			versions := lists.Map(l.byName[spec.NormalName(d.name)], func(pkg *poetryPackage) string { return pkg.Version })
			all = append(all, unmet("pyproject.toml", wanted, versions)...)
		}
	}
	return all
}

// outdated also compares indexes, since that is how a project changes from one CUDA's build to another's.
func (l *uvLock) outdated(project pyproject, in interpreter, selection Selection, groups []string) (all several) {
	if top := l.top(); !top.isTop() || !spec.SameName(top.Name, project.Project.Name) {
		return nil
	}
	project.Tool.Poetry = poetrySettings{} // uv does not read it
	uv, declared, replaced := project.Tool.UV, project.dependencies(), names{}
	for _, line := range asStrings(slices.Concat(uv.Overrides, uv.Excluded)) {
		replaced.add(leadingName().FindString(line))
	}
	r := projectReader{project: &project, in: in, chosen: choose(declared, in, selection.Extras, groups)}
	for _, d := range declared {
		wanted, applies := d.asked(r.chosen, in)
		if !applies || replaced.has(d.name) {
			continue
		}
		versions := lists.Map(l.byName[spec.NormalName(d.name)], func(pkg *uvPackage) string { return pkg.Version })
		source := r.uvSource(d.name)
		if source != nil && source.text("index") == "" {
			wanted.Range = "" // A file or a repository takes the range's place.
		}
		faults, index := unmet("pyproject.toml", wanted, versions), plainIndex(uv.indexURL(source.text("index"), ""))
		if faults == nil && selection.keepsUVIndex(source.text("index")) && fetch.IsURL(index) && l.hasFromElsewhere(d.name, index) {
			faults = several{outdated("pyproject.toml", d.name, "it from "+index, "has it from elsewhere")}
		}
		all = append(all, faults...)
	}
	return all
}

// keepsUVIndex is false if the user's variables put another in the place of a project's index, such as a mirror.
func (s Selection) keepsUVIndex(name string) bool {
	if name == "" || s.Getenv == nil {
		return name != ""
	}
	return s.Getenv("UV_NO_SOURCES") == "" && !strings.Contains(" "+s.Getenv("UV_INDEX")+" "+s.Getenv("UV_DEFAULT_INDEX"), " "+name+"=")
}

func (l *uvLock) hasFromElsewhere(name, index string) bool {
	return !slices.ContainsFunc(l.byName[spec.NormalName(name)], func(pkg *uvPackage) bool { return plainIndex(pkg.Source["registry"]) == index })
}

// plainIndex drops what differs between two spellings of one address.
func plainIndex(address string) string {
	return strings.ToLower(strings.TrimRight(fetch.Redact(address), "/"))
}

// outdatedPipfile misses only an entry that is a bare range, since Pipenv leaves out one whose marker does not hold.
func outdatedPipfile(source Source, packages []pipfilePackage) (all several) {
	var pipfile struct{ Packages table }
	_ = decodeTOML(source.neighbour("Pipfile"), "Pipfile", &pipfile) // Then there is nothing to compare.
	versions := map[string][]string{}
	for _, pkg := range packages {
		name := spec.NormalName(pkg.name)
		versions[name] = append(versions[name], strings.TrimLeft(pkg.Version, "="))
	}
	for _, key := range sortedKeys(pipfile.Packages) {
		bare := pipfile.Packages.text(key)
		wanted := spec.ParsePip(key + " " + cmp.Or(bare, asTable(pipfile.Packages[key]).text("version")))
		if locked := versions[spec.NormalName(wanted.Name)]; len(locked) > 0 || bare != "" && wanted.Marker == "" {
			all = append(all, unmet("Pipfile", wanted, locked)...)
		}
	}
	return all
}

// pixiAsks gathers the tables of one name, such as "dependencies", from the features of an environment.
// Within a feature, the entry for the most exact target stands.
func pixiAsks(manifest table, environment, subdir, key string) (all []table) {
	system, _, _ := strings.Cut(subdir, "-")
	for _, name := range sortedKeys(pixiFeatures(manifest, environment)) {
		feature := manifest
		if name != "" {
			feature = pixiFeature(manifest, name)
		}
		entries, targets := table{}, asTable(feature["target"])
		places := []table{feature, asTable(targets["unix"]), asTable(targets[system]), asTable(targets[subdir])}
		if system == "win" {
			places = slices.Delete(places, 1, 2)
		}
		for _, place := range places {
			maps.Copy(entries, asTable(place[key]))
		}
		all = append(all, entries)
	}
	return all
}

// pixiFeature takes a name as a set of names spells it.
func pixiFeature(manifest table, name string) table {
	for key, feature := range asTable(manifest["feature"]) {
		if spec.SameName(key, name) {
			return asTable(feature)
		}
	}
	return nil
}

// outdatedPixi does not miss a wheel that is not listed, since a conda package of another name may stand for it.
func outdatedPixi(manifest table, environment, subdir string, p *Plan) (all several) {
	type named struct {
		kind inventory.PackageKind
		name string
	}
	key := func(kind inventory.PackageKind, name string) named {
		if kind == inventory.Conda { // there, ruamel.yaml and ruamel_yaml are two packages
			return named{kind, strings.ToLower(name)}
		}
		return named{kind, spec.NormalName(name)}
	}
	locked, unread := map[named]Artifact{}, names{}
	for _, a := range p.Artifacts {
		locked[key(a.Kind, a.Name)] = a
	}
	for _, options := range pixiAsks(manifest, environment, subdir, "pypi-options") {
		for name := range asTable(options["dependency-overrides"]) {
			delete(locked, key(inventory.Pip, name))
		}
	}
	for _, entry := range p.Skipped {
		unread.add(entry.Name)
	}
	for _, part := range []struct {
		key   string
		kind  inventory.PackageKind
		order spec.Kind
	}{{"dependencies", inventory.Conda, spec.Conda}, {"pypi-dependencies", inventory.Pip, spec.Pip}} {
		for _, entries := range pixiAsks(manifest, environment, subdir, part.key) {
			for _, name := range sortedKeys(entries) {
				detail := asTable(entries[name])
				wanted := spec.Requirement{Kind: part.order, Name: name, Range: cmp.Or(entries.text(name), detail.text("version"))}
				a, isLocked := locked[key(part.kind, name)]
				fitsBuild, _ := path.Match(cmp.Or(detail.text("build"), "*"), a.Build) // conda's other patterns start with ^
				switch {
				case !isLocked && part.kind == inventory.Conda && wanted.Range != "" && !unread.has(name) && !strings.HasPrefix(name, "__"):
					all = append(all, unmet(pixiManifest, wanted, nil)...)
				case !isLocked:
				case !fitsBuild && !strings.HasPrefix(detail.text("build"), "^"):
					all = append(all, outdated(pixiManifest, name, "the build "+detail.text("build"), "has "+a.Build))
				default:
					all = append(all, unmet(pixiManifest, wanted, []string{a.Version})...)
				}
			}
		}
	}
	return all
}

const pixiManifest = "pixi's manifest"
