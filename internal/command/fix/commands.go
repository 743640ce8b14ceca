package fix

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/rewrite"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// step is one command. Its words may hold credentials, which String leaves out.
type step struct {
	variables, words []string
	// installs marks one that changes the environment, and not only the project's files.
	installs bool
}

func (s step) String() string {
	var start string
	for _, variable := range s.variables {
		name, value, _ := strings.Cut(variable, "=") // A shell takes a quoted name for a program.
		start += name + "=" + words.ShellQuote(value) + " "
	}
	return start + trial.CommandLine(s.words)
}

// installing returns one step, or none if there is nothing for it to act on.
func installing(packages []string, start ...[]string) []step {
	if len(packages) == 0 {
		return nil
	}
	return []step{{words: slices.Concat(append(start, packages)...), installs: true}}
}

func withVariables(steps []step, variables []string) []step {
	for i := range steps {
		steps[i].variables = variables
	}
	return steps
}

// remedy is what Apply needs beyond the report.
type remedy struct {
	commander
	steps []step
	// atRisk has the packages that lose files on the way.
	atRisk []member
	// rewritten has the files of a request, as they are to be saved. obstacle says why one cannot be.
	rewritten []*rewrite.Text
	obstacle  error
}

// prescribe works out the commands and the edits that lead from one state to another.
func (r *Result) prescribe(setup *Setup, online *source.Online, before, after *state) {
	c := commander{Setup: setup, solver: online.Solver, before: before, after: after, oldestGPU: online.Selection.Capability}
	r.remedy = remedy{commander: c, atRisk: slices.Concat(c.damaged(inventory.Conda), c.damaged(inventory.Pip))}
	if c.Form == Project {
		edits := c.projectEdits()
		r.Overridden = overridden(edits)
		if names := c.swept(); len(names) > 0 {
			r.Overridden = strings.TrimSpace(r.Overridden + " pixi will also remove " + words.List(names, "and") + ", which the project does not ask for.")
		}
		if r.remedy.steps, r.remedy.obstacle = c.forProject(edits); r.remedy.obstacle != nil {
			r.Edits = lists.Map(edits, edit.forReport)
		}
		if missing := c.pixiIndexEdits(); len(missing) > 0 {
			r.Edits = append(r.Edits, missing...)
			r.remedy.obstacle = cmp.Or(r.remedy.obstacle, fmt.Errorf("%s does not name the index that the change comes from", c.manifest.File))
		}
	} else {
		r.remedy.steps = c.forEnvironment()
	}
	if (c.Form == Request || c.Form == Installed) && c.file != "" {
		var edits []edit
		r.remedy.rewritten, edits, r.remedy.obstacle = c.rewriteRequest(c.requestEdits())
		r.Overridden, r.Edits = overridden(edits), lists.Map(edits, edit.forReport)
	}
	r.Install = lists.Map(r.remedy.steps, step.String)
}

// Script is Install for a shell, where a command that fails has to stop the next.
func (r *Result) Script() []string { return chained(r.Install) }

func chained(commands []string) []string {
	lines := slices.Clone(commands)
	for i := range len(lines) - 1 {
		lines[i] += " &&"
	}
	return lines
}

// commander writes the commands that lead from one state to another.
type commander struct {
	*Setup
	solver        *solver.Solver
	before, after *state
	oldestGPU     arch.Version
}

// forEnvironment puts conda first, since pip builds on what conda installs.
func (c commander) forEnvironment() []step {
	return slices.Concat(
		c.forConda(c.specs(inventory.Conda), c.leftovers(inventory.Conda), c.damaged(inventory.Conda)),
		c.forPip(c.specs(inventory.Pip), slices.Concat(c.leftovers(inventory.Pip), c.inTheWay()), lists.Map(c.damaged(inventory.Pip), member.pin)))
}

// specs returns what to install. Nothing of a request need be installed yet, so there that is all of it.
func (c commander) specs(kind inventory.PackageKind) (specs []string) {
	keyOfLine := func(line string) string { return trial.Key(inventory.Pip, spec.ParsePip(line).Name) }
	for _, key := range c.after.keys() {
		switch m := c.after.members[key]; {
		case m.Kind != kind:
		case m.named:
			specs = append(specs, m.pin())
		case c.Form == Request:
			bounds := lists.Filter(c.pip.Constraints, func(line string) bool { return keyOfLine(line) == key })
			if saysMore := m.line != "" && (len(bounds) == 0 || !spec.SameName(m.line, m.Name)); saysMore {
				specs = append(specs, m.line)
			}
			specs = lists.AppendNew(specs, bounds...)
		}
	}
	return specs
}

// present returns the packages that the commands will find installed.
func (c commander) present() map[string]member {
	switch {
	case c.installed != nil:
		return c.installed.members
	case c.Form == Request, c.Form == Project && c.manifest.Tool != "poetry": // Poetry's may be where it was not found.
		return nil
	}
	return c.before.members
}

// leftovers names the installed packages that go. One stays if something that the input does not know of needs it,
// or if no command could put it back.
func (c commander) leftovers(kind inventory.PackageKind) (names []string) {
	present := newState(c.present())
	needed := present.below(lists.Filter(present.keys(), func(key string) bool { return !c.before.has(key) && present.isRoot(key) })...)
	for _, key := range present.keys() {
		m, goes := present.members[key], c.before.has(key) && !c.after.has(key)
		if goes && m.Kind == kind && !m.fixed && (!needed[key] || c.before.members[key].requested) {
			names = append(names, m.Name)
		}
	}
	return names
}

