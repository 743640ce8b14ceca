package local

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/fatbin"
	"github.com/archscan/archscan/internal/nvlib"
)

// markStatic finds the modules of NVIDIA's static libraries in someone else's file.
//
// A linker puts the project's objects first, so modules with the first module's images are the project's.
// If a module with other images has a kernel that carries the name of one of NVIDIA's libraries, NVIDIA's
// begin there, or earlier at the first module with a plain image outside the first module's range.
func markStatic(modules []heldModule) {
	own, ok := firstImages(modules)
	if !ok {
		return
	}
	found := false
	for _, role := range []fatbin.Role{fatbin.Linked, fatbin.Relocatable, fatbin.Embedded} {
		var others []*heldModule
		for i := range modules {
			module := &modules[i]
			if module.isSourceFile(role) && !slices.Equal(module.images(), own) {
				others = append(others, module)
			}
		}
		start := slices.IndexFunc(others, (*heldModule).namesNVIDIA)
		// Data sections are in no such order, and the kernels that NVIDIA keeps there often name nothing.
		if role == fatbin.Embedded && found {
			start = 0
		}
		if start < 0 {
			continue
		}
		found = true
		if earlier := slices.IndexFunc(others[:start], func(m *heldModule) bool { return m.leavesRange(own) }); earlier >= 0 {
			start = earlier
		}
		for _, module := range others[start:] {
			module.static = true
		}
	}
}

// firstImages returns the images of the first source file that has kernels.
func firstImages(modules []heldModule) ([]arch.Image, bool) {
	for _, role := range []fatbin.Role{fatbin.Linked, fatbin.Relocatable, fatbin.Embedded} {
		for i := range modules {
			if module := &modules[i]; module.isSourceFile(role) && !module.Empty {
				return module.images(), len(module.images()) > 0
			}
		}
	}
	return nil, false
}

// isSourceFile reports whether the module has this role and is one object's, as the linker placed it.
func (m *heldModule) isSourceFile(role fatbin.Role) bool {
	return m.Role == role && !m.DeviceLinked && !m.Text
}

func (m *heldModule) namesNVIDIA() bool { return slices.ContainsFunc(m.Kernels, nvlib.NamedInKernel) }

// leavesRange reports whether the module has a plain image that is older or newer than all of own.
func (m *heldModule) leavesRange(own []arch.Image) bool {
	byAge := func(a, b arch.Image) int { return a.Arch.Compare(b.Arch) }
	oldest, newest := slices.MinFunc(own, byAge), slices.MaxFunc(own, byAge)
	return !m.Empty && slices.ContainsFunc(m.images(), func(image arch.Image) bool {
		return image.Suffix == arch.Plain && (byAge(image, oldest) < 0 || byAge(image, newest) > 0)
	})
}
