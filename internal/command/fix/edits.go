package fix

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Edit replaces a package's line in a file. Old is empty for a line to add, and New for one to remove.
type Edit struct {
	File string `json:"file"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// edit changes what the user asks for.
type edit struct {
	// at is the entry to replace or to remove, or the one beside which another is added.
	at plan.Declared
	// to has no name if the entry is removed.
	to      member
	isAdded bool
	// written is the entry as the file of a request has it.
	written string
}

func declaredKey(d plan.Declared) string { return trial.Key(inventory.PackageKind(d.Kind), d.Name) }

func (e edit) isRemoval() bool { return e.to.Name == "" }

// renames reports whether the entry makes way for a sibling.
func (e edit) renames() bool {
	return !e.isAdded && !e.isRemoval() && keyOf(e.to.Artifact) != declaredKey(e.at)
}

// pin is the new entry, with the extras and the channel of the old one.
func (e edit) pin() string {
	to := e.to
	if keyOf(to.Artifact) != declaredKey(e.at) && !e.renames() {
		return to.pin()
	}
	to.line = to.Name + cmp.Or(to.asked().Extras, e.at.Extras)
	return strings.TrimPrefix(e.at.Channel+"::"+to.pin(), "::")
}

// line is pin with the marker, so that a package is installed only where it was, or where what needs it is.
func (e edit) line() string {
	if e.to.Kind == inventory.Conda {
		return e.pin()
	}
	return withMarker(e.pin(), e.at.Marker)
}

// argument is line for a command. A shell's quotes are single, so the marker's are easier to read if they are not.
func (e edit) argument() string {
	if strings.Contains(e.at.Marker, `"`) {
		return e.line()
	}
	return strings.ReplaceAll(e.line(), "'", `"`)
}

func withMarker(requirement, marker string) string {
	return strings.TrimSuffix(requirement+" ; "+marker, " ; ")
}

// bound is the old entry without its marker.
func (e edit) bound() string {
	if e.written != "" {
		bare, _, _ := strings.Cut(e.written, ";")
		return strings.TrimSpace(bare)
	}
	name := e.at.Name + e.at.Extras
	if strings.IndexAny(e.at.Range, "<>=!~") != 0 {
		name += " " // as in conda's 2.*
	}
	return strings.TrimSpace(name + e.at.Range + " " + e.at.Build)
}

func (e edit) forReport() Edit {
	shown := Edit{File: e.at.File}
	if !e.isAdded {
		shown.Old = fetch.RedactText(withMarker(e.bound(), e.at.Marker))
	}
	if !e.isRemoval() {
		shown.New = e.line()
	}
	return shown
}

func excludes(d plan.Declared, m member) bool {
	fits, _ := filepath.Match(cmp.Or(d.Build, "*"), m.Build) // A pattern that cannot be read fits nothing.
	return !d.Admits(m.Version) || !fits
}

// overridden says which of the user's own bounds the edits cross, or returns "".
func overridden(edits []edit) string {
	var bounds, files []string
	for _, e := range edits {
		if !e.isAdded && !e.isRemoval() && !e.renames() && excludes(e.at, e.to) {
			bounds, files = lists.AppendNew(bounds, e.bound()), lists.AppendNew(files, filepath.Base(e.at.File))
		}
	}
	if len(bounds) == 0 {
		return ""
	}
	return "This overrides your own " + words.List(bounds, "and") + " in " + words.List(files, "and") + "."
}

