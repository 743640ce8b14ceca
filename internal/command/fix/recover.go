package fix

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
)

// files lists all that the edits and the commands may write, outside the environment.
func (r *remedy) files() (paths []string) {
	for _, text := range r.rewritten {
		paths = append(paths, text.Path)
	}
	if r.manifest != nil {
		paths = append(paths, r.manifest.File, r.manifest.Lock)
		for _, d := range r.manifest.Declared {
			paths = lists.AppendNew(paths, d.File)
		}
	}
	return paths
}

// savedFile has no content if there was no such file.
type savedFile struct {
	path    string
	content []byte
	mode    fs.FileMode
}

func save(paths []string) (saved []savedFile, err error) {
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		file := savedFile{path: path, content: content}
		if info, err := os.Stat(path); err == nil {
			file.mode = info.Mode()
		}
		saved = append(saved, file)
	}
	return saved, nil
}

// restore puts back the files that have changed, and returns a sentence for each outcome.
func (a *Applied) restore(saved []savedFile) (said string) {
	for _, file := range saved {
		now, err := os.ReadFile(file.path)
		switch {
		case bytes.Equal(now, file.content) && (err == nil) == (file.content != nil):
			continue
		case file.content == nil:
			err = os.Remove(file.path)
		default:
			err = os.WriteFile(file.path, file.content, file.mode)
			_ = os.Chmod(file.path, file.mode) // pixi leaves a new file that only its owner can read. Another's file has kept its mode.
		}
		if err != nil {
			said += fmt.Sprintf(" %s could not be restored: %v.", file.path, err)
		} else {
			a.Restored = append(a.Restored, file.path)
		}
	}
	if n := len(a.Restored); n > 0 {
		said += fmt.Sprintf(" %s %s restored.", words.List(lists.Map(a.Restored, filepath.Base), "and"), words.Pick(n, "is", "are"))
	}
	return said
}

// describeEnvironment reads the environment again after a failure, and works out the way back.
func (r *remedy) describeEnvironment(a *Applied, hasInstalled bool) string {
	switch {
	case !hasInstalled:
		return "The environment was not touched."
	case r.installed == nil:
		return "The project's environment may be partly changed. To put it back, sync it with " + r.manifest.Tool + "."
	}
	now := readInstalled(r.installed.folder)
	if now == nil {
		return r.installed.folder + " can no longer be read, and has to be made again."
	}
	back := r.commander
	back.Setup = new(*r.Setup)
	back.installed, back.prefix.Present.Files = now, nil
	var differences []string
	earlier := map[string]member{}
	for key, m := range r.installed.members {
		m.named = !now.members[key].isSame(m.Artifact)
		earlier[key] = m
	}
	back.before, back.after = newState(now.members), newState(earlier)
	for _, key := range lists.SortedSet(slices.Concat(back.before.keys(), back.after.keys())) {
		switch {
		case !back.before.has(key):
			differences = append(differences, "lacks "+earlier[key].Label())
		case !back.after.has(key) || earlier[key].named:
			differences = append(differences, "has "+now.members[key].Label())
		}
	}
	if len(differences) == 0 {
		return "The environment has the same packages as before."
	}
	// What shared files with a package that is gone has lost them.
	for _, m := range r.atRisk {
		m = earlier[keyOf(m.Artifact)]
		m.again = true
		earlier[keyOf(m.Artifact)] = m
	}
	if r.Form == Project {
		a.Undo = lists.Map(back.sync(), step.String)
	} else {
		back.Form = Installed
		a.Undo = lists.Map(back.forEnvironment(), step.String)
	}
	return "The environment is partly changed: it now " + words.Some(differences, 4) + ". To put it back:"
}
