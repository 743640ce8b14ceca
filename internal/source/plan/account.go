package plan

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// An item is a line of a text or an entry of a document.
type item interface {
	// unread says what to report if its reader makes nothing of it.
	unread() Skipped
}

// An outcome is what becomes of an item: a package to judge, a reason why it is irrelevant, or a Skipped.
type outcome interface{ addTo(*Plan) }

// account gives every item to read and records the outcome. Readers add to a plan in no other way, and
// one that returns nil has not dropped the item: it is then not assessed.
func account[T item](p *Plan, items []T, read func(T) outcome) {
	for _, it := range items {
		result := read(it)
		if result == nil {
			result = it.unread()
		}
		result.addTo(p)
	}
}

// Counts says what became of the plan's items, given the problems that solving and reading them led to.
func (p *Plan) Counts(problems []inventory.Problem) inventory.Counts {
	counts := p.counts
	counts.Unit, counts.Irrelevant = cmp.Or(counts.Unit, "package"), maps.Clone(counts.Irrelevant)
	failed := names{}
	for _, problem := range problems {
		failed.add(problem.Package)
	}
	for _, name := range p.taken {
		if failed.has(name) {
			counts.NotAssessed++
		} else {
			counts.Judged++
		}
	}
	return counts
}

// several is more than one outcome. That of an item is never empty.
type several []outcome

func (outcomes several) addTo(p *Plan) {
	for _, result := range outcomes {
		result.addTo(p)
	}
}

// irrelevant is the reason why an item cannot change a verdict. It reads well after a number.
type irrelevant string

const (
	noPackage     irrelevant = "that name no package"
	otherSystem   irrelevant = "for another platform or Python"
	notChosen     irrelevant = "in parts that were not chosen"
	notInstalled  irrelevant = "for another platform, Python, extra or group"
	repeated      irrelevant = "that repeat a package"
	solverSetting irrelevant = "with settings for the solver"
)

func (reason irrelevant) addTo(p *Plan) { p.counts.SetAside(string(reason), 1) }

// firsts has the packages that a file has listed so far.
type firsts map[string]bool

// once returns an outcome unless an earlier item was the same.
func (seen firsts) once(result outcome, identity ...string) outcome {
	key := strings.Join(identity, " ")
	if seen[key] {
		return repeated
	}
	seen[key] = true
	return result
}

// ownProject is the project that a plan belongs to. The question is about what it pulls in.
type ownProject string

func (name ownProject) addTo(p *Plan) {
	p.counts.SetAside("of the project itself", 1)
	p.Notes = append(p.Notes, "The project's own code ("+string(name)+") is not checked, only its dependencies.")
}

// Reasons for skipping that several formats share.
const (
	sourceOnly = "it is available only as source, which archscan never builds"
	sourceTree = "it comes from a source tree, which archscan never builds"
)

func (s Skipped) addTo(p *Plan) {
	p.counts.NotAssessed++
	p.Skipped = append(p.Skipped, s)
}

func skipped(name, version, reason string) Skipped {
	return Skipped{Name: name, Version: version, Reason: reason, NoWheel: reason == sourceOnly}
}

func (a Artifact) addTo(p *Plan) {
	named := FromURL(a.URL)
	a.URL, a.Name = named.URL, cmp.Or(a.Name, named.Name)
	a.Version, a.Build = cmp.Or(a.Version, named.Version), cmp.Or(a.Build, named.Build)
	a.SHA256, a.MD5 = cmp.Or(strings.ToLower(a.SHA256), named.SHA256), cmp.Or(strings.ToLower(a.MD5), named.MD5)
	switch {
	case a.URL == "":
		skipped(cmp.Or(a.Name, nameless), a.Version, "the plan gives no address for it").addTo(p)
	case a.Kind == inventory.Pip && named.Kind != inventory.Pip:
		skipped(cmp.Or(a.Name, FileName(a.URL)), a.Version, sourceOnly).addTo(p)
	default:
		a.Kind = cmp.Or(a.Kind, named.Kind)
		p.Artifacts, p.taken = append(p.Artifacts, a), append(p.taken, a.Name)
	}
}

func (pin Pin) addTo(p *Plan) {
	p.Conda = cmp.Or(p.Conda, &CondaRequest{})
	p.Conda.Pins, p.taken = append(p.Conda.Pins, pin), append(p.taken, pin.Name)
}

// condaSpec is a match spec, or the address of a package.
type condaSpec string

func (line condaSpec) addTo(p *Plan) {
	// A solver would download an address to read its metadata.
	if FromURL(string(line)).Kind == inventory.Conda {
		Artifact{URL: string(line)}.addTo(p)
		return
	}
	p.Conda = cmp.Or(p.Conda, &CondaRequest{})
	p.Conda.Specs, p.taken = append(p.Conda.Specs, string(line)), append(p.taken, spec.CondaName(string(line)))
}

func (r Requirement) addTo(p *Plan) {
	p.Pip = cmp.Or(p.Pip, &PipRequest{})
	p.Pip.Requirements, p.taken = append(p.Pip.Requirements, r), append(p.taken, r.Name)
}

// pipPin is one version of a wheel, to be looked up without its dependencies.
type pipPin struct {
	name, version, index string
	hashes               []string
}

func (pin pipPin) addTo(p *Plan) {
	line := pin.name + "==" + pin.version
	if !pinLine().MatchString(line) || !spec.IsPEP440(pin.version) {
		skipped(cmp.Or(pin.name, nameless), pin.version, "this is not a name and version that pip accepts").addTo(p)
		return
	}
	Requirement{Name: pin.name, Line: line, Index: pin.index, Hashes: pin.hashes}.addTo(p)
	p.Pip.NoDeps = true
}

// furtherDocument is one of several in a file, which is not read. Its index counts from 0.
func furtherDocument(index int, reason string) Skipped {
	const hint = "save each document as a file of its own, and check them all"
	return Skipped{Name: fmt.Sprint("document-", index+1), Reason: reason, Hint: hint}
}

// nameless stands for the name of an entry that has none.
const nameless = "unnamed"

func unreadEntry(name, version string) Skipped {
	return skipped(cmp.Or(name, nameless), version, "archscan does not understand this entry")
}

// line is one line of a text, and counts from 1.
type line struct {
	number int
	text   string
}

func splitLines(text string) (lines []line) {
	for text := range strings.Lines(text) {
		lines = append(lines, line{len(lines) + 1, strings.TrimSpace(text)})
	}
	return lines
}

func (l line) unread() Skipped { return l.skipped("is not a row that archscan can read") }

// skipped names the line's package if it starts with one, so that --ignore can waive it.
func (l line) skipped(fault string) Skipped {
	const mostQuoted = 80
	text := fetch.RedactText(l.text)
	name := leadingName().FindString(strings.TrimLeft(text, "-*+|_ "))
	if name == "" || strings.Contains(text, name+"://") {
		name = fmt.Sprint("line-", l.number)
	}
	return Skipped{
		Name: Shorten(name, mostQuoted), Reason: fmt.Sprintf("line %d, %q, %s", l.number, Shorten(text, mostQuoted), fault),
		Hint: "mend or remove the line",
	}
}
