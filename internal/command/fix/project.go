package fix

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

func planSource(path string) plan.Source {
	return plan.Source{Path: path, Text: usertext.ReadOptional(path), Include: func(path string) (string, error) {
		return usertext.ReadOptional(path), nil
	}}
}

// findProject looks for the project that keeps an environment. Its tool would undo a change to the environment alone.
func (s *Setup) findProject() (lock string) {
	parent, isUsual := filepath.Dir(s.folder), filepath.Base(s.folder) == ".venv"
	var pixi struct {
		Manifest    string `json:"manifest_path"`
		Environment string `json:"environment_name"`
	}
	_ = json.Unmarshal([]byte(usertext.ReadOptional(filepath.Join(s.folder, "conda-meta", "pixi"))), &pixi) // Only pixi writes one.
	switch {
	case filepath.Base(filepath.Dir(parent)) == ".pixi":
		s.selection.Environment = filepath.Base(s.folder)
		return filepath.Join(filepath.Dir(filepath.Dir(parent)), "pixi.lock")
	case pixi.Manifest != "":
		s.selection.Environment = pixi.Environment
		return filepath.Join(filepath.Dir(pixi.Manifest), "pixi.lock")
	case isUsual && exists(parent, "uv.lock") && (s.pipTool == "uv" || !exists(parent, "poetry.lock")):
		return filepath.Join(parent, "uv.lock")
	case isUsual && exists(parent, "poetry.lock"):
		return filepath.Join(parent, "poetry.lock")
	}
	// Any other that is kept elsewhere can be known only from within its project.
	for folder := realPath("."); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		switch {
		case exists(folder, "uv.lock") && realPath(s.uvEnvironment(folder)) == realPath(s.folder):
			return filepath.Join(folder, "uv.lock")
		case exists(folder, "poetry.lock") && isPoetrysFor(s.folder, folder):
			return filepath.Join(folder, "poetry.lock")
		}
	}
	return ""
}

// isPoetrysFor looks in an environment's name for the part that Poetry makes from its project's folder.
func isPoetrysFor(environment, project string) bool {
	if project = realPath(project); runtime.GOOS == "windows" {
		project = strings.ToLower(project)
	}
	sum := sha256.Sum256([]byte(project))
	return strings.Contains(filepath.Base(realPath(environment)), "-"+base64.URLEncoding.EncodeToString(sum[:])[:8]+"-py")
}

func (s *Setup) uvEnvironment(project string) string {
	folder := cmp.Or(s.getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
	if filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(project, folder)
}

// projectEnvironment returns the folder into which the project's tool installs. To ask Poetry would run that folder's Python.
func (s *Setup) projectEnvironment() string {
	project := filepath.Dir(s.manifest.File)
	switch {
	case s.manifest.Tool == "uv":
		return s.uvEnvironment(project)
	case s.manifest.Tool == "pixi":
		return filepath.Join(project, ".pixi", "envs", cmp.Or(s.selection.Environment, "default"))
	case exists(project, ".venv"):
		return filepath.Join(project, ".venv")
	}
	caches, _ := os.UserCacheDir() // Without one, nothing is found there.
	cache := cmp.Or(s.getenv("POETRY_CACHE_DIR"), filepath.Join(caches, "pypoetry"))
	own := lists.Filter(entries(cmp.Or(s.getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cache, "virtualenvs")), "", ""),
		func(folder string) bool { return isPoetrysFor(folder, project) })
	if len(own) == 1 {
		return own[0]
	}
	return s.chosenEnvironment(cmp.Or(s.getenv("VIRTUAL_ENV"), s.getenv("CONDA_PREFIX")))
}

// readProject makes a Project of the setup, if a file belongs to one that its tool can change.
func (s *Setup) readProject(file string) {
	s.selection.Python = cmp.Or(s.selection.Python, s.Python)
	if s.manifest = s.manifestOf(absolute(file)); s.manifest == nil {
		return
	}
	s.Form, s.pip = Project, s.manifest.Pip
	if s.installed == nil && !s.selection.Platform.IsForeign() {
		s.installed = readInstalled(s.projectEnvironment())
	}
	s.findPartsInUse()
	for key, m := range s.members {
		m.requested, m.line = false, ""
		m.index = s.manifest.Indexes[[2]string{spec.NormalName(m.Name), m.Version}]
		if m.fixed && s.isOwn(m) {
			m.Depends = nil // The tool rewrites these.
		}
		s.members[key] = m
	}
	for _, d := range lists.Filter(s.manifest.Declared, s.isInUse) {
		if m, present := s.members[declaredKey(d)]; present {
			m.requested, m.index = true, cmp.Or(d.Index, m.index)
			if d.Extras != "" {
				m.line = m.Name + d.Extras
			}
			s.members[declaredKey(d)] = m
		}
	}
}

