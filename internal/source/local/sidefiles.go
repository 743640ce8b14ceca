package local

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// Some of ROCm's libraries open a file whose name has the GPU's target, so the names decide and nothing is read.
var (
	// tensileFolder is the base folder, with or without a folder for one target inside it.
	tensileFolder = lazy.Regexp(`^((?:.*/)?library)(?:/(gfx[^/]+))?$`)
	// tensileIndex is the file without which the library stops. Some builds have one for all targets.
	tensileIndex    = lazy.Regexp(`^TensileLibrary(?:_lazy)?(?:_(gfx[^.]+))?\.(?:dat|yaml)(?:\.zlib)?$`)
	tensileKernels  = lazy.Regexp(`^(?:TensileLibrary_|Kernels\.so-|extop_).*?(gfx[^._]+)\.(?:co|hsaco)$`)
	aotritonImage   = lazy.Regexp(`^((?:.*/)?aotriton\.images)/amd-(gfx[0-9a-z-]+)/`)
	aotritonLibrary = lazy.Regexp(`^libaotriton_v2[-0-9a-f]*\.so\.0\.11\.(\d)`)
)

// sideFile is what the name of one file says.
type sideFile struct {
	kind, folder string
	// target is a Tensile file's, or the name of a group of AOTriton's, such as gfx110x. It may be "".
	target string
	// isIndex marks a Tensile index. One without a target serves those that have kernels beside it.
	isIndex bool
}

func sideFileOf(name string) (_ sideFile, ok bool) {
	if strings.Contains(name, "aotriton.images/") {
		if match := aotritonImage().FindStringSubmatch(name); match != nil {
			return sideFile{kind: inventory.AOTriton, folder: match[1], target: match[2]}, true
		}
	}
	if !strings.Contains(name, "library/") {
		return sideFile{}, false
	}
	folder := tensileFolder().FindStringSubmatch(path.Dir(name))
	if folder == nil {
		return sideFile{}, false
	}
	side := sideFile{kind: inventory.Tensile, folder: folder[1]}
	match := tensileIndex().FindStringSubmatch(path.Base(name))
	side.isIndex = match != nil
	if !side.isIndex {
		match = tensileKernels().FindStringSubmatch(path.Base(name))
	}
	if match == nil {
		return sideFile{}, false
	}
	// A folder's name is the more exact, since it may have a feature.
	for _, text := range []string{folder[2], match[1]} {
		if gfx, err := arch.ParseGFX(text); err == nil {
			side.target = string(gfx)
			break
		}
	}
	return side, true
}

// processorsOf reads a target, or one of AOTriton's groups as its gpu_targets.py lists them. patch is the last number
// of AOTriton 0.11, over whose releases gfx11xx grew.
func processorsOf(group string, patch int) []arch.GFX {
	if gfx, err := arch.ParseGFX(group); err == nil {
		return []arch.GFX{gfx}
	}
	switch group {
	case "gfx11xx":
		added := [][]arch.GFX{{"gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151"}, {"gfx1103"}, {"gfx1152", "gfx1153"}}
		return slices.Concat(added[:min(patch+1, len(added))]...)
	case "gfx115x":
		return []arch.GFX{"gfx1150", "gfx1151", "gfx1152", "gfx1153"}
	}
	return slices.DeleteFunc(arch.Processors(), func(gfx arch.GFX) bool {
		return len(gfx) != len(group) || !strings.HasPrefix(string(gfx), strings.TrimRight(group, "x"))
	})
}

// aotritonPatch reads the name of the library beside a folder of images. Without one, it gives the first release.
func aotritonPatch(entries []Entry, folder string) (patch int) {
	for _, entry := range entries {
		if match := aotritonLibrary().FindStringSubmatch(path.Base(entry.Path)); match != nil && path.Dir(entry.Path) == path.Dir(folder) {
			patch = max(patch, int(match[1][0]-'0'))
		}
	}
	return patch
}

// IsSideFile reports whether a file counts by its name alone, so that its content need not be fetched.
func IsSideFile(name string) bool {
	_, ok := sideFileOf(name)
	return ok
}

// asSideFile makes a side file count although it was not read, or is a link. People lend one GPU another's files by links.
func asSideFile(entry Entry) Entry {
	isUnread := entry.Irrelevant == NoGPUCode || entry.Irrelevant == OtherName || entry.HardLink != ""
	if isUnread && IsSideFile(entry.Path) {
		return Entry{Path: entry.Path, Binary: new(Binary)}
	}
	return entry
}

// sideFolders returns one file for each folder of side files among a package's entries.
func sideFolders(entries []Entry) (files []inventory.File) {
	byFolder := map[string][]sideFile{}
	var folders []string
	for _, entry := range entries {
		side, ok := sideFileOf(entry.Path)
		if ok && entry.Binary.File == nil {
			if byFolder[side.folder] == nil {
				folders = append(folders, side.folder)
			}
			byFolder[side.folder] = append(byFolder[side.folder], side)
		}
	}
	for _, folder := range folders {
		side := &inventory.SideFiles{Kind: byFolder[folder][0].kind, Images: sideImages(byFolder[folder], aotritonPatch(entries, folder))}
		code := inventory.Code{Vendor: arch.AMD, Side: side}
		files = append(files, inventory.File{Path: folder, Type: inventory.DeviceCode, Code: []inventory.Code{code}})
	}
	return files
}

// TensileImagesIn returns the targets that a library finds in a folder which it is told to use.
func TensileImagesIn(folder string) []arch.Image {
	var files []sideFile
	for _, pattern := range []string{"*", "gfx*/*"} {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // what cannot be listed serves no GPU
		for _, name := range names {
			if side, ok := sideFileOf("library/" + name); ok {
				files = append(files, side)
			}
		}
	}
	return sideImages(files, 0)
}

func sideImages(folder []sideFile, patch int) []arch.Image {
	oneForAll := slices.ContainsFunc(folder, func(side sideFile) bool { return side.isIndex && side.target == "" })
	images, seen := []arch.Image{}, map[string]bool{"": true}
	for _, side := range folder {
		if !seen[side.target] && (side.kind == inventory.AOTriton || side.isIndex || oneForAll) {
			seen[side.target] = true
			for _, gfx := range processorsOf(side.target, patch) {
				images = append(images, gfx.Image())
			}
		}
	}
	return inventory.SortedImages(images)
}
