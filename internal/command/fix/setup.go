package fix

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// Form says how a set of packages is kept, and so how it is changed.
type Form string

// The forms.
const (
	// Installed is a venv or a conda environment on this machine.
	Installed Form = "environment"
	// Project has a lock file that uv, pixi or poetry keeps.
	Project Form = "project"
	// Request leaves versions to a solver: specs, a requirements file or an environment.yml.
	Request Form = "request"
	// Listing names every version, as `pip freeze`, `conda list` and the other lock files do.
	Listing Form = "listing"
)

// Input names what is to be mended: a path, or specs.
type Input struct {
	// Path is empty for specs, and for an environment that the scan found by itself.
	Path       string
	Pip, Conda []string
	// Elsewhere means that the GPUs are not this machine's.
	Elsewhere bool
	Getenv    func(string) string
}

// Setup is what is to be mended.
type Setup struct {
	Name string
	Form Form
	// Python and Platform are what replacements must be built for, or zero.
	Python   plan.Python
	Platform plan.Platform

	elsewhere bool
	getenv    func(string) string
	selection plan.Selection
	// input is the name that the user gave. isSaved marks a saved inventory, whose sources may have changed since.
	input   string
	isSaved bool
	members map[string]member
	// prefix has the binaries of an environment. canLink is false if the input does not give its binaries, as an inventory does not.
	prefix  remote.Prefix
	canLink bool
	// folder is that of the environment, and file that of a plan. Either may be "".
	folder, file string
	// linesBeside has the requirements and constraints of the file beside a venv, which is then its file.
	linesBeside []string
	// installed is the environment that the commands change, or nil. For an environment, it is the setup itself.
	installed *Setup
	// records has the path of each installed package's list of its files.
	records map[string]string
	// manifest is a Project's, and parts has its extras and groups that are in use.
	manifest *plan.Manifest
	parts    map[plan.Part]bool
	// pipTool and condaTool are the programs that made it, where that is known.
	pipTool, condaTool string
	channels           []string
	// pip has the options and constraints that every solve for wheels takes.
	pip plan.PipRequest
}

// Read learns the rest of what a scan has found: the packages without GPU code, and who installed them.
func Read(ctx context.Context, session *source.Session, input Input, inv *inventory.Inventory) (*Setup, error) {
	main, err := mainSource(inv, input.Path)
	if err != nil {
		return nil, err
	}
	online, err := session.Online()
	if err != nil {
		return nil, err
	}
	s := &Setup{Name: main.Name, Form: Listing, elsewhere: input.Elsewhere, members: map[string]member{}}
	s.getenv, s.selection, s.input = input.Getenv, online.Selection, cmp.Or(input.Path, main.Name)
	s.isSaved = isSaved(input.Path)
	switch {
	case main.Kind == inventory.Plan:
		err = s.readPlan(ctx, session, online, input)
	case local.IsEnvironment(main.Name):
		s.prefix, s.canLink = session.Prefix(ctx, main.Name), true
		err = s.readEnvironment(main.Name)
		s.selection.Platform = plan.Platform{} // It is on this machine, whatever the GPUs imply.
	}
	if err != nil {
		return nil, err
	}
	for _, pkg := range inv.Packages {
		if pkg.Source == main.Name && pkg.Kind != inventory.Unowned && !pkg.Outside {
			s.addCode(pkg)
		}
	}
	for _, build := range main.CPUOnly {
		// A lone package, or a saved inventory, has told of it in no other way.
		if _, present := s.members[trial.Key(build.Kind, build.Name)]; !present {
			s.add(member{Artifact: plan.Artifact{Kind: build.Kind, Name: build.Name, Version: build.Version, Build: build.Build}})
		}
	}
	if python, has := s.members[condaPython]; has && !s.leavesPythonOpen() {
		s.Python.Version, _ = arch.ParseVersion(python.Version)
	}
	projectFile := s.file
	if s.Form == Installed {
		projectFile = s.findProject()
	}
	if projectFile != "" {
		s.readProject(projectFile)
	}
	if s.Form == Installed {
		s.readFileBeside()
	}
	if s.Form == Request && s.file != "" && !s.selection.Platform.IsForeign() {
		if s.installed = readInstalled(s.requestEnvironment()); s.installed != nil {
			s.Python = cmp.Or(s.Python, s.installed.Python)
		}
	}
	return s, nil
}

