package fix

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// forProject edits the manifest, locks, and only then changes the environment.
// If the manifest cannot be edited, it says why, and the steps are those that follow an edit by hand.
func (c commander) forProject(edits []edit) (steps []step, err error) {
	switch c.manifest.Tool {
	case "uv":
		steps, err = c.uvEdits(edits)
	case "poetry":
		steps, err = c.poetryEdits(edits)
	default:
		steps, err = c.pixiEdits(edits)
	}
	return append(steps, c.sync()...), err
}

// sync locks, and brings the environment into line. One for another platform cannot be installed here.
func (c commander) sync() []step {
	project := filepath.Dir(c.manifest.File)
	switch tool := c.manifest.Tool; {
	case tool == "poetry" && c.selection.Platform.IsForeign():
		return nil // Its edits lock.
	case tool == "pixi" && c.selection.Platform.IsForeign():
		return []step{{words: []string{"pixi", "lock", "--manifest-path", c.manifest.File}}}
	case c.selection.Platform.IsForeign():
		return []step{{words: []string{"uv", "lock", "--project", project}}}
	case tool == "uv":
		return c.uvSync(project)
	case tool == "poetry":
		return c.poetrySync(project)
	}
	place := []string{"--manifest-path", c.manifest.File}
	if name := cmp.Or(c.selection.Environment, "default"); name != "default" {
		place = append(place, "--environment", name)
	}
	damaged := namesOf(slices.Concat(c.damaged(inventory.Conda), c.damaged(inventory.Pip)))
	steps := slices.Concat(installing(place, []string{"pixi", "install"}), installing(damaged, []string{"pixi", "reinstall"}, place))
	return withVariables(steps, c.overrides())
}

func namesOf(members []member) []string {
	return lists.Map(members, func(m member) string { return m.Name })
}

// editing gives a tool's remove and add commands, one for each place. place returns the arguments that follow the verb.
func editing(tool string, edits []edit, place func(e edit, isAdd bool) []string) (steps []step) {
	add := func(verb string, edits []edit, item func(edit) string) {
		placeOf := func(e edit) string { return strings.Join(place(e, verb == "add"), "\x00") }
		for _, together := range lists.GroupBy(edits, placeOf) {
			items := lists.Distinct(lists.Map(together, item))
			steps = append(steps, step{words: slices.Concat([]string{tool, verb}, place(together[0], verb == "add"), items)})
		}
	}
	add("remove", lists.Filter(edits, func(e edit) bool { return e.isRemoval() || e.renames() }), func(e edit) string { return e.at.Name })
	add("add", lists.Filter(edits, func(e edit) bool { return !e.isRemoval() }), edit.argument)
	return steps
}

// partFlags names a part in the way of `uv add` and `poetry add`.
func partFlags(part plan.Part) []string {
	switch {
	case part.Name == "":
		return nil
	case part.IsGroup:
		return []string{"--group=" + part.Name}
	}
	return []string{"--optional=" + part.Name}
}

// namedIndexes returns the indexes that flags have added to the project's own. The first is "" unless one replaces the usual index.
// They are written into the project's files, and so lose their credentials.
func (c commander) namedIndexes() (usual string, further []string) {
	for _, argument := range c.solver.IndexArguments(nil) {
		option, address, _ := strings.Cut(argument, "=")
		switch {
		case slices.Contains(c.pip.Options, option+" "+address), slices.Contains(c.pip.Indexes, address):
		case option == "--index-url":
			usual = fetch.Redact(address)
		default:
			further = append(further, fetch.Redact(address))
		}
	}
	return usual, further
}

// uvEdits leaves the lock alone, since the manifest may have no solution until the last edit.
func (c commander) uvEdits(edits []edit) ([]step, error) {
	// `uv remove` would drop the source that the sibling needs too.
	steps, rest, err := editInPlace(edits, func(e edit) bool { return e.renames() && e.at.Mentions != nil })
	usual, further := c.namedIndexes()
	return append(steps, editing("uv", rest, func(e edit, isAdd bool) []string {
		place := append([]string{"--project", filepath.Dir(e.at.File), "--frozen"}, partFlags(e.at.Part)...)
		if !isAdd {
			return place
		}
		if usual != "" {
			place = append(place, "--default-index="+usual)
		}
		return append(place, lists.Map(further, func(index string) string { return "--index=" + index })...)
	})...), err
}

