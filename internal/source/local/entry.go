package local

import (
	"context"
	"io"

	"github.com/archscan/archscan/inventory"
)

// Entry is what one file of a tree contributes to an inventory. It can be kept as JSON.
type Entry struct {
	// Path uses slashes and is relative to the root of the tree.
	Path string `json:"path"`
	Size int64  `json:"size,omitempty"`
	// HardLink is the Path of an entry that is the same file. Assemble reports one of them.
	HardLink string `json:"hard_link,omitempty"`

	Binary   *Binary   `json:"binary,omitempty"`
	Metadata *Metadata `json:"metadata,omitempty"`
	// Problem says why the file could not be read, and Hint what to do.
	Problem string `json:"problem,omitempty"`
	Hint    string `json:"hint,omitempty"`

	// inner is the inventory of an archive.
	inner *inventory.Inventory
	// owner is the Path of the .dist-info or .egg-link whose editable install the file belongs to.
	owner string
}

// Binary is a library, a program, or a file of device code.
type Binary struct {
	Needed []string `json:"needed,omitempty"`
	// File is nil if it has no GPU code and is no run-time compiler. Assemble sets its Path.
	File *inventory.File `json:"file,omitempty"`
}

func problemEntry(name string, err error) Entry {
	entry := Entry{Path: name}
	entry.Problem, entry.Hint = describe(err)
	return entry
}

// Member reads one regular file of an archive or an image. It returns false, having read no more
// than HeadSize bytes, if the file is neither a binary nor package metadata. It opens no archive.
func (s *Scanner) Member(ctx context.Context, name string, body io.Reader) (Entry, bool) {
	return s.member(ctx, name, body, nil)
}

// member is Member, with an optional function that opens a nested archive.
func (s *Scanner) member(ctx context.Context, name string, body io.Reader, nested func(io.Reader) (Entry, bool)) (Entry, bool) {
	s.files.Add(1)
	if kind := metadataKindOf(name); kind != noMetadata {
		return readMetadata(name, kind, body)
	}
	head, whole, err := Peek(body, HeadSize)
	if err != nil {
		return problemEntry(name, err), true
	}
	switch kind := identify(name, head); {
	case nested != nil && (kind == archiveContent || namedLikeArchive(name)):
		return nested(whole)
	case kind == archiveContent || kind == otherContent:
		if err := damagedLibrary(name, head); err != nil {
			return problemEntry(name, err), true
		}
		return Entry{}, false
	default:
		return s.binary(ctx, name, kind, whole), true
	}
}