// inTheWay returns the installed wheels that pip would take for their replacements: 2.5.1+cpu satisfies ==2.5.1.
func (c commander) inTheWay() (names []string) {
	for _, key := range c.after.keys() {
		from, to := c.present()[key], c.after.members[key]
		if to.Kind == inventory.Pip && to.named && from.Version != to.Version && spec.Public(from.Version) == to.Version {
			names = append(names, to.Name)
		}
	}
	return names
}

// damaged returns the packages that stay, and have lost files or will when another owner of those is uninstalled.
func (c commander) damaged(kind inventory.PackageKind) (damaged []member) {
	losing := set{}
	for _, name := range c.leftovers(inventory.Pip) {
		for _, vendor := range vendors.All {
			for _, sibling := range vendor.Packaging.Siblings(name, nil) {
				losing[trial.Key(inventory.Pip, sibling)] = true
			}
		}
	}
	if c.installed != nil {
		for _, key := range c.installed.sharingFilesWith(kind, c.leftovers(kind)) {
			losing[key] = true
		}
	}
	goes := func(owner inventory.PackageRef) bool {
		key := trial.Key(kind, owner.Name)
		return c.before.has(key) && !c.before.members[key].isSame(c.after.members[key].Artifact)
	}
	for _, file := range c.prefix.Present.Files {
		for _, owner := range file.Owners {
			if len(file.Owners) > 1 && slices.ContainsFunc(file.Owners, goes) {
				losing[trial.Key(kind, owner.Name)] = true
			}
		}
	}
	for _, key := range c.after.keys() {
		m := c.after.members[key]
		if m.Kind == kind && (losing[key] || m.again) && c.present()[key].isSame(m.Artifact) && !m.fixed {
			damaged = append(damaged, m)
		}
	}
	return damaged
}

// forPip uninstalls first, since siblings share files.
func (c commander) forPip(specs, removed, damaged []string) []step {
	solving, _ := c.solver.Installers(c.pip.Options)
	_, hasPip := c.present()["pip pip"]
	tool, place, confirm := []string{"pip"}, []string(nil), []string{"--yes"}
	switch env := c.installed; {
	case env != nil && env.pipTool == "uv", solving == "uv" && !hasPip:
		tool, confirm = []string{"uv", "pip"}, nil
		if env != nil {
			place = []string{"--python", env.interpreter()}
		}
	case env != nil && hasPip:
		tool = []string{env.interpreter(), "-m", "pip"}
	case env != nil:
		tool = []string{"pip", "--python", env.interpreter()}
	}
	indexes := c.indexArguments()
	return slices.Concat(
		installing(removed, tool, []string{"uninstall"}, confirm, place),
		installing(specs, tool, []string{"install"}, place, indexes),
		installing(damaged, tool, []string{"install", "--force-reinstall", "--no-deps"}, place, indexes))
}

// indexArguments also names the indexes that a project has for single packages.
func (c commander) indexArguments() []string {
	args, further := c.solver.IndexArguments(c.pip.Options), slices.Clone(c.pip.Indexes)
	for _, m := range c.after.members {
		if m.index != "" {
			further = append(further, m.index)
		}
	}
	for _, index := range lists.SortedSet(further) {
		args = append(args, "--extra-index-url="+index)
	}
	return args
}

func (s *Setup) interpreter() string {
	for _, name := range []string{"Scripts/python.exe", "python.exe"} {
		if exists(s.folder, name) {
			return filepath.Join(s.folder, name)
		}
	}
	return filepath.Join(s.folder, "bin", "python")
}

// forConda removes the damaged packages too, and installs them with the rest. micromamba's --force-reinstall can miss their channel.
func (c commander) forConda(specs, removed []string, damaged []member) []step {
	_, solving := c.solver.Installers(nil)
	tool, place := cmp.Or(solving, "conda"), []string{"--yes"}
	if env := c.installed; env != nil {
		tool, place = cmp.Or(env.condaTool, tool), append(place, "-p", env.folder)
	}
	specs = lists.AppendNew(specs, lists.Map(damaged, member.pin)...)
	return slices.Concat(
		// Without --force the tool would also remove the packages that still need these until the next command.
		installing(slices.Concat(removed, namesOf(damaged)), []string{tool, "remove", "--force"}, place),
		withVariables(installing(specs, []string{tool, "install"}, place, c.solver.ChannelArguments(c.channels)), c.overrides()))
}

// overrides tells a conda tool on a machine without the GPUs what the solver was told, if a package asks about them.
func (c commander) overrides() (variables []string) {
	if !c.elsewhere || runtime.GOOS == "windows" {
		return nil
	}
	asksAbout := func(virtual string) bool { return len(c.after.neededBy[trial.Key(inventory.Conda, virtual)]) > 0 }
	if asksAbout("__cuda_arch") || asksAbout("__cuda") {
		variables = append(variables, "CONDA_OVERRIDE_CUDA="+c.solver.CUDA().String())
	}
	if asksAbout("__cuda_arch") {
		variables = append(variables, "CONDA_OVERRIDE_CUDA_ARCH="+c.oldestGPU.String())
	}
	return variables
}
