package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
)

// Selection says which part of a file applies.
type Selection struct {
	// Platform is zero for this machine.
	Platform Platform
	// Python is zero for the version that LocalPython returns, if that is set and finds one.
	Python      arch.Version
	LocalPython func() arch.Version
	// Environment is an environment of a pixi.lock.
	Environment string
	// Extras names the extras, dependency groups or conda-lock categories to include.
	Extras []string
}

// Source is a text to parse.
type Source struct {
	// Path is where it came from, or "" for standard input. Paths in the text are relative to it.
	Path string
	// Text has been through usertext.Decode.
	Text string
	// Include reads a file that a requirements file refers to.
	Include func(path string) (string, error)
}

func (s Source) dir() string { return filepath.Dir(s.Path) }

// Parse recognises a plan by its content. It returns ErrUnknown for any other text.
func Parse(source Source, selection Selection) (*Plan, error) {
	source.Text = unwrap(source.Text)
	for _, parse := range []func(Source, Selection) (*Plan, error){
		parseTOML, parseYAML, parseJSON, parseExplicit, parseCondaList, parsePipList, parseRequirementsFile,
	} {
		p, err := parse(source, selection)
		if errors.Is(err, ErrUnknown) {
			continue
		}
		if err == nil && p.Conda == nil && p.Pip == nil && len(p.Artifacts)+len(p.Skipped) == 0 {
			p.Notes = append(p.Notes, "It lists no packages for "+selection.Platform.OrLocal().Subdir()+", so nothing was checked.")
		}
		return p, err
	}
	return nil, ErrUnknown
}

var decoration = lazy.Regexp("(?m)^(?:>+(?: |$))*[ \t]*```.*$|^(?:>+(?: |$))+|\x1b\\[[0-9;?]*[A-Za-z]")

// unwrap removes what a paste brings with it: Markdown fences, mail quoting, colours and spaces that are not ASCII.
func unwrap(text string) string {
	return strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "").Replace(decoration().ReplaceAllString(text, ""))
}

// fromFirst drops a banner: whatever comes before the first match of key. Lines stay where they were, for error messages.
func fromFirst(text string, key *regexp.Regexp) string {
	found := key.FindStringIndex(text)
	if found == nil {
		return text
	}
	return strings.Repeat("\n", strings.Count(text[:found[0]], "\n")) + text[found[0]:]
}

// contentLines returns the trimmed lines that are neither blank nor comments.
func contentLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = stripComment(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// stripComment leaves a # inside a word, where it starts an address's fragment.
func stripComment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}

// choosePlatform picks among the conda platforms of a lock file.
func (p *Plan) choosePlatform(available []string, selection Selection) (string, error) {
	slices.Sort(available)
	available = slices.Compact(available)
	want := selection.Platform.OrLocal().Subdir()
	switch {
	case slices.Contains(available, want):
		return want, nil
	case len(available) == 0:
		return "", errors.New("it locks no packages")
	case len(available) == 1 && selection.Platform.IsZero():
		p.Notes = append(p.Notes, "Checked for "+available[0]+", the only platform that it locks.")
		return available[0], nil
	}
	return "", fmt.Errorf("it locks nothing for %s; choose one of %s with --platform", want, strings.Join(available, ", "))
}

// checkExtras refuses an extra that the file lacks, and mentions those that were not asked for.
func (p *Plan) checkExtras(optional, included []string, selection Selection) error {
	slices.Sort(optional)
	optional = slices.Compact(optional)
	for _, extra := range selection.Extras {
		if !slices.Contains(optional, extra) && !slices.Contains(included, extra) {
			return fmt.Errorf("it has no extra or group %q; it has [%s]", extra, strings.Join(optional, ", "))
		}
	}
	optional = slices.DeleteFunc(optional, func(name string) bool {
		return slices.Contains(included, name) || slices.Contains(selection.Extras, name)
	})
	if len(optional) > 0 {
		p.Notes = append(p.Notes, "Optional parts left out: "+strings.Join(optional, ", ")+". Add them with --extra.")
	}
	return nil
}
