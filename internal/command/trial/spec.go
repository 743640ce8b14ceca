package trial

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// Spec is a pip requirement or a conda match spec, read well enough to guide a search. The solver has the last word.
type Spec struct {
	Name string
	// Extras is as written, with its brackets.
	Extras string
	// Range is the condition on the version, without spaces. It is empty if any will do.
	Range string
	// Marker is pip's condition on the environment.
	Marker string
}

var (
	specParts = lazy.Regexp(`^(?:\S*::)?([\w.-]+)\s*(\[[\w\s,.-]*\])?\s*\(?([^;@()\[]*)[^;]*(?:;(.*))?$`)
	// conda puts a build after a space or an equals sign that follows a version.
	condaBuild   = lazy.Regexp(`([\w*])(?:\s+|=)[\w*].*$`)
	clauseParts  = lazy.Regexp(`^(===?|[!<>~]=|[<>=]|)(.*)$`)
	versionParts = lazy.Regexp(`\d+|[a-z]+`)
)

// ParseSpec reads a line such as "torch[opt]>=2,<3; os_name == 'posix'" or "libcublas >=12,<13 h1_0".
func ParseSpec(line string) Spec {
	parts := specParts().FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil {
		return Spec{}
	}
	versions := condaBuild().ReplaceAllString(strings.TrimSpace(parts[3]), "$1")
	return Spec{Name: parts[1], Extras: parts[2], Range: strings.ReplaceAll(versions, " ", ""), Marker: strings.TrimSpace(parts[4])}
}

// IsExact reports whether the spec admits one version only.
func (s Spec) IsExact() bool {
	operator := clauseParts().FindStringSubmatch(s.Range)[1]
	return s.Range != "" && !strings.ContainsAny(s.Range, "*,|") && (operator == "" || strings.HasPrefix(operator, "=="))
}

// Admits reports whether a version is in the range.
func (s Spec) Admits(version string) bool {
	return slices.ContainsFunc(strings.Split(s.Range, "|"), func(clauses string) bool {
		return !slices.ContainsFunc(strings.Split(clauses, ","), func(clause string) bool { return !holds(clause, version) })
	})
}

func holds(clause, version string) bool {
	parts := clauseParts().FindStringSubmatch(clause)
	operator, bound := parts[1], strings.TrimRight(parts[2], ".*")
	if !strings.Contains(bound, "+") {
		version = PublicVersion(version)
	}
	order := CompareVersions(version, bound)
	isPrefix := bound != parts[2] || operator == "="
	equal := order == 0 || isPrefix && strings.HasPrefix(version, bound+".")
	switch {
	case bound == "":
		return true
	case operator == "<":
		return order < 0
	case operator == "<=":
		return order <= 0
	case operator == ">":
		return order > 0
	case operator == ">=":
		return order >= 0
	case operator == "~=":
		return order >= 0 && strings.HasPrefix(version+".", bound[:strings.LastIndexByte(bound, '.')+1])
	case operator == "!=":
		return !equal
	}
	return equal
}

// PublicVersion drops a local part such as +cu128.
func PublicVersion(version string) string {
	public, _, _ := strings.Cut(version, "+")
	return public
}

// CompareVersions follows conda: numbers by value, a missing one as 0, words before numbers, dev first and post last.
func CompareVersions(a, b string) int {
	left, right := splitVersion(a), splitVersion(b)
	for i := range max(len(left), len(right)) {
		classA, numberA, wordA := rankPart(left, i)
		classB, numberB, wordB := rankPart(right, i)
		if order := cmp.Or(cmp.Compare(classA, classB), cmp.Compare(numberA, numberB), cmp.Compare(wordA, wordB)); order != 0 {
			return order
		}
	}
	return 0
}

func splitVersion(version string) []string {
	if !strings.Contains(version, "!") {
		version = "0!" + version
	}
	return versionParts().FindAllString(strings.ToLower(version), -1)
}

func rankPart(parts []string, i int) (class, number int, word string) {
	if i >= len(parts) {
		return 0, 0, ""
	}
	if number, err := strconv.Atoi(parts[i]); err == nil {
		return 0, number, ""
	}
	switch parts[i] {
	case "dev":
		return -2, 0, parts[i]
	case "post":
		return 1, 0, parts[i]
	}
	return -1, 0, parts[i]
}
