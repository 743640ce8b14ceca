package pe

import (
	"bytes"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/dynamic"
)

// maxExportsSize bounds the table of exports. PyTorch's largest has a few megabytes.
const maxExportsSize = 64 << 20

// table is a part of one section. Linkers put all that a table of imports or exports points to right behind its start.
type table struct {
	address uint32
	data    []byte
	// budget is how many more bytes of names may be read, so that entries which overlap cost no more than others.
	budget int
}

func (h *headers) table(address uint32, size int64) *table {
	t := &table{address: address}
	if offset, room := h.placeOf(address); offset >= 0 {
		t.data = h.Read(offset, min(size, room))
	}
	t.budget = 2 * len(t.data)
	return t
}

// from is empty for an address outside the table.
func (t *table) from(address uint32) []byte {
	return t.data[min(int64(address-t.address), int64(len(t.data))):]
}

// name is empty if there is no whole one at the address.
func (t *table) name(address uint32) []byte {
	data := t.from(address)
	name, _, isWhole := bytes.Cut(data[:min(len(data), t.budget)], []byte{0})
	if t.budget = max(0, t.budget-len(name)-1); !isWhole {
		return nil
	}
	return name
}

// readLinks gives what a DLL exports and imports by name. What is damaged or lies elsewhere is left out, and can
// only hide a fault. Delay-loaded imports are left out too, since a DLL loads without them.
func (h *headers) readLinks() *dynamic.Facts {
	facts := dynamic.NewDLL(h.machine, h.readExports())
	t := h.table(h.imports, importReach)
	for rest := t.data; len(rest) >= descriptorSize && len(facts.Needed) < maxImports; rest = rest[descriptorSize:] {
		list, library := le.Uint32(rest), le.Uint32(rest[12:])
		if library == 0 {
			break
		}
		facts.AddImports(strings.ToLower(string(t.name(library))), t.importsAt(list, h.word))
	}
	return facts
}

// importsAt reads a list of words. Each is an ordinal if its top bit is set, and else the address of a hint and a name.
func (t *table) importsAt(list uint32, word int) (names []string) {
	const hintSize = 2
	for rest := t.from(list); len(rest) >= word && le.Uint32(rest) != 0 && t.budget > 0; rest = rest[word:] {
		if isOrdinal := rest[word-1]&0x80 != 0; isOrdinal {
			t.budget--
		} else if name := t.name(le.Uint32(rest) + hintSize); len(name) > 0 {
			names = append(names, string(name))
		}
	}
	return names
}

// readExports gives every name or none. One that is forwarded to another DLL is listed like the rest.
//
//	directory   24 the number of names   32 the address of their addresses
func (h *headers) readExports() (digests []dynamic.Digest) {
	const directorySize = 40
	t := h.table(h.exports, h.exportsSize)
	if len(t.data) < directorySize {
		return nil
	}
	count, addresses := int64(le.Uint32(t.data[24:])), t.from(le.Uint32(t.data[32:]))
	if count > dynamic.MaxSymbols || 4*count > int64(len(addresses)) {
		return nil
	}
	for address := range slices.Chunk(addresses[:4*count], 4) {
		name := t.name(le.Uint32(address))
		if len(name) == 0 {
			return nil
		}
		digests = append(digests, dynamic.DigestOf(name))
	}
	return digests
}