// chosenParts spells how the parts in use differ from those that the tool installs unasked.
func (c commander) chosenParts(extra, group, withoutGroup string) (flags []string) {
	for _, d := range c.manifest.Declared {
		switch isInUse := c.isInUse(d); {
		case d.Part.Name == "", isInUse == d.IsDefault, !isInUse && !d.Part.IsGroup:
		case !isInUse:
			flags = lists.AppendNew(flags, withoutGroup+"="+d.Part.Name)
		case d.Part.IsGroup:
			flags = lists.AppendNew(flags, group+"="+d.Part.Name)
		default:
			flags = lists.AppendNew(flags, extra+"="+d.Part.Name)
		}
	}
	return flags
}

// uvSync removes the leftovers in the same run that installs their successors, and puts back the files that they shared.
func (c commander) uvSync(project string) (steps []step) {
	sync := append([]string{"--project", project}, c.chosenParts("--extra", "--group", "--no-group")...)
	if slices.ContainsFunc(c.manifest.Declared, func(d plan.Declared) bool { return d.File != c.manifest.File && c.before.has(declaredKey(d)) }) {
		sync = append(sync, "--all-packages")
	}
	for _, m := range c.damaged(inventory.Pip) {
		sync = append(sync, "--reinstall-package="+m.Name)
	}
	strays, leftovers := c.strays(), c.leftovers(inventory.Pip)
	maps.DeleteFunc(strays, func(key string, _ bool) bool { return c.before.has(key) && !c.after.has(key) })
	if len(strays) > 0 {
		// A plain sync would remove them too, and make the environment anew if the project prefers another Python.
		sync = append(sync, "--inexact", "--python="+c.installed.interpreter())
		// The lock comes first, so that nothing is uninstalled for a fix that has no solution.
		if len(leftovers) > 0 {
			steps = append([]step{{words: []string{"uv", "lock", "--project", project}}}, c.forPip(nil, leftovers, nil)...)
		}
	}
	var variables []string
	if c.installed != nil && realPath(c.uvEnvironment(project)) != realPath(c.installed.folder) {
		variables = []string{"UV_PROJECT_ENVIRONMENT=" + c.installed.folder}
	}
	return slices.Concat(steps, withVariables(installing(sync, []string{"uv", "sync"}), variables), c.forStrays(strays))
}

// forStrays changes what was installed beside the project in the same way, and keeps it out of the manifest.
func (c commander) forStrays(strays set) []step {
	var specs, damaged []string
	for _, key := range c.after.keys() {
		if m := c.after.members[key]; m.named && (strays[key] || strays[keyOf(plan.Artifact{Kind: m.Kind, Name: m.replaces})]) {
			specs = append(specs, m.pin())
		}
	}
	for _, m := range c.damaged(inventory.Pip) {
		if strays[keyOf(m.Artifact)] {
			damaged = append(damaged, m.pin())
		}
	}
	return c.forPip(specs, nil, damaged)
}

// poetryEdits uses Poetry's own commands where they can do all of it. Each of them locks, so two places cannot change one after the other.
// They also drop an entry's settings, and cannot reach into an extra to remove, into a list of entries, or into the old dev-dependencies.
func (c commander) poetryEdits(edits []edit) ([]step, error) {
	place := []string{"--directory", filepath.Dir(c.manifest.File)}
	isBeyond := func(e edit) bool {
		leavesExtra := (e.isRemoval() || e.renames()) && (e.at.Part.Name != "" && !e.at.Part.IsGroup || e.at.Mentions != nil)
		isAwkward := e.at.HasSettings || e.at.IsRepeated || slices.Contains(e.at.Path, "dev-dependencies") || leavesExtra
		return e.at.Part != edits[0].at.Part || !e.isAdded && isAwkward
	}
	isAll := slices.ContainsFunc(edits, isBeyond)
	steps, rest, err := editInPlace(edits, func(edit) bool { return isAll })
	usual, further := c.namedIndexes()
	for i, address := range slices.DeleteFunc(append(further, usual), func(address string) bool { return address == "" }) {
		if !slices.ContainsFunc(c.pip.Options, func(option string) bool { return strings.HasSuffix(option, "-url "+address) }) {
			steps = append(steps, poetrySource(place, "index"+strconv.Itoa(i+1), address, usual)...)
		}
	}
	own := editing("poetry", rest, func(e edit, _ bool) []string {
		return slices.Concat(place, []string{"--lock"}, partFlags(e.at.Part))
	})
	if len(own) == 0 && len(steps) > 0 || err != nil {
		own = []step{{words: append([]string{"poetry", "lock"}, place...)}}
	}
	return append(steps, own...), err
}

