package image

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/local"
)

// collector turns a tree into what became of each of its files.
type collector struct {
	*tree
	found local.Tree
	// taken has what links have brought into each home, and linked all that they have brought anywhere.
	taken  map[[2]*node]bool
	linked map[*node]bool
}

// entries returns the files that a container would use, and the package caches that held others.
func (t *tree) entries() (found *local.Tree, caches []string) {
	c := collector{tree: t, taken: map[[2]*node]bool{}, linked: map[*node]bool{}}
	c.found.IsVerified = t.isVerified
	var files []*node
	t.root.walk(func(n *node) bool {
		switch {
		case n.isCache():
			if n.holds((*node).hasGPUCode) {
				caches = append(caches, n.path())
			}
			return false
		case n.isLink():
			c.addLink(n)
		case n.content != nil && n.content.Entry != nil:
			files = append(files, n)
		case n.content != nil:
			c.found.Add(local.Entry{Path: n.path(), Irrelevant: local.NoGPUCode})
		}
		return !isWhiteout(n.name) && n.name != ".git" // aufs keeps its own files in folders named like whiteouts
	})
	for _, n := range files {
		// A loose file that an environment links to is reported as the environment's.
		if !c.linked[n] || n.home() != nil {
			c.add(n, n.path())
		} else {
			c.found.Add(local.Entry{Path: n.path(), Irrelevant: local.OtherName})
		}
	}
	return &c.found, caches
}

func (c *collector) addLink(link *node) {
	name, before := link.path(), len(c.found.Entries)
	c.follow(link, name, link.home())
	switch tookItsName := len(c.found.Entries) > before && c.found.Entries[before].Path == name; {
	case tookItsName:
	case c.resolve(link.parent, link.name, false) == nil:
		c.found.Add(c.dangling(name, link.lastTarget()))
	default:
		c.found.Add(local.Entry{Path: name, Irrelevant: local.OtherName})
	}
}

// lastTarget follows a link through those beside it, as from libz.so through libz.so.1.
func (n *node) lastTarget() string {
	for range maxLinks {
		if next := n.parent.children[n.content.Link]; next != nil && next.isLink() {
			n = next
		}
	}
	return n.content.Link
}

func (c *collector) add(n *node, name string) {
	entry := *n.content.Entry
	entry.Path = name
	if entry.Metadata != nil && !local.IsMetadata(name) {
		entry = local.Entry{Path: name, Irrelevant: local.NoGPUCode}
	}
	c.found.Add(entry)
}

// follow adds the target of a link under the link's name, if the target would otherwise not count
// as part of the link's home. Every file is such a link in uv's symlink mode.
func (c *collector) follow(link *node, name string, home *node) {
	c.found.AddLink(name, link.content.Link)
	target := c.resolve(link.parent, link.name, false)
	if target == nil || link.isWithin(target) {
		return
	}
	inCache := target.closest((*node).isCache) != nil
	if !inCache && (home == nil || target.home() == home || home.isWithin(target)) {
		return
	}
	if target.children != nil && !c.taken[[2]*node{home, target}] && !target.isEnvironment() {
		delete(c.found.Links, name) // it becomes the folder itself
	}
	prefix := len(target.path())
	target.walk(func(n *node) bool {
		if c.taken[[2]*node{home, n}] || n.isEnvironment() {
			return false
		}
		c.taken[[2]*node{home, n}] = true
		if n.isLink() {
			c.follow(n, name+n.path()[prefix:], home)
		} else if n.content != nil && n.content.Entry != nil {
			c.linked[n] = true
			c.add(n, name+n.path()[prefix:])
		}
		return true
	})
}

// home returns the environment that holds n or, outside any, the folder of Python packages. It may be nil.
func (n *node) home() *node {
	if environment := n.closest((*node).isEnvironment); environment != nil {
		return environment
	}
	return n.closest(func(dir *node) bool { return local.IsSiteFolder(dir.name) })
}

func (n *node) closest(is func(*node) bool) *node {
	for n != nil && !is(n) {
		n = n.parent
	}
	return n
}

func (n *node) isEnvironment() bool {
	return n.children["conda-meta"] != nil || n.children["pyvenv.cfg"] != nil
}

// holds reports whether n, or anything below it, passes a test.
func (n *node) holds(test func(*node) bool) (found bool) {
	n.walk(func(below *node) bool {
		found = found || test(below)
		return !found
	})
	return found
}

func (n *node) hasGPUCode() bool {
	return n.content != nil && n.content.Entry != nil && n.content.Entry.Binary != nil && n.content.Entry.Binary.File != nil
}

// isCondaInfo marks an unpacked package, which mamba 2 keeps under folders that mirror its address.
func (n *node) isCondaInfo() bool { return n.name == "info" && n.children["index.json"] != nil }

// isCache recognises the folders in which installers keep unpacked packages, installed or not.
func (n *node) isCache() bool {
	if n.parent == nil || n.children == nil {
		return false
	}
	beside := n.parent.children
	switch {
	case n.name == "pkgs": // conda, mamba and pixi
		return beside["conda-meta"] != nil || n.children["urls.txt"] != nil ||
			slices.Contains([]string{".conda", ".mamba"}, n.parent.name) ||
			(beside["envs"] != nil || beside["repodata"] != nil) && n.holds((*node).isCondaInfo)
	case strings.HasPrefix(n.name, "archive-v"), strings.HasPrefix(n.name, "sdists-v"): // uv
		return beside["CACHEDIR.TAG"] != nil
	}
	return false
}
