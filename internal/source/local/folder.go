package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/archscan/archscan/internal/lists"
)

// tree returns what became of every file under a folder. It skips the folders in visited, and adds its own.
func (s *survey) tree(folder string, reach reach, visited map[string]bool) (*Tree, error) {
	root, err := realPath(folder)
	if err != nil {
		return nil, err
	}
	w := &walker{Scanner: s.Scanner, ctx: s.ctx, root: root, reach: reach, visited: visited, memory: s.recall(root, reach)}
	if err := w.walk(); err != nil {
		return nil, err
	}
	w.readAll()
	w.lookForRecorded()
	w.readAll()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	s.saving.Go(w.memory.save)
	return &w.tree, nil
}

// readFile is a candidate with what reading it gave, or with the file that it is another name of.
type readFile struct {
	candidate
	read     Entry
	original *readFile
}

// readAll reads each file that was found once, whatever names it has. The largest come first, so that
// no core is left to finish one alone.
func (w *walker) readAll() {
	slices.SortFunc(w.found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.stamp.size, a.stamp.size), lists.FalseFirst(a.isLink, b.isLink), cmp.Compare(a.name, b.name))
	})
	files := make([]readFile, len(w.found))
	var pending sync.WaitGroup
	for i, found := range w.found {
		file := &files[i]
		file.candidate = found
		// Each name of a side file stands for another GPU.
		if found.treatment == readAsBinary && !IsSideFile(found.name) || found.treatment == openAsArchive {
			id := identityOf(found)
			file.original = w.first[id]
			if file.original != nil {
				continue
			}
			w.first[id] = file
		}
		w.requests.run(&pending, func() { file.read = w.factsOf(w.ctx, file.candidate, w.memory) })
	}
	pending.Wait()
	for i := range files {
		w.tree.Add(files[i].entry())
		if files[i].isLink && files[i].treatment == readAsBinary {
			w.noteLink(files[i].place)
		}
	}
	w.found = nil
}

func (f *readFile) entry() Entry {
	switch {
	case f.original == nil:
		return f.read
	case f.isLink && !f.original.isLink:
		return Entry{Path: f.name, Irrelevant: OtherName}
	}
	return Entry{Path: f.name, HardLink: f.original.name}
}

// lookForRecorded finds the libraries that packages have put outside the folder, or in a part that the walk left out.
func (w *walker) lookForRecorded() {
	wanted := map[string]bool{}
	for _, entry := range w.tree.Entries {
		if entry.Metadata == nil {
			continue
		}
		for name := range entry.Metadata.Files {
			if isLookedFor(name) && !path.IsAbs(name) {
				wanted[path.Join(folderOf(folderOf(entry.Path)), name)] = true
			}
		}
	}
	for _, entry := range w.tree.Entries {
		delete(wanted, entry.Path)
	}
	head := make([]byte, HeadSize)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		item := place{name: name, path: filepath.Join(w.root, filepath.FromSlash(name)), packaged: true, behindLink: true}
		switch stamp, err := w.stampOf(noParent, item.path); {
		case errors.Is(err, fs.ErrPermission):
			w.settle(problemEntry(name, err))
		case err != nil: // Assemble reports it as missing
		case stamp.kind != regularFile || isPythonRecord(name):
			w.setAside(item, OtherName)
		default:
			if entry, settled := w.look(noParent, item.path, item, true, head); settled {
				w.settle(entry)
			}
		}
	}
}

// factsOf reads a file, unless it is remembered.
func (s *Scanner) factsOf(ctx context.Context, file candidate, memory *memory) Entry {
	if known, ok := memory.factsOf(file); ok {
		return known
	}
	opened, err := Open(file.path)
	if err != nil {
		return vanished(file.place, err)
	}
	defer opened.Close()
	if file.treatment == openAsArchive {
		s.archives <- struct{}{}
		defer func() { <-s.archives }()
	}
	source := meteredFile{&meter{ctx: ctx, total: new(atomic.Int64)}, opened}
	content := io.NewSectionReader(source, 0, file.stamp.size)
	found := s.examine(ctx, setting{packaged: file.packaged, links: true}, file.name, content)
	// What is wrong with the content stays wrong, but a disk or a server may recover.
	if memory != nil && source.err == nil && ctx.Err() == nil && hasStamp(opened, file.stamp) {
		memory.keep(file, file.treatment, &found)
	}
	return found
}
