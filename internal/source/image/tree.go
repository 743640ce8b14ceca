package image

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/source/local"
)

const (
	whiteoutPrefix = ".wh."
	// opaqueMarker hides all that lower layers have in its folder.
	opaqueMarker = ".wh..wh..opq"
	// maxLinks and maxPathSize are where Linux gives up on a path.
	maxLinks    = 40
	maxPathSize = 4096
)

func isWhiteout(name string) bool { return strings.HasPrefix(path.Base(name), whiteoutPrefix) }

// node is a file, a link or a folder in the image's file system.
type node struct {
	name     string
	parent   *node
	children map[string]*node // nil unless it is a folder
	// content is the change that wrote it, which hard links share. It is nil for a folder.
	content *change
	// layer is the last one to have written it or anything below it.
	layer int
}

func (n *node) isLink() bool { return n.content != nil && n.content.Kind == archive.Symlink }

func (n *node) path() string {
	var names []string
	for ; n.parent != nil; n = n.parent {
		names = append(names, n.name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}

func (n *node) isWithin(dir *node) bool {
	return n.closest(func(above *node) bool { return above == dir }) != nil
}

// walk visits n and what is below it, in order of name. visit returns whether to enter a folder.
func (n *node) walk(visit func(*node) bool) {
	if visit(n) {
		for _, name := range slices.Sorted(maps.Keys(n.children)) {
			n.children[name].walk(visit)
		}
	}
}

// tree is the file system that the layers so far add up to.
type tree struct {
	root  *node
	layer int
	// isVerified means that every layer had the digest that the image gives for it.
	isVerified bool
	// dangling settles a link that leads nowhere.
	dangling func(name, target string) local.Entry
}

func newTree() *tree {
	return &tree{root: &node{children: map[string]*node{}}, dangling: local.DanglingInImage}
}

// apply adds a layer, by the rules of the OCI image specification.
func (t *tree) apply(changes []change) {
	t.layer++
	for i := range changes {
		if !isWhiteout(changes[i].Path) {
			t.write(&changes[i])
		}
	}
	// A whiteout concerns only lower layers, wherever it stands in its own.
	for _, c := range changes {
		if !isWhiteout(c.Path) {
			continue
		}
		dir, base := t.find(path.Dir(c.Path)), path.Base(c.Path)
		switch {
		case dir == nil:
		case base == opaqueMarker:
			for name := range dir.children {
				t.removeLower(dir, name)
			}
		default:
			t.removeLower(dir, strings.TrimPrefix(base, whiteoutPrefix))
		}
	}
}

func (t *tree) removeLower(dir *node, name string) {
	n := dir.children[name]
	if n == nil || n.layer < t.layer {
		delete(dir.children, name)
		return
	}
	for name := range n.children {
		t.removeLower(n, name)
	}
}

func (t *tree) write(c *change) {
	name := path.Clean("/" + c.Path) // as runtimes do, this keeps "../" inside the image
	if name == "/" || len(name) > maxPathSize {
		return
	}
	content := c
	if c.Kind == archive.Hardlink {
		content = t.linked(c)
	}
	dir, base := t.resolve(t.root, path.Dir(name), true), path.Base(name)
	if dir == nil {
		dir = t.root // behind a loop of links; kept in sight rather than lost
		base = strings.ReplaceAll(name[1:], "/", `\`)
	}
	n := dir.children[base]
	if c.Kind != archive.Folder {
		n = dir.add(base, content)
	} else if n == nil || n.children == nil {
		n = dir.add(base, nil)
	}
	for ; n != nil && n.layer != t.layer; n = n.parent {
		n.layer = t.layer
	}
}

// add replaces a child with a file, or with a folder if content is nil.
func (n *node) add(name string, content *change) *node {
	child := &node{name: name, parent: n, content: content}
	if content == nil {
		child.children = map[string]*node{}
	}
	n.children[name] = child
	return child
}

// linked returns the content that a hard link repeats, which may come from a lower layer.
func (t *tree) linked(link *change) *change {
	if dir := t.find(path.Dir(link.Link)); dir != nil {
		if target := dir.children[path.Base(link.Link)]; target != nil && target.content != nil {
			return target.content
		}
	}
	if !local.NamedLikeLibrary(link.Path) {
		return link
	}
	return &change{Entry: &local.Entry{Problem: "a hard link to " + link.Link + ", which is not in the image", Hint: againHint}}
}

// find returns what a path leads to, or nil.
func (t *tree) find(name string) *node { return t.resolve(t.root, name, false) }

// resolve follows a path from dir, with the image's root as "/". With create, it makes the path a folder.
func (t *tree) resolve(dir *node, name string, create bool) *node {
	for links := 0; name != ""; {
		if name[0] == '/' {
			dir = t.root
		}
		var first string
		first, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
		next := dir.children[first]
		switch {
		case first == "" || first == "." || first == ".." && dir == t.root:
		case first == "..":
			dir = dir.parent
		case next != nil && next.isLink():
			links++
			if links > maxLinks || len(next.content.Link) > maxPathSize {
				return nil
			}
			name = next.content.Link + "/" + name
		case create && (next == nil || next.children == nil):
			dir = dir.add(first, nil)
		case next == nil:
			return nil
		default:
			dir = next
		}
	}
	return dir
}
