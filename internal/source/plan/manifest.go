package plan

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
)

// Manifest is what a project of uv, Poetry or pixi asks for, and where that is written.
type Manifest struct {
	// Tool is uv, poetry or pixi. Lock need not exist yet.
	Tool, File, Lock string
	// Own names the project itself, and the members of its workspace.
	Own []string
	// Declared leaves out what is for other platforms and Pythons.
	Declared []Declared
	// Pip has the project's indexes and constraints, and no requirements. Indexes has those of single packages, by name and version.
	Pip     PipRequest
	Indexes map[[2]string]string
	// Conflicts has uv's sets of parts that are never installed together.
	Conflicts [][]Part
	// Platforms are pixi's.
	Platforms []string
}

// Part is an extra, a group or a feature of pixi's. With no name, it is what every install has.
type Part struct {
	Name    string
	IsGroup bool
}

// Declared is one entry of a manifest. Its range is in pip's or conda's spelling, whatever the manifest's is.
type Declared struct {
	spec.Requirement
	Part Part
	// IsDefault means that the tool installs it unasked or, for pixi, that the chosen environment has it.
	IsDefault bool
	// Target is pixi's selector of platforms, such as linux-64 or unix.
	Target string
	// Index is the address of the only one that it may come from.
	Index string

	// File is the manifest, or that of a workspace's member. Path leads to the entry, by keys and places in lists.
	File string
	Path []string
	// Key leads to the key that is its name. It is nil for a string in a list.
	Key []string
	// HasSettings marks an entry that is a table, and IsRepeated one whose list has the package again.
	HasSettings, IsRepeated bool
	// Mentions are the other keys and strings that name it, as for its source.
	Mentions [][]string
}

// ToolOf names the tool that keeps a lock file or a pyproject.toml, or returns "". A tool finds its files only by their names.
func ToolOf(source Source) string {
	tool, isLock := strings.CutSuffix(filepath.Base(source.Path), ".lock")
	switch {
	case isLock && slices.Contains([]string{"uv", "poetry", "pixi"}, tool):
		return tool
	case tool != "pyproject.toml":
		return ""
	case source.neighbour("uv.lock") != "":
		return "uv"
	case source.neighbour("poetry.lock") != "", source.pyproject().Tool.Poetry.isUsed():
		return "poetry"
	case strings.Contains(source.neighbour("pyproject.toml"), "[tool.uv"):
		return "uv"
	}
	return ""
}

// ReadManifest reads the project that a file of ToolOf belongs to. It returns nil if there is none that the tool could change.
func ReadManifest(source Source, selection Selection) *Manifest {
	tool := ToolOf(source)
	m := &Manifest{Tool: tool, File: filepath.Join(source.dir(), "pyproject.toml"), Lock: filepath.Join(source.dir(), tool+".lock")}
	r := projectReader{requirementsReader: newRequirementsReader(source, selection), project: source.pyproject(), dir: source.dir()}
	r.in = r.interpreter()
	switch tool {
	case "":
		return nil
	case "pixi":
		m.readPixi(source, r)
	default:
		r.readSettings()
		m.Declared = r.declaredIn(m.File)
	}
	m.Pip, m.Own = r.request, []string{cmp.Or(r.project.Project.Name, r.project.Tool.Poetry.Name)}
	if tool == "uv" {
		m.readUV(source, r)
	}
	m.Declared = lists.Filter(m.Declared, func(d Declared) bool { return d.Name != "" && r.in.mayHold(d.Marker) })
	if len(m.Declared) == 0 {
		return nil
	}
	return m
}

// MayHold evaluates a marker for the selected platform and Python. In doubt, it holds.
func (s Selection) MayHold(marker string) bool {
	return newRequirementsReader(Source{}, s).interpreter().mayHold(marker)
}

func under(path []string, keys ...string) []string { return slices.Concat(path, keys) }

// declaredIn lists the entries of the standard tables, and of uv's and Poetry's.
func (r projectReader) declaredIn(file string) (all []Declared) {
	f := r.project
	add := func(in part, entries []any, path ...string) {
		start, count := len(all), map[string]int{}
		for i, entry := range entries {
			if d := f.standardDependency(in, entry); d.includes == nil {
				all = append(all, r.declared(d, under(path, strconv.Itoa(i))))
				count[spec.NormalName(d.name)]++
			}
		}
		for i := start; i < len(all); i++ {
			all[i].IsRepeated = count[spec.NormalName(all[i].Name)] > 1
		}
	}
	add(part{}, f.Project.Dependencies, "project", "dependencies")
	for _, name := range sortedKeys(f.Project.Optional) {
		add(part{name: name}, f.Project.Optional[name], "project", "optional-dependencies", name)
	}
	all = r.withPoetryMain(all)
	for _, name := range sortedKeys(f.Groups) {
		add(part{name, true}, f.Groups[name], "dependency-groups", name)
	}
	add(part{"dev", true}, f.Tool.UV.DevDependencies, "tool", "uv", "dev-dependencies")
	all = append(all, r.poetryTable(part{"dev", true}, f.Tool.Poetry.DevDependencies, "dev-dependencies")...)
	for _, name := range sortedKeys(f.Tool.Poetry.Group) {
		all = append(all, r.poetryTable(part{name, true}, f.Tool.Poetry.Group[name].Dependencies, "group", name, "dependencies")...)
	}
	dependencies := f.dependencies()
	_, groups := optionalParts(dependencies)
	unasked := choose(dependencies, r.in, nil, f.defaultGroups(groups))
	for i, d := range all {
		all[i].File, all[i].IsDefault = file, unasked.has(part{d.Part.Name, d.Part.IsGroup})
	}
	return all
}

