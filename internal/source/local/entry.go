package local

import (
	"context"
	"io"

	"github.com/archscan/archscan/internal/format/digest"
	"github.com/archscan/archscan/inventory"
)

// Entry is what became of one file of a tree. It can be kept as JSON. An entry that says nothing is
// reported as not assessed, so no reader can drop a file by forgetting it.
type Entry struct {
	// Path uses slashes and is relative to the root of the tree.
	Path string `json:"path"`
	Size int64  `json:"size,omitempty"`
	// HardLink is the Path of an entry that is the same file. Assemble reports one of them.
	HardLink string `json:"hard_link,omitempty"`

	Binary   *Binary   `json:"binary,omitempty"`
	Metadata *Metadata `json:"metadata,omitempty"`
	// Archive has the members of an archive. It is empty if the archive has a Problem. A Binary may carry one.
	Archive *Tree `json:"archive,omitempty"`
	// Irrelevant says why the file cannot change a verdict.
	Irrelevant Reason `json:"irrelevant,omitempty"`
	// Problem says why the file could not be read, and Hint what to do.
	Problem string `json:"problem,omitempty"`
	Hint    string `json:"hint,omitempty"`
	// MayBeData marks a Problem that is damage, in a file whose content showed no sign of code.
	MayBeData bool `json:"may_be_data,omitempty"`
	// Digests are the hashes of an archive that has such a Problem, or holds one.
	Digests digest.Set `json:"digests,omitempty"`
	// DanglesInside marks the Problem of a link to a place in the tree where nothing is.
	DanglesInside bool `json:"dangles_inside,omitempty"`

	// isGone marks the Problem of a file that a package lists, and that is not there.
	isGone bool
	// owner is the Path of the .dist-info or .egg-link whose editable install the file belongs to.
	owner string
}

// Binary is a library, a program, or a file of device code.
type Binary struct {
	Needed []string `json:"needed,omitempty"`
	// Symbols is nil unless it is dynamically linked, and lies where its links may be followed.
	Symbols *Symbols `json:"symbols,omitempty"`
	// ServesBoth, HasBackEnd and LoadsModules are as in gpucode.Signs.
	ServesBoth   bool `json:"serves_both,omitempty"`
	HasBackEnd   bool `json:"has_back_end,omitempty"`
	LoadsModules bool `json:"loads_modules,omitempty"`
	// File is nil if it has no GPU code and is no run-time compiler. Assemble sets its Path.
	File *inventory.File `json:"file,omitempty"`
}

// Reason says why a file is irrelevant. It is worded to follow a number.
type Reason string

// The reasons.
const (
	NoGPUCode      Reason = "without GPU code"
	OtherName      Reason = "linked under another name"
	NeverInstalled Reason = "never installed"
	notAFile       Reason = "with no content, such as devices"

	isMetadata     Reason = "of package metadata"
	opened         Reason = "opened as archives"
	shippedDamaged Reason = "damaged as their package shipped them"
	savedInventory Reason = "saved by archscan"
	placeholder    Reason = "shipped empty"
	leadsNowhere   Reason = "linked to nothing"
	leadsAway      Reason = "linked to a parent or system folder"
	leadsOutside   Reason = "linked to what their archive does not hold"
	notPartOfIt    Reason = "left out as .git, a cache or another environment"
	neverImported  Reason = "not imported from a source folder"
	slimmedAway    Reason = "recorded, absent and never loaded"
	uninstalled    Reason = "recorded by a package that was replaced"
	reportedAbsent Reason = "recorded, absent and reported as a fault"
	recordedAway   Reason = "recorded outside the input"
)

func problemEntry(name string, err error) Entry {
	entry := Entry{Path: name}
	entry.Problem, entry.Hint = describe(err)
	return entry
}

// holds reports whether the entry, or one inside it, passes a test.
func (e *Entry) holds(test func(*Entry) bool) bool {
	return test(e) || e.Archive != nil && e.Archive.holds(test)
}

// setting is where a file lies.
type setting struct {
	// packaged is true inside a package or an environment.
	packaged bool
	// depth counts the archives around the file, up to its package if it has one.
	depth int
	// links is true where the link check may want the symbols of a binary, or of the members of an archive.
	links bool
	// isAppended is true behind a script or a program.
	isAppended bool
}

// Member reads one regular file of a wheel or an image. It returns false if the file has no GPU code and no
// other part in the inventory.
func (s *Scanner) Member(ctx context.Context, name string, body io.Reader) (Entry, bool) {
	s.files.Add(1)
	entry := s.examine(ctx, setting{packaged: true, links: true}, name, body)
	return entry, entry.Irrelevant != NoGPUCode
}

// examine decides what becomes of a regular file. content is an *io.SectionReader if it can seek.
func (s *Scanner) examine(ctx context.Context, at setting, name string, content io.Reader) Entry {
	if kind := metadataKindOf(name); kind != noMetadata {
		return readMetadata(name, kind, content)
	}
	head, content, err := start(content, HeadSize)
	if err != nil {
		entry := problemEntry(name, err)
		entry.MayBeData = isDamage(err) && !isLoaded(name)
		return entry
	}
	kind := identify(name, head)
	switch treatmentOf(name, kind, head) {
	case readAsBinary:
		return s.program(ctx, at, name, kind, content)
	case readAsPaths:
		return readMetadata(name, pathFile, content)
	case openAsArchive:
		at.links = at.links && !at.packaged && !NamedLikePackage(name) // any other may be a packed environment
		return s.hashedContainer(ctx, at, name, head, content)
	case openAsImage:
		return unreadableArchive(name, packedImage(name, head))
	case noteAsSaved:
		return Entry{Path: name, Irrelevant: savedInventory}
	case refuseAsDamaged:
		entry := problemEntry(name, damage(name, head))
		entry.MayBeData = true
		return entry
	}
	return Entry{Path: name, Irrelevant: NoGPUCode}
}

// treatment is what the name and the first bytes of a file call for.
type treatment byte

const (
	passOver treatment = iota
	readAsBinary
	readAsMetadata
	readAsPaths
	openAsArchive
	noteAsSaved
	refuseAsDamaged
	openAsImage
)

// treatmentOf is the same wherever the file lies.
func treatmentOf(name string, kind contentKind, head []byte) treatment {
	switch {
	case isDiskImage(name, head):
		return openAsImage
	case kind != otherContent && kind != archiveContent:
		return readAsBinary
	case isDataUnderCompress(name, head):
		return passOver
	case kind == archiveContent, promisesArchive(name, head), mayHavePayload(name, head):
		return openAsArchive
	case isSavedInventory(name, head):
		return noteAsSaved
	case damage(name, head) != nil:
		return refuseAsDamaged
	case mayBeFileSystem(head):
		return openAsArchive
	case isPathFile(name, head):
		return readAsPaths
	}
	return passOver
}

// start is Peek, but leaves an *io.SectionReader one.
func start(content io.Reader, n int) (head []byte, whole io.Reader, err error) {
	if file, ok := content.(*io.SectionReader); ok {
		head, err = readHead(file, make([]byte, min(int64(n), file.Size())))
		return head, file, err
	}
	return Peek(content, n)
}
