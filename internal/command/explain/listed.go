package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
)

// Listed is a package whose version a report gives.
type Listed struct {
	// Pin has a build only for a row of `conda list`.
	plan.Pin
	// InProse is true if the version is from a sentence or a form, which does not tell the build.
	InProse bool
	family  string
}

// Label is the package's name and version.
func (l Listed) Label() string { return l.Name + " " + l.Version }

// mostRows bounds the work that a log can ask for. The largest real environments have about a thousand packages.
const mostRows = 5000

// A report is a stranger's text, so nothing in it may reach a solver as an option.
var plainPin = lazy.Regexp(`^\w[\w.+-]*==\w[\w.+!-]*$`)

// listedRows reads the rows of `conda list`, `pip list`, `pip freeze` and collect_env. conda's come first, as they tell more.
func listedRows(text string) (rows []Listed) {
	p := plan.Lists(text)
	if p.Conda != nil {
		for _, pin := range p.Conda.Pins {
			rows = append(rows, Listed{Pin: pin})
		}
	}
	if p.Pip != nil {
		for _, requirement := range p.Pip.Requirements {
			name, version, _ := strings.Cut(requirement.Line, "==")
			rows = append(rows, Listed{Pin: plan.Pin{Name: name, Version: version}})
		}
	}
	rows = append(rows, bareRows(text)...)
	rows = lists.FirstOfEach(rows, func(row Listed) string { return spec.NormalName(row.Name) })
	rows = slices.DeleteFunc(rows, func(row Listed) bool { return !plainPin().MatchString(row.Name + "==" + row.Version) })
	rows = rows[:min(len(rows), mostRows)]
	for i := range rows {
		rows[i].family = familyOf(rows[i].Name)
	}
	return rows
}

var bareRow = lazy.Regexp(`^\s*([a-z][\w.-]*)(?: {2,}|\t+)(\d+\.\d[\w.+!]*)(?:\s+(?:/|[A-Za-z]:\\).*)?\s*$`)

// bareRows reads `pip list` without its header, as grep leaves it. A row that stands alone counts only for a known package.
func bareRows(text string) (rows []Listed) {
	var run []Listed
	for line := range strings.Lines(text + "\n\n") {
		if groups := bareRow().FindStringSubmatch(line); groups != nil {
			run = append(run, Listed{Pin: plan.Pin{Name: groups[1], Version: groups[2]}})
			continue
		}
		if len(run) > 1 || len(run) == 1 && lookupPackage(run[0].Name) != nil {
			rows = append(rows, run...)
		}
		run = nil
	}
	return rows
}

// "paddlepaddle-gpu 2.5.0", "jaxlib is 0.4.34", "PyTorch version: 2.5.1+cu124", and a form's heading with its answer below.
var versionInProse = lazy.Regexp(`(?i)\b([a-z][\w-]{1,40})[*` + "`" + `]*` +
	`(?:[ .]_*version_*(?: \([^)\n]*\))?[*:=\s]*(?:is )?|:? (?:is )?| *\| *|==?|-)[v'"(` + "`" + `]*(?:TF |tf )?v?` +
	`(\d+\.\d+(?:\.\d+)*(?:\.?(?:a|b|rc|post|dev)\d+)*(?:\+[a-z0-9]+(?:\.[a-z0-9]+)*)?)`)

// mentionedVersions finds the first version that the text gives of each package, outside its lists.
func mentionedVersions(text string, rows []Listed) (mentioned []Listed) {
	isRow := lists.Set(rows, Listed.Label)
	text = strings.ReplaceAll(text, "ONNX Runtime", "onnxruntime")
	for _, groups := range versionInProse().FindAllStringSubmatch(text, mostRows) {
		found := Listed{Pin: plan.Pin{Name: strings.ToLower(groups[1]), Version: groups[2]}, InProse: true, family: familyOf(groups[1])}
		if baseName(found.Name) == spec.NormalName(found.Name) {
			found.Name = usualName(found.Name)
		}
		if !isRow[groups[1]+" "+groups[2]] {
			mentioned = append(mentioned, found)
		}
	}
	return lists.FirstOfEach(mentioned, func(found Listed) string { return found.family })
}

// listedAs returns the listed packages that a name may stand for, the likeliest first: libcuml and cuml for "cuml".
func (l *Log) listedAs(name string) (found []Listed) {
	family := familyOf(name)
	for _, listed := range slices.Concat(l.rows, l.mentioned) {
		// Sentences count only where the lists say nothing.
		if listed.family == family && (len(found) == 0 || !listed.InProse) {
			found = append(found, listed)
		}
	}
	// conda's pytorch and pip's torch are one installation, of which conda's row tells more.
	if slices.ContainsFunc(found, func(listed Listed) bool { return listed.Build != "" }) {
		found = slices.DeleteFunc(found, func(listed Listed) bool { return listed.Build == "" })
	}
	distance := func(listed Listed) int {
		switch {
		case baseName(listed.Name) == baseName(name):
			return 0
		case !strings.HasPrefix(listed.Name, "lib"):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(found, func(a, b Listed) int { return cmp.Compare(distance(a), distance(b)) })
	return found
}

// ListsPackages reports whether the report has the output of `pip list` or the like.
func (l *Log) ListsPackages() bool { return len(l.rows) > 0 }

// CanFetch reports whether the report gives the version of a package that an index has.
func (l *Log) CanFetch(name string) bool { return len(l.fetchable(name)) > 0 }

// fetchable leaves out a program or a vendor's library that no list has. A package of that name is something else.
func (l *Log) fetchable(name string) []Listed {
	pkg := lookupPackage(name)
	return slices.DeleteFunc(l.listedAs(name), func(listed Listed) bool {
		return pkg != nil && (pkg.Vendors && listed.InProse || pkg.Program != "" && listed.Build == "")
	})
}
