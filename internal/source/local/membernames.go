package local

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/archive"
)

// memberNames tells where the links of one archive lead. An absolute target is looked for from the archive's root.
type memberNames struct {
	all      []string
	isSorted bool
	links    map[string]string
	isHard   map[string]bool
}

func (m *memberNames) add(member archive.Member) {
	m.all = append(m.all, member.Name)
	if m.links == nil {
		m.links, m.isHard = map[string]string{}, map[string]bool{}
	}
	switch {
	case member.Kind == archive.Symlink:
		m.links[member.Name] = member.Link
	case member.Kind == archive.Hardlink && member.Link != member.Name:
		m.links[member.Name], m.isHard[member.Name] = "/"+member.Link, true
	}
}

// follow reports whether a link leads to a member, and whether its way may leave the archive once that is unpacked.
func (m *memberNames) follow(name string) (arrives, leaves bool) {
	const mostLinks, longestPath = 40, 4096 // where Linux gives up
	for hops := 0; hops <= mostLinks && len(name) <= longestPath; hops++ {
		link, found := m.firstLinkIn(name)
		if !found {
			return m.has(name), leaves || strings.HasPrefix(name+"/", "../")
		}
		target := m.links[link]
		leaves = leaves || path.IsAbs(target) && !m.isHard[link]
		if !path.IsAbs(target) {
			target = path.Dir(link) + "/" + target
		}
		name = path.Clean(strings.TrimLeft(target+name[len(link):], "/"))
	}
	return false, leaves
}

func (m *memberNames) firstLinkIn(name string) (link string, found bool) {
	for end := 1; end <= len(name); end++ {
		if end == len(name) || name[end] == '/' {
			if _, found := m.links[name[:end]]; found {
				return name[:end], true
			}
		}
	}
	return "", false
}

// has is true of a member, and of a folder above one.
func (m *memberNames) has(name string) bool {
	if !m.isSorted {
		slices.Sort(m.all)
		m.isSorted = true
	}
	_, isMember := slices.BinarySearch(m.all, name)
	next, _ := slices.BinarySearch(m.all, name+"/")
	return isMember || name == "." || next < len(m.all) && strings.HasPrefix(m.all[next], name+"/")
}

// settleLink needs the names of all members. Only a target inside the archive can be known to be gone.
func (m *memberNames) settleLink(link Entry, target string, packaged bool) Entry {
	arrives, leaves := m.follow(link.Path)
	if arrives {
		return link
	}
	entry := danglingEntry(place{name: link.Path, path: link.Path, packaged: packaged}, target)
	isToData := namedLikeArchive(link.Path) && !namedLikeCodeArchive(link.Path) // as a JDK's src.zip is
	if entry.Problem != "" && (leaves || isToData) {
		return Entry{Path: link.Path, Irrelevant: leadsOutside}
	}
	entry.DanglesInside, entry.MayBeData = true, true
	return entry
}

// DanglingAmong is DanglingInImage for a disk image that is a packed folder, and no system. It settles links as a tarball does.
func DanglingAmong(members []archive.Member) func(name, target string) Entry {
	var names memberNames
	for _, member := range members {
		names.add(member)
	}
	return func(name, target string) Entry {
		_, installed := inSiteFolder(name)
		return names.settleLink(Entry{Path: name, Irrelevant: OtherName}, target, installed)
	}
}
