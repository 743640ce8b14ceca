package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
)

type pyproject struct {
	Project struct {
		Name         string
		Requires     string `toml:"requires-python"`
		Dependencies []any
		Optional     map[string][]any `toml:"optional-dependencies"`
		Dynamic      []string
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		UV         uvSettings
		Poetry     poetrySettings
		Pixi       table
		Setuptools struct {
			Dynamic struct {
				Dependencies table
				Optional     map[string]table `toml:"optional-dependencies"`
			}
		}
	}
}

// part is an extra or a dependency group. The zero part is what is always installed.
type part struct {
	name    string
	isGroup bool
}

// dependency is an entry of pyproject.toml, in any of its spellings.
type dependency struct {
	part part
	name string
	// spec is PEP 508 without the marker. It is empty if the entry is not understood.
	spec, marker string
	// includes is set for an entry that stands for other parts of the project.
	includes []part
	// index is the name of the only one that it may come from.
	index string
	// file is a requirements file that stands in its place.
	file string
	// specifiers may have alternatives. It and isOptional are Poetry's.
	specifiers string
	isOptional bool
}

func (d dependency) unread() Skipped {
	entry := unreadEntry(d.name, "")
	entry.Hint = "lock the project, and check the lock file"
	return entry
}

// pyproject returns the one beside a lock file. It is empty if there is none to read.
func (s Source) pyproject() *pyproject {
	var project pyproject
	if decodeTOML(s.neighbour("pyproject.toml"), "pyproject.toml", &project) != nil {
		return &pyproject{}
	}
	return &project
}

// dependencies lists the entries of every part.
func (f *pyproject) dependencies() (all []dependency) {
	add := func(in part, entries []any) {
		for _, entry := range entries {
			all = append(all, f.standardDependency(in, entry))
		}
	}
	addFiles := func(in part, setting table) {
		for _, file := range asStrings(setting["file"]) {
			all = append(all, dependency{part: in, file: file})
		}
	}
	add(part{}, f.Project.Dependencies)
	for _, name := range sortedKeys(f.Project.Optional) {
		add(part{name: name}, f.Project.Optional[name])
	}
	for _, name := range sortedKeys(f.Groups) {
		add(part{name, true}, f.Groups[name])
	}
	add(part{"dev", true}, f.Tool.UV.DevDependencies)
	dynamic := f.Tool.Setuptools.Dynamic
	addFiles(part{}, dynamic.Dependencies)
	for _, name := range sortedKeys(dynamic.Optional) {
		addFiles(part{name: name}, dynamic.Optional[name])
	}
	return f.withPoetry(all)
}

func (f *pyproject) standardDependency(in part, entry any) dependency {
	d := dependency{part: in}
	if group := asTable(entry).text("include-group"); group != "" {
		d.includes = []part{{group, true}}
		return d
	}
	text, _ := entry.(string)
	line, marker, _ := strings.Cut(strings.Join(strings.Fields(text), " "), ";")
	d.name, d.spec, d.marker = leadingName().FindString(line), strings.TrimSpace(line), strings.TrimSpace(marker)
	if d.name != "" && spec.SameName(cmp.Or(f.Project.Name, f.Tool.Poetry.Name), d.name) {
		d.includes = []part{{}}
		for _, extra := range spec.ParsePip(d.spec).ExtraNames() {
			d.includes = append(d.includes, part{name: extra})
		}
	}
	return d
}

// choice is the parts that an install takes.
type choice struct{ extras, groups names }

func (c choice) of(p part) names {
	if p.isGroup {
		return c.groups
	}
	return c.extras
}

func (c choice) has(p part) bool { return p.name == "" || c.of(p).has(p.name) }

// choose returns the parts that were asked for, the default groups, and all that these include.
func choose(all []dependency, in interpreter, asked, defaults []string) choice {
	c := choice{nameSet(asked), nameSet(asked, defaults)}
	including := slices.DeleteFunc(slices.Clone(all), func(d dependency) bool { return d.includes == nil })
	for size := -1; size < len(c.extras)+len(c.groups); {
		size = len(c.extras) + len(c.groups)
		for _, d := range including {
			if c.has(d.part) && in.mayHold(d.marker) {
				for _, included := range d.includes {
					c.of(included).add(included.name)
				}
			}
		}
	}
	return c
}