// isSaved takes any file that starts as JSON does for an inventory. The plans in JSON cannot be changed either.
func isSaved(path string) bool {
	file, err := local.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512)) // A folder has no head.
	return strings.HasPrefix(strings.TrimSpace(usertext.Decode(head)), "{")
}

// Solver names the tool that has to solve for wheels, since it will install them and reads no other's settings. It may be "".
func (s *Setup) Solver() string {
	isUV := s.manifest != nil && s.manifest.Tool == "uv" || s.installed != nil && s.installed.pipTool == "uv"
	if _, err := exec.LookPath("uv"); err != nil || !isUV {
		return ""
	}
	return "uv"
}

const condaPython = "conda python"

// mainSource leaves out the places from which an environment also imports.
func mainSource(inv *inventory.Inventory, path string) (inventory.Source, error) {
	if len(inv.Sources) == 1 {
		return inv.Sources[0], nil
	}
	var environments []inventory.Source
	var names []string
	for _, s := range inv.Sources {
		if s.Name == path && local.IsEnvironment(path) {
			return s, nil
		}
		if s.Kind != inventory.Folder && s.Kind != inventory.Image {
			environments, names = append(environments, s), append(names, s.Name)
		}
	}
	if len(environments) != 1 {
		return inventory.Source{}, hinted.New("fix takes one environment, project or plan at a time",
			"name one of these: "+strings.Join(names[:min(len(names), 5)], ", "))
	}
	return environments[0], nil
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// plainLabel admits only a name, a version and a build that no tool can take for an option or a second spec.
var plainLabel = lazy.Regexp(`^\w[\w.+-]* \w[\w.+!-]*( [\w.+]+)?$`)

func (s *Setup) add(m member) {
	m.fixed = m.fixed || !plainLabel().MatchString(m.Label())
	s.members[keyOf(m.Artifact)] = m
}

func (s *Setup) addCode(pkg inventory.Package) {
	m := s.members[trial.Key(pkg.Kind, pkg.Name)]
	if m.Version != pkg.Version {
		m.Artifact = plan.Artifact{Kind: pkg.Kind, Name: pkg.Name, Version: pkg.Version, Build: pkg.Build, Depends: pkg.Depends}
	}
	m.files, m.incomplete = pkg.Files, pkg.Incomplete
	s.add(m)
}

func (s *Setup) readPlan(ctx context.Context, session *source.Session, online *source.Online, input Input) error {
	asked, _, err := s.parsePlan(session, input, online.Selection)
	if errors.Is(err, plan.ErrUnknown) {
		return nil // It is a saved inventory, which knows only the packages with GPU code.
	}
	if err != nil {
		return err
	}
	solved, err := online.Solver.Resolve(ctx, asked)
	if err != nil {
		return err
	}
	s.addArtifacts(ctx, online, solved.Artifacts)
	s.canLink = true
	s.Python, s.Platform = asked.Python, asked.Platform
	s.selection.Python = cmp.Or(s.selection.Python, s.Python)
	s.readRequests(asked)
	return nil
}

func (s *Setup) parsePlan(session *source.Session, input Input, selection plan.Selection) (*plan.Plan, string, error) {
	switch input.Path {
	case "":
		p, err := plan.FromSpecs(input.Pip, input.Conda, selection)
		return p, "", err
	case "-":
		return session.PlanOf("-", selection)
	}
	// Of a project's folder, the scan names the file that it took.
	s.file = s.Name
	if !exists(s.file) {
		return nil, "", plan.ErrUnknown
	}
	return session.PlanOf(s.file, selection)
}

// addArtifacts takes the layouts from the packages themselves, and the dependencies if the plan has none. The scan left them in the cache.
func (s *Setup) addArtifacts(ctx context.Context, online *source.Online, artifacts []plan.Artifact) {
	members := make([]member, len(artifacts))
	lacksDependencies := !hasDependencies(artifacts) && len(artifacts) > 1
	for i, scanned := range online.Reader.Screen(ctx, artifacts, nil) {
		members[i].Artifact, members[i].layout = artifacts[i], scanned.Layout
		if lacksDependencies {
			members[i].learn(scanned)
		}
	}
	var addresses []string
	for _, m := range members {
		s.add(m)
		if m.Kind == inventory.Conda {
			addresses = append(addresses, plan.ChannelOf(m.URL))
		}
	}
	s.channels = orderChannels(addresses)
}

func hasDependencies(artifacts []plan.Artifact) bool {
	return slices.ContainsFunc(artifacts, func(a plan.Artifact) bool { return len(a.Depends) > 0 })
}

// orderChannels takes each package's channel, and puts the channels that gave few packages first, as users do.
// The result asks for no others, so that a fix comes from where the rest did.
func orderChannels(ofPackages []string) []string {
	counts := map[string]int{}
	for _, channel := range ofPackages {
		if channel != "" {
			counts[channel]++
		}
	}
	if len(counts) == 0 {
		return nil
	}
	channels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(a, b))
	})
	return append(channels, "nodefaults")
}