func (r projectReader) declared(d dependency, path []string) Declared {
	entry := Declared{Requirement: spec.ParsePip(d.spec), Part: Part{d.part.name, d.part.isGroup}, Path: path}
	entry.Name, entry.Marker, entry.Range = d.name, d.marker, cmp.Or(d.specifiers, entry.Range)
	entry.Index = r.project.Tool.Poetry.sourceURL(d.index)
	r.chosen = choice{names{}, names{}}
	r.chosen.of(d.part).add(d.part.name)
	if name := r.uvSource(d.name).text("index"); name != "" {
		entry.Index = r.project.Tool.UV.indexURL(name, r.dir)
		key, _ := lists.Find(sortedKeys(r.project.Tool.UV.Sources), func(key string) bool { return spec.SameName(key, d.name) })
		entry.Mentions = [][]string{{"tool", "uv", "sources", key}}
	}
	return entry
}

func (r projectReader) poetryTable(in part, entries table, path ...string) (all []Declared) {
	for _, name := range sortedKeys(entries) {
		key := slices.Concat([]string{"tool", "poetry"}, path, []string{name})
		_, isList := entries[name].([]any)
		for i, d := range poetryDependencies(in, table{name: entries[name]}) {
			entry := r.declared(d, key)
			if isList {
				entry.Path = under(key, strconv.Itoa(i))
			}
			entry.Key, entry.HasSettings, entry.IsRepeated = key, isList || asTable(entries[name]) != nil, isList
			all = append(all, entry)
		}
	}
	return all
}

// withPoetryMain adds [tool.poetry.dependencies], whose entries may only add to the standard ones, or belong to extras.
func (r projectReader) withPoetryMain(all []Declared) []Declared {
	poetry, standard := r.project.Tool.Poetry, len(all)
	for _, entry := range r.poetryTable(part{}, poetry.Dependencies, "dependencies") {
		var parts []Part
		for i := range standard {
			if spec.SameName(all[i].Name, entry.Name) {
				all[i].Index, all[i].Mentions = entry.Index, [][]string{entry.Key}
				parts = append(parts, all[i].Part)
			}
		}
		if len(parts) > 0 && entry.Range == "" {
			continue
		}
		for _, extra := range sortedKeys(poetry.Extras) {
			if i := slices.IndexFunc(poetry.Extras[extra], func(name string) bool { return spec.SameName(name, entry.Name) }); i >= 0 {
				entry.Mentions = append(entry.Mentions, []string{"tool", "poetry", "extras", extra, strconv.Itoa(i)})
				parts = append(parts, Part{Name: extra})
			}
		}
		if len(parts) == 0 {
			parts = []Part{{}}
		}
		for _, entry.Part = range parts {
			all = append(all, entry)
		}
	}
	return all
}

// readUV adds the members of a workspace, the conflicts, and the indexes that the lock was made with.
func (m *Manifest) readUV(source Source, r projectReader) {
	var settings struct {
		Tool struct {
			UV struct {
				Conflicts [][]struct{ Extra, Group string }
			}
		}
	}
	var lock uvLock
	// What cannot be read here stops uv itself, with a better message.
	_, _ = decodeTOML(source.neighbour("pyproject.toml"), "", &settings), decodeTOML(source.neighbour("uv.lock"), "", &lock)
	for _, conflict := range settings.Tool.UV.Conflicts {
		m.Conflicts = append(m.Conflicts, lists.Map(conflict, func(p struct{ Extra, Group string }) Part {
			return Part{p.Extra + p.Group, p.Group != ""}
		}))
	}
	m.Indexes, m.Own = map[[2]string]string{}, append(m.Own, lock.Manifest.Members...)
	counts := map[string]int{}
	for _, pkg := range lock.Package {
		if folder := cmp.Or(pkg.Source["editable"], pkg.Source["virtual"]); hasName(lock.Manifest.Members, pkg.Name) && !pkg.isTop() {
			member := Source{Path: filepath.Join(r.dir, folder, "pyproject.toml"), Include: source.Include}
			r := projectReader{requirementsReader: r.requirementsReader, project: member.pyproject(), in: r.in, dir: member.dir()}
			m.Declared = append(m.Declared, r.declaredIn(member.Path)...)
		} else if registry := pkg.Source["registry"]; strings.Contains(registry, "://") && isAddress(registry) {
			m.Indexes[[2]string{pkg.Name, pkg.Version}] = registry
			counts[registry]++
		}
	}
	// The usual index may come from settings outside the project. It is the one that gave most packages, of those that the project does not name.
	maps.DeleteFunc(counts, func(registry string, _ int) bool {
		return slices.ContainsFunc(r.project.Tool.UV.Index, func(index uvIndex) bool {
			return !index.Default && strings.TrimSuffix(index.URL, "/") == strings.TrimSuffix(registry, "/")
		})
	})
	if len(counts) == 0 {
		return
	}
	usual := slices.MaxFunc(sortedKeys(counts), func(a, b string) int { return counts[a] - counts[b] })
	maps.DeleteFunc(m.Indexes, func(_ [2]string, registry string) bool { return registry == usual })
	if !slices.ContainsFunc(m.Pip.Options, func(option string) bool { return strings.HasPrefix(option, "--index-url ") }) {
		m.Pip.Options = append(m.Pip.Options, "--index-url "+usual)
	}
}