// mayHold evaluates a marker that no solver will see. In doubt, it holds.
func (in interpreter) mayHold(marker string) bool {
	holds, err := in.holds(marker)
	return holds || err != nil
}

func optionalParts(all []dependency) (extras, groups []string) {
	for _, d := range all {
		if d.part.isGroup {
			groups = append(groups, d.part.name)
		} else if d.part.name != "" {
			extras = append(extras, d.part.name)
		}
	}
	return extras, groups
}

// defaultGroups returns those that the project's own tool installs unasked.
func (f *pyproject) defaultGroups(groups []string) []string {
	if f.Tool.Poetry.isUsed() {
		return f.Tool.Poetry.defaultGroups(groups)
	}
	return uvDefaultGroups(groups, f.Tool.UV.DefaultGroups)
}

// hasDynamicDependencies reports whether only a build can tell what the project needs.
func (f *pyproject) hasDynamicDependencies() bool {
	return slices.Contains(f.Project.Dynamic, "dependencies") &&
		f.Tool.Setuptools.Dynamic.Dependencies["file"] == nil && f.Tool.Poetry.Dependencies == nil
}

func parsePyproject(source Source, selection Selection) (*Plan, error) {
	var f pyproject
	if err := decodeTOML(source.Text, "pyproject.toml", &f); err != nil {
		return nil, err
	}
	all := f.dependencies()
	switch {
	case f.Tool.Pixi != nil:
		return nil, hinted.New("it is a pixi project, and only pixi can solve that", "run `pixi lock`, and check pixi.lock")
	case len(all) == 0 && f.Project.Name == "" && !f.Tool.Poetry.isUsed():
		return nil, errors.New("it describes no project and lists no dependencies")
	}
	extras, groups := optionalParts(all)
	defaults := f.defaultGroups(groups)
	requires := cmp.Or(f.Project.Requires, f.Tool.Poetry.python())
	return forPython(requires, source.pinnedPython(), selection, func(p *Plan, in interpreter) error {
		r := projectReader{newRequirementsReader(source, selection), &f, in, choose(all, in, selection.Extras, defaults), source.dir()}
		r.plan, r.selection.Python = p, in.python
		r.readSettings()
		account(p, all, r.dependency)
		if f.hasDynamicDependencies() {
			Skipped{
				Name: cmp.Or(f.Project.Name, nameless), Reason: "its dependencies are worked out by a build, which archscan never runs",
				Hint: "lock the project, and check the lock file",
			}.addTo(p)
		}
		_, err := r.finish()
		return cmp.Or(err, p.checkExtras(slices.Concat(extras, groups), defaults, selection))
	})
}

// projectReader makes a request for a solver out of a project.
type projectReader struct {
	*requirementsReader
	project *pyproject
	in      interpreter
	chosen  choice
	dir     string
}

func (r projectReader) dependency(d dependency) outcome {
	switch {
	case !r.chosen.has(d.part):
		return notChosen
	case d.includes != nil:
		return irrelevant("that include other parts")
	case d.file != "":
		return r.includeFile(d.file, r.dir, false)
	case !r.in.mayHold(d.marker):
		return otherSystem
	case d.spec == "":
		return nil
	}
	index := r.project.Tool.Poetry.sourceURL(d.index)
	if source := r.uvSource(d.name); source != nil {
		switch location := cmp.Or(source.text("url"), source.text("path")); {
		case source.text("index") != "":
			index = r.project.Tool.UV.indexURL(source.text("index"), r.dir)
			if index == "" {
				return skipped(d.name, "", fmt.Sprintf("its index, %q, is not defined in pyproject.toml", source.text("index")))
			}
		case FromURL(location).Kind != "":
			d.spec = d.name + spec.ParsePip(d.spec).Extras + " @ " + fileURL(locate(r.dir, location))
		default:
			return r.leaveOut(d.name, sourceTree)
		}
	}
	result := r.requirement(d.spec, r.dir, false)
	if req, ok := result.(Requirement); ok {
		req.Index = index
		return req
	}
	return result
}
