package local

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/archscan/archscan/internal/link"
)

// The reasons for an Import that also settle its turn.
const (
	onPythonPath = "is on PYTHONPATH"
	isUserSite   = "is the user's site folder"
)

// turn is when Python looks in a place. What a .pth file or an editable install adds shares the turn of its folder.
type turn int

const (
	pythonPathTurn turn = iota - 2
	userTurn
	ownTurn
	// venvUserTurn is that of the user's site folder in a venv, which puts its own packages first.
	venvUserTurn
	baseTurn
)

type pathItem struct {
	link.Import
	turn turn
}

// enter puts a place on Python's path. Until leave is called, the places that it adds follow it.
func (s *survey) enter(place Import, resolved string) (leave func()) {
	outer := s.turn
	switch {
	case place.Why == onPythonPath:
		s.turn = pythonPathTurn
	case place.Why == isUserSite && s.isVenv:
		s.turn = venvUserTurn
	case place.Why == isUserSite:
		s.turn = userTurn
	case place.Why == "":
		s.turn = baseTurn
	}
	isPrefix := place.Why == "" && !IsSiteFolder(filepath.Base(resolved))
	s.path = append(s.path, pathItem{link.Import{Folder: filepath.ToSlash(resolved), IsPrefix: isPrefix}, s.turn})
	return func() { s.turn = outer }
}

// importPath lists the places that an installation's Python imports from, in its order.
func (s *survey) importPath(own laidOut) (path []link.Import) {
	items := slices.Clone(s.path)
	isListed := slices.ContainsFunc(items, func(item pathItem) bool { return item.Folder == own.folders[0] })
	if !isListed || readVenvSettings(own.folders[0]) != nil || IsDir(filepath.Join(own.folders[0], "conda-meta")) {
		items = slices.Insert(items, 0, pathItem{link.Import{Folder: own.folders[0], IsPrefix: true}, ownTurn})
	}
	slices.SortStableFunc(items, func(a, b pathItem) int { return cmp.Compare(a.turn, b.turn) })
	for _, item := range items {
		path = append(path, item.Import)
	}
	return path
}