// poetrySource adds an index. A primary one takes the place of the usual index, as --index-url does.
func poetrySource(place []string, name, address, usual string) []step {
	priority := "--priority=supplemental"
	if address == usual {
		priority = "--priority=primary"
	}
	return []step{{words: slices.Concat([]string{"poetry", "source", "add"}, place, []string{priority, name, address})}}
}

// poetrySync uninstalls by name, since `poetry sync` would also remove the strays. The install then puts back what was damaged.
func (c commander) poetrySync(project string) []step {
	strays := c.strays()
	damaged := lists.Filter(c.damaged(inventory.Pip), func(m member) bool { return !strays[keyOf(m.Artifact)] })
	poetry := []string{"poetry", "--directory", project}
	steps := slices.Concat(
		installing(slices.Concat(c.leftovers(inventory.Pip), namesOf(damaged)), poetry, []string{"run", "pip", "uninstall", "--yes"}),
		installing(append([]string{"install", "--no-root"}, c.chosenParts("--extras", "--with", "--without")...), poetry))
	// Poetry prefers an active environment to the project's own, of which it may have several.
	preferred := cmp.Or(c.getenv("VIRTUAL_ENV"), c.getenv("CONDA_PREFIX"), c.projectEnvironment())
	if c.installed != nil && realPath(preferred) != realPath(c.installed.folder) {
		steps = withVariables(steps, []string{"VIRTUAL_ENV=" + c.installed.folder})
	}
	return append(steps, c.forStrays(strays)...)
}

// pixiIndexEdits leaves it to the user to add the indexes that flags name, since pixi has no command for that.
func (c commander) pixiIndexEdits() (edits []Edit) {
	if c.manifest.Tool != "pixi" || len(c.specs(inventory.Pip)) == 0 {
		return nil
	}
	table := "[pypi-options]"
	if filepath.Base(c.manifest.File) == "pyproject.toml" {
		table = "[tool.pixi.pypi-options]"
	}
	usual, further := c.namedIndexes()
	text := usertext.ReadOptional(c.manifest.File)
	add := func(address, setting string) {
		if !strings.Contains(text, strings.TrimSuffix(address, "/")) {
			edits = append(edits, Edit{File: c.manifest.File, New: fmt.Sprintf(setting, address) + " under " + table})
		}
	}
	add(usual, "index-url = %q")
	for _, address := range further {
		add(address, "%q to extra-index-urls")
	}
	return edits
}

// pixiEdits uses pixi's own commands, except where they would drop an entry's settings or write to another table.
func (c commander) pixiEdits(edits []edit) ([]step, error) {
	subdir := c.selection.Platform.OrLocal().Subdir()
	for i, e := range edits {
		// A build is for one platform, so among several it is pinned in that one's table.
		isShared := e.to.Kind == inventory.Conda && e.at.Target != subdir && len(c.manifest.Platforms) > 1
		if isShared && e.renames() {
			edits[i].to.Build = ""
		} else if isShared || e.isAdded && e.at.Target != "" {
			edits[i].at.Target, edits[i].isAdded = subdir, true
		}
	}
	steps, rest, err := editInPlace(edits, func(e edit) bool {
		isMisplaced := e.at.Kind == spec.Pip && e.at.Path[0] == "tool" || slices.Contains(e.at.Path, "optional-dependencies")
		mayEmptyFeature := (e.isRemoval() || e.renames()) && e.at.Part.Name != "" // `pixi remove` would take the feature too.
		return e.at.HasSettings || e.at.IsRepeated || isMisplaced || mayEmptyFeature || e.at.Target != "" && e.at.Target != subdir
	})
	return append(steps, editing("pixi", rest, func(e edit, isAdd bool) []string {
		place := []string{"--manifest-path", c.manifest.File, "--frozen", "--no-install"}
		if e.at.Part.Name != "" {
			place = append(place, "--feature="+e.at.Part.Name)
		}
		if e.at.Target != "" {
			place = append(place, "--platform="+e.at.Target)
		}
		if isAdd && e.to.Kind == inventory.Pip || !isAdd && e.at.Kind == spec.Pip {
			place = append(place, "--pypi")
		}
		return place
	})...), err
}