// readRequests notes what the user asked for, unless the plan is a list of all that is installed.
func (s *Setup) readRequests(asked *plan.Plan) {
	lines := map[string]string{}
	if asked.Pip != nil {
		s.pip = *asked.Pip
		s.pip.Requirements, s.pip.NoDeps, s.pip.MayBeFrozen = nil, false, false
		for _, requirement := range asked.Pip.Requirements {
			s.setIndex(requirement.Name, requirement.Index)
			if !asked.Pip.NoDeps && s.selection.MayHold(spec.ParsePip(requirement.Line).Marker) {
				lines[trial.Key(inventory.Pip, requirement.Name)] = requirement.Line
			}
		}
	}
	if asked.Conda != nil && len(asked.Conda.Specs) > 0 {
		s.channels = slices.Clone(asked.Conda.Channels)
		for _, line := range asked.Conda.Specs {
			if channel := spec.ParseConda(line).Channel; channel != "" {
				s.channels = lists.AppendNew(s.channels, channel) // A pin has no channel of its own.
			}
			lines[trial.Key(inventory.Conda, spec.CondaName(line))] = line
		}
	}
	if len(lines) == 0 || s.file != "" && s.isFrozen(lines) {
		return
	}
	s.Form = Request
	for key, line := range lines {
		if m, present := s.members[key]; present {
			m.requested, m.line = true, line
			m.fixed = m.fixed || strings.Contains(line, " @ ")
			s.members[key] = m
		}
	}
}

// isFrozen recognises `pip freeze` and `conda env export`, which pin the dependencies along with what was wanted.
func (s *Setup) isFrozen(lines map[string]string) bool {
	all := newState(s.members)
	for key, m := range s.members {
		if !strings.Contains(lines[key], "="+m.Version) || strings.ContainsAny(spec.Parse(spec.Kind(m.Kind), lines[key]).Range, "<>~!") {
			return false
		}
	}
	return slices.ContainsFunc(all.keys(), func(key string) bool { return !all.isRoot(key) })
}

func (s *Setup) setIndex(name, index string) {
	key := trial.Key(inventory.Pip, name)
	if m, present := s.members[key]; present {
		m.index = index
		s.members[key] = m
	}
}

// wheelsAlone asks for the wheels of some requirements, without their dependencies.
func (s *Setup) wheelsAlone(requirements ...plan.Requirement) *plan.PipRequest {
	return &plan.PipRequest{
		Options: s.pip.Options, Indexes: s.pip.Indexes, UVSettings: s.pip.UVSettings, NoDeps: true, Requirements: requirements,
	}
}
