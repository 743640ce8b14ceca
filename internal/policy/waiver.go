package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// Waiver accepts the findings that match all of its fields.
type Waiver struct {
	Package string `toml:"package"`
	File    string `toml:"file"`
	GPU     List   `toml:"gpu"`
	Reason  string `toml:"reason"`

	capabilities []arch.Capability
	// either makes a match of Package or of File enough.
	either bool
	used   bool
}

// Ignore returns the waiver for `--ignore PATTERN`, which names a package or a file.
func Ignore(pattern string) (Waiver, error) {
	waiver := Waiver{Package: pattern, File: pattern, Reason: "--ignore " + pattern, either: true}
	return waiver, waiver.prepare()
}

func (w *Waiver) prepare() error {
	switch {
	case w.Package == "" && w.File == "":
		return errors.New("a waiver needs a package or a file")
	case strings.TrimSpace(w.Reason) == "":
		return errors.New("a waiver needs a reason")
	}
	for _, pattern := range []string{w.Package, w.File} {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	for _, list := range w.GPU {
		targets, err := arch.ParseTargets(list, "")
		if err != nil {
			return err
		}
		for _, target := range targets {
			w.capabilities = append(w.capabilities, target.Capability)
		}
	}
	return nil
}

func (w *Waiver) matches(pkg, file string, target *arch.Target) bool {
	if len(w.capabilities) > 0 && (target == nil || !slices.Contains(w.capabilities, target.Capability)) {
		return false
	}
	fold := strings.NewReplacer("_", "-", ".", "-")
	packageMatches := pkg != "" && doublestar.MatchUnvalidated(fold.Replace(strings.ToLower(w.Package)), fold.Replace(strings.ToLower(pkg)))
	// A pattern may leave out leading folders, which differ between a wheel and an environment.
	fileMatches := file != "" && (doublestar.MatchUnvalidated(w.File, file) ||
		doublestar.MatchUnvalidated("**/"+w.File, strings.TrimPrefix(path.Clean(file), "/")))
	if w.either {
		return packageMatches || fileMatches
	}
	return (w.Package == "" || packageMatches) && (w.File == "" || fileMatches)
}

func (w *Waiver) String() string {
	if w.either {
		return w.Reason
	}
	var parts []string
	for _, field := range [][2]string{{"package", w.Package}, {"file", w.File}, {"GPU", w.GPU.String()}} {
		if field[1] != "" {
			parts = append(parts, field[0]+" "+field[1])
		}
	}
	return "The waiver for " + strings.Join(parts, ", ")
}

// Waivers remembers which of its items were used.
type Waivers []Waiver

func (ws Waivers) reason(pkg, file string, target *arch.Target) (reason string) {
	for i := len(ws) - 1; i >= 0; i-- {
		if ws[i].matches(pkg, file, target) {
			ws[i].used, reason = true, ws[i].Reason
		}
	}
	return reason
}

// Finding is a finding.Waive.
func (ws Waivers) Finding(pkg *inventory.Package, file string, target *arch.Target) string {
	return ws.reason(pkg.Name, file, target)
}

// Problem returns the reason for which a problem is excused, or "". An input that cannot be read,
// or a damaged archive, is never excused: it may be the very release that is being gated.
func (ws Waivers) Problem(inv *inventory.Inventory, problem inventory.Problem) string {
	inArchive := slices.ContainsFunc(inv.Sources, func(source inventory.Source) bool {
		return (source.Kind == inventory.Archive || source.Kind == inventory.SingleFile) && strings.HasPrefix(problem.Path+"/", source.Name+"/")
	})
	if inArchive || problem.Input && problem.Package == "" {
		return ""
	}
	return ws.reason(problem.Package, problem.Path, nil)
}

// Unused returns a note for each waiver that has matched nothing.
func (ws Waivers) Unused() (notes []string) {
	for i := range ws {
		if !ws[i].used {
			notes = append(notes, ws[i].String()+" matches nothing, and can be removed")
		}
	}
	return notes
}
