package local

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// folder scans a folder, which may be an environment or hold several.
func (s *Scanner) folder(ctx context.Context, name string) *inventory.Inventory {
	entries, err := s.tree(ctx, name, false)
	if err != nil {
		return Failed(name, err)
	}
	// A source tree may lie inside the folder, and its libraries then belong to their package alone.
	editable, owned := s.editableInstalls(ctx, name, entries), map[string]bool{}
	root, _ := filepath.Abs(name) // if this fails, no path matches
	for _, entry := range editable {
		if relative, err := filepath.Rel(root, filepath.FromSlash(entry.Path)); err == nil {
			owned[filepath.ToSlash(relative)] = true
		}
	}
	entries = append(slices.DeleteFunc(entries, func(e Entry) bool { return owned[e.Path] }), editable...)
	inv := Assemble(inventory.Source{Name: name, Kind: inventory.Folder}, entries)
	for _, base := range baseEnvironments(name) {
		inv.Add(s.Path(ctx, base))
	}
	return inv
}

// tree returns the entries of a folder. It first finds the files worth reading, and then reads
// the largest first, so that no core is left to finish one alone.
func (s *Scanner) tree(ctx context.Context, root string, sourceTree bool) ([]Entry, error) {
	found, err := s.walk(ctx, root, sourceTree)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.name, b.name)) })
	entries := make([]Entry, len(found))
	var group errgroup.Group
	group.SetLimit(s.options.Workers)
	first := map[fileID]string{}
	for i, file := range found {
		if original, seen := first[file.id]; seen && file.id != (fileID{}) && file.isBinary() {
			entries[i] = Entry{Path: file.name, HardLink: original}
			continue
		}
		first[file.id] = file.name
		group.Go(func() error {
			entries[i] = s.read(ctx, root, file)
			return nil
		})
	}
	_ = group.Wait() // each failure is in its entry
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Path == "" }), ctx.Err()
}

// read returns the entry for a file, or the zero Entry if it turns out to be of no interest.
func (s *Scanner) read(ctx context.Context, root string, file candidate) (entry Entry) {
	if file.err != nil {
		return problemEntry(file.name, file.err)
	}
	opened, err := Open(file.path)
	if err != nil {
		return problemEntry(file.name, err)
	}
	defer opened.Close()
	content := io.NewSectionReader(opened, 0, file.size)
	switch {
	case file.metadata != noMetadata:
		entry, _ = readMetadata(file.name, file.metadata, content)
	case file.isBinary():
		entry = s.binary(ctx, file.name, file.content, content)
	default:
		s.archives <- struct{}{}
		defer func() { <-s.archives }()
		entry, _ = s.nestedArchive(ctx, filepath.ToSlash(root), file.name, content, 0)
	}
	return entry
}

// editableInstalls scans the source trees that editable installs point to.
func (s *Scanner) editableInstalls(ctx context.Context, root string, installed []Entry) (entries []Entry) {
	for _, origin := range installed {
		if origin.Metadata == nil || origin.Metadata.EditableDir == "" {
			continue
		}
		dir, owner := origin.Metadata.EditableDir, path.Dir(origin.Path)
		if metadataKindOf(origin.Path) == eggLink {
			if owner = origin.Path; !filepath.IsAbs(dir) {
				dir, _ = filepath.Abs(filepath.Join(root, filepath.Dir(origin.Path), dir)) // a failure shows as a folder that is gone
			}
		}
		tree, err := s.tree(ctx, dir, true)
		if os.IsNotExist(err) {
			err = hinted.New("the source folder of this editable install is gone", "install the package again, or uninstall it")
		}
		if err != nil {
			tree = []Entry{problemEntry("", err)}
		}
		for _, entry := range tree {
			entry.Path, entry.owner = filepath.ToSlash(filepath.Join(dir, entry.Path)), owner
			if entry.HardLink == "" {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
