package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
)

// Selection says which part of a file applies.
type Selection struct {
	// Platform is zero for this machine.
	Platform Platform
	// IsImplied marks a Platform that only the GPUs call for. It gives way to a file that is for another.
	IsImplied bool
	// PlatformName is the platform as it was typed. It may name one of pixi's, or a version of glibc.
	PlatformName string
	// Python is zero for the version that LocalPython returns, if that is set and finds one.
	Python      Python
	LocalPython func() arch.Version
	// LocalGlibc, if set, returns the version of this machine's glibc, or zero.
	LocalGlibc func() arch.Version
	// CUDA is what the oldest driver supports, and Capability that of the oldest GPU. Each is zero if it is not known.
	CUDA, Capability arch.Version
	// GPUs are those that a variant wheel is chosen for.
	GPUs []arch.Target
	// Environment is an environment of a pixi.lock.
	Environment string
	// Extras names the extras, dependency groups or conda-lock categories to include.
	Extras []string
	// Getenv, if set, has the variables with which the user's tool would run.
	Getenv func(string) string
}

// Source is a text to parse.
type Source struct {
	// Path is where it came from, or "" for standard input. Paths in the text are relative to it.
	Path string
	// Text has been through usertext.Decode.
	Text string
	// Include reads a file that the text refers to, or that belongs with it. It may be nil.
	Include func(path string) (string, error)
}

func (s Source) dir() string { return filepath.Dir(s.Path) }

// neighbour returns the text of a file in the same folder, or "" if there is none to read.
func (s Source) neighbour(name string) string {
	if s.Path == "" || s.Include == nil {
		return ""
	}
	text, _ := s.Include(filepath.Join(s.dir(), name)) // The plan can be read without it.
	return text
}

// Parse recognises a plan by its content. It returns ErrUnknown for any other text.
func Parse(source Source, selection Selection) (*Plan, error) {
	source.Text = unquote(source.Text)
	unfenced := source
	unfenced.Text = withoutFences(source.Text)
	p, err := parseDocument(unfenced, selection)
	if errors.Is(err, ErrUnknown) {
		p, err = parsePaste(source)
	}
	if errors.Is(err, ErrUnknown) {
		p, err = parseRequirementsFile(unfenced, selection)
	}
	if err != nil {
		return nil, err
	}
	if len(p.taken)+len(p.Skipped) == 0 {
		p.Notes = append(p.Notes, "It lists no packages for "+selection.Platform.OrLocal().Subdir()+", so nothing was checked.")
	}
	return p, nil
}

func parseDocument(source Source, selection Selection) (*Plan, error) {
	for _, parse := range []func(Source, Selection) (*Plan, error){parseTOML, parseYAML, parseJSON} {
		if p, err := parse(source, selection); !errors.Is(err, ErrUnknown) {
			return p, err
		}
	}
	return nil, ErrUnknown
}

// afterBanner parses the text from the first match of key on. Lines stay where they were, for error messages.
func afterBanner(source Source, key *regexp.Regexp, parse func(Source) (*Plan, error)) (*Plan, error) {
	banner := ""
	if found := key.FindStringIndex(source.Text); found != nil {
		banner = source.Text[:found[0]]
	}
	source.Text = blank(banner) + source.Text[len(banner):]
	p, err := parse(source)
	if err != nil {
		return nil, err
	}
	p.accountForBanner(banner)
	return p, nil
}

// blank returns only the line ends of a text.
func blank(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// choosePlatform picks among the conda platforms of a lock file.
func (p *Plan) choosePlatform(available []string, selection Selection) (string, error) {
	available = lists.SortedSet(available)
	want := selection.Platform.OrLocal().Subdir()
	switch {
	case slices.Contains(available, want):
		return want, nil
	case len(available) == 0:
		return "", errors.New("it locks no packages")
	case len(available) == 1 && (selection.Platform.IsZero() || selection.IsImplied):
		p.Notes = append(p.Notes, "Checked for "+available[0]+", the only platform that it locks.")
		return available[0], nil
	}
	return "", fmt.Errorf("it locks nothing for %s; choose one of %s with --platform", want, strings.Join(available, ", "))
}

// hasName reports whether names holds any spelling of name.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return spec.SameName(other, name) })
}

// checkExtras refuses an extra that the file lacks, and mentions those that were not asked for.
func (p *Plan) checkExtras(optional, included []string, selection Selection) error {
	optional = lists.SortedSet(optional)
	for _, extra := range selection.Extras {
		if !hasName(optional, extra) && !hasName(included, extra) {
			return fmt.Errorf("it has no extra or group %q; it has [%s]", extra, strings.Join(optional, ", "))
		}
	}
	optional = slices.DeleteFunc(optional, nameSet(included, selection.Extras).has)
	if len(optional) > 0 {
		p.Notes = append(p.Notes, "Optional parts left out: "+strings.Join(optional, ", ")+". Add them with --extra.")
	}
	return nil
}

// names is a set in which the spellings of a name are one.
type names map[string]bool

func nameSet(lists ...[]string) names {
	set := names{}
	for _, name := range slices.Concat(lists...) {
		set.add(name)
	}
	return set
}

func (n names) add(name string)      { n[spec.NormalName(name)] = true }
func (n names) has(name string) bool { return n[spec.NormalName(name)] }
