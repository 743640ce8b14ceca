package dynamic

import "debug/elf"

// NewDLL returns the facts of a Windows DLL, whose reader adds its imports. machine is the number in its header.
func NewDLL(machine uint16, exported []Digest) *Facts {
	f := &Facts{Platform: Platform{Machine: elf.Machine(machine)}}
	if len(exported) > 0 {
		sortDigests(exported)
		f.exports = []exports{{byDefault: true, digests: exported}}
	}
	return f
}

// IsDLL reports whether the facts came from NewDLL. f may be nil.
func (f *Facts) IsDLL() bool { return f != nil && f.Class == elf.ELFCLASSNONE }

// HasExports is false for a DLL that exports no names, or whose names could not be read.
func (f *Facts) HasExports() bool { return len(f.exports) > 0 }

// AddImports notes the names that a DLL takes from another.
func (f *Facts) AddImports(library string, names []string) {
	f.Needed, f.Needs = append(f.Needed, library), append(f.Needs, Need{Library: library})
	for _, name := range names {
		f.Imports = append(f.Imports, Import{name, DigestOf(name), uint16(len(f.Needs))})
	}
}
