package local

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/fatbin"
	"github.com/archscan/archscan/inventory"
)

const examplesPerVariant = 6

// grouper folds a file's modules into groups.
type grouper struct {
	detail   Detail
	variants []roleVariant
	byKey    map[string]int
	modules  []inventory.Module
	count    int
}

type roleVariant struct {
	role inventory.Role
	inventory.Variant
}

// add takes the modules of a file, or of one object of a static archive.
func (g *grouper) add(object string, modules []fatbin.Module) error {
	if g.count += len(modules); g.count > fatbin.MaxModules {
		return fmt.Errorf("more than the limit of %d modules in one file", fatbin.MaxModules)
	}
	var entries []inventory.Entry
	var key []byte
	for i := range modules {
		module := &modules[i]
		role := inventory.Role(module.Role.String())
		var unknown []int
		entries, unknown = convertEntries(entries[:0], module.Entries)
		if g.detail >= Modules {
			g.modules = append(g.modules, inventory.Module{
				Role: role, Member: object, Section: module.Section, Offset: module.Offset, Empty: module.Empty,
				Entries: append([]inventory.Entry{}, entries...), UnknownKinds: unknown, Kernels: module.Kernels,
			})
		}
		for i := range entries {
			if entries[i].Codec != inventory.Zstd {
				entries[i].Codec = ""
			}
		}
		slices.SortStableFunc(entries, func(a, b inventory.Entry) int { return a.Image.Compare(b.Image) })
		key = appendKey(key[:0], module, entries, unknown)
		index, known := g.byKey[string(key)]
		if !known {
			if g.byKey == nil {
				g.byKey = map[string]int{}
			}
			index, g.byKey[string(key)] = len(g.variants), len(g.variants)
			g.variants = append(g.variants, roleVariant{role, inventory.Variant{UnknownKinds: unknown, DeviceLinked: module.DeviceLinked}})
		}
		g.variants[index].add(module, entries)
	}
	return nil
}

func convertEntries(converted []inventory.Entry, entries []fatbin.Entry) (_ []inventory.Entry, unknownKinds []int) {
	for _, entry := range entries {
		image, known := entry.Image()
		if !known {
			unknownKinds = append(unknownKinds, int(entry.Kind))
			continue
		}
		item := inventory.Entry{Image: image, PTXISA: entry.PTXISA(), Stored: entry.Stored, Size: entry.Size}
		if entry.Codec != fatbin.Uncompressed {
			item.Codec = entry.Codec.String()
		}
		converted = append(converted, item)
	}
	slices.Sort(unknownKinds)
	return converted, slices.Compact(unknownKinds)
}

// appendKey spells out what the modules of one variant have in common.
func appendKey(key []byte, module *fatbin.Module, entries []inventory.Entry, unknownKinds []int) []byte {
	key = fmt.Append(key, module.Role, module.DeviceLinked, unknownKinds)
	for _, e := range entries {
		key = binary.AppendUvarint(key, uint64(e.Image.Arch.Number()))
		key = append(key, byte(e.Image.Kind), byte(e.PTXISA.Major), byte(e.PTXISA.Minor), byte(len(e.Codec)))
		key = append(append(key, e.Image.Suffix...), 0)
	}
	return key
}

func (v *roleVariant) add(module *fatbin.Module, entries []inventory.Entry) {
	if v.Modules++; v.Modules == 1 {
		v.Entries = append([]inventory.Entry{}, entries...)
	} else {
		for i, entry := range entries {
			v.Entries[i].Stored += entry.Stored
			v.Entries[i].Size += entry.Size
		}
	}
	if module.Empty {
		v.Empty++
	}
	v.Toolkit = v.Toolkit.Max(module.Toolkit)
	for _, name := range module.Examples {
		if len(v.Examples) < examplesPerVariant && !slices.Contains(v.Examples, name) {
			v.Examples = append(v.Examples, name)
		}
	}
}

// finish returns the groups by role and then largest first, and the modules if they were asked for.
func (g *grouper) finish() ([]inventory.Group, []inventory.Module) {
	groups, byKey := []inventory.Group{}, map[string]int{}
	for _, variant := range g.variants {
		images := inventory.ImagesOf(variant.Entries)
		key := fmt.Sprint(variant.role, images)
		if _, known := byKey[key]; !known {
			byKey[key] = len(groups)
			groups = append(groups, inventory.Group{Role: variant.role, Images: images})
		}
		group := &groups[byKey[key]]
		group.Modules, group.Empty = group.Modules+variant.Modules, group.Empty+variant.Empty
		group.Variants = append(group.Variants, variant.Variant)
	}
	slices.SortFunc(groups, func(a, b inventory.Group) int {
		return cmp.Or(
			cmp.Compare(slices.Index(inventory.Roles, a.Role), slices.Index(inventory.Roles, b.Role)),
			cmp.Compare(b.Modules-b.Empty, a.Modules-a.Empty),
			slices.CompareFunc(a.Images, b.Images, arch.Image.Compare))
	})
	return groups, g.modules
}