// manifestOf gives a member of a uv workspace the manifest of the whole, whose lock and environment it shares.
func (s *Setup) manifestOf(file string) *plan.Manifest {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if lock := filepath.Join(filepath.Dir(folder), "uv.lock"); exists(lock) {
			whole := plan.ReadManifest(planSource(lock), s.selection)
			if whole != nil && slices.ContainsFunc(whole.Declared, func(d plan.Declared) bool { return d.File == file }) {
				return whole
			}
		}
	}
	return plan.ReadManifest(planSource(file), s.selection)
}

func (s *Setup) isOwn(m member) bool {
	return slices.ContainsFunc(s.manifest.Own, func(name string) bool { return spec.SameName(name, m.Name) })
}

// readInstalled returns nil if a folder is no environment that can be read.
func readInstalled(folder string) *Setup {
	env := &Setup{members: map[string]member{}}
	if folder == "" || !local.IsEnvironment(folder) || env.readEnvironment(folder) != nil {
		return nil
	}
	return env
}

// isInUse reports whether an entry is in a part of the project that was checked, or that is installed.
func (s *Setup) isInUse(d plan.Declared) bool {
	if s.manifest.Tool == "pixi" {
		return d.IsDefault
	}
	return s.parts[d.Part]
}

// findPartsInUse has to tell from the packages which extras and groups an environment was made with, since no tool records that.
func (s *Setup) findPartsInUse() {
	s.parts = map[plan.Part]bool{{}: true}
	isAsked := func(part plan.Part) bool {
		return slices.ContainsFunc(s.selection.Extras, func(name string) bool { return spec.SameName(name, part.Name) })
	}
	for _, d := range s.manifest.Declared {
		s.parts[d.Part] = s.parts[d.Part] || isAsked(d.Part) || d.IsDefault && s.installed != s
	}
	if s.installed == nil {
		return
	}
	for part, entries := range lists.GroupBy(s.manifest.Declared, func(d plan.Declared) plan.Part { return d.Part }) {
		isMissing := func(d plan.Declared) bool {
			m, present := s.installed.members[declaredKey(d)]
			if present && s.hasRival(part) {
				// Rivals ask for one package from two indexes, or in two versions.
				index, isLocked := s.manifest.Indexes[[2]string{spec.NormalName(m.Name), m.Version}]
				return !d.Admits(m.Version) || isLocked != (d.Index != "") || strings.TrimSuffix(index, "/") != strings.TrimSuffix(d.Index, "/")
			}
			return !present
		}
		isBarred := slices.ContainsFunc(s.manifest.Conflicts, func(rivals []plan.Part) bool {
			return slices.Contains(rivals, part) && slices.ContainsFunc(rivals, func(rival plan.Part) bool { return s.parts[rival] })
		})
		s.parts[part] = s.parts[part] || !isBarred && !slices.ContainsFunc(entries, isMissing)
	}
}

func (s *Setup) hasRival(part plan.Part) bool {
	return slices.ContainsFunc(s.manifest.Conflicts, func(rivals []plan.Part) bool { return slices.Contains(rivals, part) })
}

// strays returns the installed packages that the project does not ask for. The user put them there, so they stay.
func (s *Setup) strays() set {
	if s.installed == nil {
		return nil
	}
	members, asked := maps.Clone(s.installed.members), []string(nil)
	for _, d := range lists.Filter(s.manifest.Declared, s.isInUse) {
		if m, present := members[declaredKey(d)]; present {
			m.line = cmp.Or(s.members[declaredKey(d)].line, m.Name+d.Extras)
			members[declaredKey(d)], asked = m, append(asked, declaredKey(d))
		}
	}
	needed := newState(members).below(asked...)
	maps.DeleteFunc(members, func(key string, m member) bool { return needed[key] || s.isOwn(m) })
	return lists.Set(slices.Collect(maps.Values(members)), func(m member) string { return keyOf(m.Artifact) })
}

// swept names the conda packages that were installed beside a pixi project. pixi has no way to install that spares them.
func (s *Setup) swept() (names []string) {
	if s.Form != Project || s.manifest.Tool != "pixi" || s.installed == nil {
		return nil
	}
	present := newState(s.installed.members)
	for _, key := range s.strays().sorted() {
		if m := present.members[key]; m.Kind == inventory.Conda && key != condaPython && len(present.neededBy[key]) == 0 {
			names = append(names, m.Name)
		}
	}
	return names
}

// absolute makes a printed command mean the same in any folder, and keeps a path from looking like an option.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(absolute(path)) // What does not exist is equal to nothing that does.
	return resolved
}