// editsOf changes some entries so that they lead to the later state.
func (c commander) editsOf(entries []plan.Declared) (edits []edit) {
	entriesFor := func(keys set) []plan.Declared {
		return lists.Filter(entries, func(d plan.Declared) bool { return keys[declaredKey(d)] })
	}
	var added []edit
	replaced := set{}
	for _, key := range c.after.keys() {
		m := c.after.members[key]
		old := trial.Key(m.Kind, cmp.Or(m.replaces, m.Name))
		if len(entriesFor(set{key: true})) > 0 {
			old = key // If the sibling is asked for already, the entry of the one that it replaces just goes.
		}
		own := entriesFor(set{old: true})
		stays := c.before.members[key].isSame(m.Artifact)
		// A list of all that is installed also pins what follows the change.
		isBarred := !stays && slices.ContainsFunc(own, func(d plan.Declared) bool { return excludes(d, m) })
		if !m.named && !isBarred || m.again && stays {
			continue
		}
		replaced[old] = true
		for _, d := range own {
			edits = append(edits, edit{at: d, to: m})
		}
		if len(own) == 0 {
			above := c.before.above(old)
			for dependent := range c.after.above(key) {
				above[dependent], above[trial.Key(m.Kind, c.after.members[dependent].replaces)] = true, true
			}
			for _, d := range widest(entriesFor(above)) {
				added = append(added, edit{at: d, to: m, isAdded: true})
			}
		}
	}
	for _, d := range entries {
		if key := declaredKey(d); c.before.has(key) && !c.after.has(key) && !replaced[key] {
			edits = append(edits, edit{at: d})
		}
	}
	return append(edits, added...)
}

// widest keeps the entries beside which a dependency of them all has to be named, to be pinned wherever they are installed.
func widest(entries []plan.Declared) []plan.Declared {
	type place struct {
		part                 plan.Part
		file, target, marker string
	}
	entries = lists.FirstOfEach(entries, func(d plan.Declared) place { return place{d.Part, d.File, d.Target, d.Marker} })
	return lists.Filter(entries, func(d plan.Declared) bool {
		return !slices.ContainsFunc(entries, func(other plan.Declared) bool {
			isWhole := other.Marker+other.Target == "" && other.File == d.File
			return isWhole && (other.Part == plan.Part{} && d.Part != other.Part || other.Part == d.Part && d.Marker+d.Target != "")
		})
	})
}

// projectEdits changes the parts that are in use. One lock serves the others too, so a bound of theirs must not stand in the way.
func (c commander) projectEdits() []edit {
	strays := c.strays()
	// A stray that is declared comes from a part that was installed incompletely.
	edits := c.editsOf(lists.Filter(c.manifest.Declared, func(d plan.Declared) bool {
		return c.isInUse(d) || strays[declaredKey(d)] && !c.hasRival(d.Part) && c.manifest.Tool != "pixi"
	}))
	for _, d := range c.manifest.Declared {
		m := c.after.members[declaredKey(d)]
		meets := func(e edit) bool {
			isRival := func(parts []plan.Part) bool {
				return slices.Contains(parts, d.Part) && slices.Contains(parts, e.at.Part)
			}
			sharesSolve := c.manifest.Tool != "pixi" || e.at.Part.Name == ""
			return keyOf(e.to.Artifact) == declaredKey(d) && sharesSolve && !slices.ContainsFunc(c.manifest.Conflicts, isRival)
		}
		if !c.isInUse(d) && !strays[declaredKey(d)] && slices.ContainsFunc(edits, meets) && excludes(d, m) {
			edits = slices.Insert(edits, 0, edit{at: d, to: m})
		}
	}
	return edits
}

// requestEdits says what to change in the file of a request, so that the next install does not undo the fix.
func (c commander) requestEdits() []edit {
	var entries []plan.Declared
	var lines []string
	add := func(kind spec.Kind, line string) {
		entries, lines = append(entries, plan.Declared{Requirement: spec.Parse(kind, line), File: c.file}), append(lines, line)
	}
	for _, line := range c.linesBeside {
		add(spec.Pip, line)
	}
	for _, key := range c.before.keys() {
		if m := c.before.members[key]; m.line != "" {
			add(spec.Kind(m.Kind), m.line)
		}
	}
	edits := c.editsOf(entries)
	for i, e := range edits {
		edits[i].written = lines[slices.IndexFunc(entries, func(d plan.Declared) bool { return d.Requirement == e.at.Requirement })]
	}
	return edits
}
