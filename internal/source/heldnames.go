package source

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/elf"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/vendors"
)

// codeFiles has the paths of the files that a program could open, by their names.
type codeFiles map[string][]string

// codeFilesIn lists what lies directly in some folders. The driver suits its own GPUs.
func codeFilesIn(folders []string) codeFiles {
	files := codeFiles{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most prefixes lack one or two
		for _, entry := range entries {
			base := entry.Name()
			isCode := !entry.IsDir() && (local.NamedLikeLibrary(base) || filepath.Ext(base) == ".ptx")
			if isCode && vendors.LibraryNamed(base).Origin != vendors.Driver {
				files[base] = append(files[base], filepath.Join(folder, base))
			}
		}
	}
	return files
}

// namedBy returns the real paths of the files whose names some loaded binaries hold as text, or those files in turn.
// It takes them out of the list.
func (c codeFiles) namedBy(loaded []string) (named []string) {
	for queue := slices.Clone(loaded); len(queue) > 0 && len(c) > 0; queue = queue[1:] {
		if compilersLibrary().MatchString(filepath.Base(queue[0])) {
			continue
		}
		for _, name := range c.namesIn(queue[0]) {
			for _, path := range c[name] {
				_, err := os.Stat(path)
				if target := resolved(path); err == nil && !slices.Contains(loaded, target) && !slices.Contains(named, target) {
					named, queue = append(named, target), append(queue, target)
				}
			}
			delete(c, name)
		}
	}
	return named
}

const (
	longestName  = 255
	versionChars = ".0123456789"
)

// namesIn searches a binary's text for the extensions, which are few, and looks up what stands around each.
func (c codeFiles) namesIn(binary string) (names []string) {
	file, err := local.Open(binary)
	if err != nil {
		return nil // its own scan reports that
	}
	defer file.Close()
	extensions := lists.SortedSet(lists.Map(slices.Collect(maps.Keys(c)), func(name string) string {
		return filepath.Ext(strings.TrimRight(name, versionChars))
	}))
	// Each window has a margin on both sides, so that no name is cut.
	const step = 1 << 20
	window := make([]byte, longestName+step+longestName)
	for _, text := range textOf(file) {
		for from := int64(0); from < text.Size(); from += step {
			margin := int(min(from, longestName))
			size, _ := text.ReadAt(window, from-int64(margin)) // the last window is short
			for _, extension := range extensions {
				for at := margin; at < size; at++ {
					next := bytes.Index(window[at:size], []byte(extension))
					if at += next; next < 0 || at >= margin+step {
						break
					}
					if name := c.nameAround(window[:size], at+len(extension)); name != "" {
						names = lists.AppendNew(names, name)
					}
				}
			}
		}
	}
	return names
}

// textOf returns the sections in which compilers put strings, or else the whole file.
func textOf(file *os.File) (parts []*io.SectionReader) {
	size, _ := file.Seek(0, io.SeekEnd) // what has no size has no text
	var sections []elf.Section
	if parsed, err := elf.Parse(file, size); err == nil {
		sections = parsed.Sections
	}
	for _, name := range []string{".dynstr", ".rodata", ".data"} {
		if i := slices.IndexFunc(sections, func(section elf.Section) bool { return section.Name == name }); i >= 0 {
			offset := min(sections[i].Offset, size)
			parts = append(parts, io.NewSectionReader(file, offset, min(sections[i].Size, size-offset)))
		}
	}
	if len(parts) == 0 {
		return []*io.SectionReader{io.NewSectionReader(file, 0, size)}
	}
	return parts
}

// nameAround returns the longest name whose extension ends at a place in some data. Go and Rust put nothing between their strings.
func (c codeFiles) nameAround(data []byte, end int) (longest string) {
	version := data[end:min(len(data), end+longestName)]
	version = bytes.TrimRight(version[:len(version)-len(bytes.TrimLeft(version, versionChars))], ".")
	for start := end - 1; start >= max(0, end-longestName) && data[start] > ' ' && data[start] != '/'; start-- {
		if name := data[start : end+len(version)]; c[string(name)] != nil && !isInSentence(data, start, start+len(name)) {
			longest = string(name)
		}
	}
	return longest
}

// isInSentence recognises a name that a C string only mentions. One that ends the string may be a string of its own
// too, since linkers merge those.
func isInSentence(data []byte, start, end int) bool {
	return start > 0 && data[start-1] == ' ' && bytes.IndexByte(data[end:min(len(data), end+longestName)], 0) > 0
}
