package fix

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
)

// A requirements file and the venv beside it are mended together: either alone would undo or miss the change.

// usualVenvs are the names of a folder's own venv.
var usualVenvs = []string{".venv", "venv", "env"}

// venvBeside returns the venv of the folder that a file speaks for, or "".
func venvBeside(file string) string {
	folder := filepath.Dir(file)
	name, found := lists.Find(usualVenvs, func(name string) bool { return exists(folder, name, "pyvenv.cfg") })
	if !found || !slices.Equal(source.ProjectIn(folder).Plans, []string{filepath.Base(file)}) {
		return ""
	}
	return filepath.Join(folder, name)
}

// readFileBeside notes what the file beside a venv asks for. It is not solved, since the venv says what came of it.
func (s *Setup) readFileBeside() {
	folder := filepath.Join(s.Name, "..") // The name may end in a slash, or be ".".
	plans := source.ProjectIn(folder).Plans
	if len(plans) != 1 {
		return
	}
	file := filepath.Join(folder, plans[0])
	if venv := venvBeside(file); venv == "" || realPath(venv) != realPath(s.folder) {
		return
	}
	s.selection.Python = cmp.Or(s.selection.Python, s.Python)
	asked, err := plan.Parse(planSource(file), s.selection)
	if err != nil || asked.Pip == nil || asked.Pip.NoDeps || asked.Conda != nil {
		return // pip installs nothing from it.
	}
	lines := lists.Map(asked.Pip.Requirements, func(r plan.Requirement) string { return r.Line })
	s.file = file
	// The venv records no index, and the next install from the file must get the build that was judged.
	s.pip.Options, s.pip.Indexes = asked.Pip.Options, asked.Pip.Indexes
	s.linesBeside = lists.Filter(lists.AppendNew(lines, asked.Pip.Constraints...), func(line string) bool {
		return s.selection.MayHold(spec.ParsePip(line).Marker)
	})
}
