package report

import (
	"slices"
	"strings"
)

// isPackageFile reports whether a source is a wheel or a conda package. A CI system gathers the reports of
// many jobs, and only this name tells the builds of one version apart.
func isPackageFile(source string) bool {
	name, _, _ := strings.Cut(source, "?")
	endings := []string{".whl", ".conda", ".tar.bz2"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// withPackageFile adds the wheel or the conda package to a text that does not yet name it.
func withPackageFile(text, source string) string {
	if !isPackageFile(source) || strings.Contains(text, source) {
		return text
	}
	return text + " (in " + source + ")"
}

// Subject is a package that was judged.
type Subject struct{ Label, Source string }
