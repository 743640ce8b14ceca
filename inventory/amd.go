package inventory

import (
	"errors"
	"slices"

	"github.com/archscan/archscan/arch"
)

// AMDCode is what a file has for AMD's GPUs. It has keys of its own, so that Groups stays NVIDIA's.
type AMDCode struct {
	AMDGroups []Group `json:"amd_groups,omitempty"`
	// AMDModules is present only in a scan that asked for modules or kernels.
	AMDModules []Module `json:"amd_modules,omitempty"`
	// HIPRuntime is the major version of the libamdhip64 that it links, or 0.
	HIPRuntime int `json:"hip_runtime,omitempty"`
	// Moved is set for a library whose bundles are in kpack archives.
	Moved *MovedCode `json:"kpack_ref,omitempty"`
	// Packed is the content of a kpack archive.
	Packed []PackedCode `json:"kpack,omitempty"`
	// Side is set for a folder of kernels that a library opens by their names.
	Side *SideFiles `json:"side_files,omitempty"`
}

// MovedCode says where the runtime looks for a library's bundles.
type MovedCode struct {
	// Name is the library's key in the archives.
	Name string `json:"name"`
	// Paths lead from the library's folder to the archives. TargetMark in one stands for the GPU's target.
	Paths   []string `json:"paths"`
	Modules int      `json:"modules"`
}

// TargetMark is the placeholder in MovedCode.Paths.
const TargetMark = "@GFXARCH@"

// PackedCode is the code that a kpack archive has for one library and one target.
type PackedCode struct {
	Library string     `json:"library"`
	Image   arch.Image `json:"image"`
	// Modules has the numbers of the library's bundles, counted from 0.
	Modules []int `json:"modules"`
}

// SideFiles is a folder of kernels, which is known by the names in it.
type SideFiles struct {
	// Kind is Tensile or AOTriton.
	Kind string `json:"kind"`
	// Images has the targets that it serves, sorted.
	Images []arch.Image `json:"images"`
}

// The kinds of side files.
const (
	Tensile  = "tensile" // the matrix kernels of rocBLAS, hipBLASLt and hipSPARSELt
	AOTriton = "aotriton"
)

// AMDImages returns the distinct images that the file holds for AMD's GPUs. It is for showing, never for a verdict.
func (c *AMDCode) AMDImages() []arch.Image {
	var images []arch.Image
	for _, group := range c.AMDGroups {
		images = append(images, group.Images...)
	}
	for _, packed := range c.Packed {
		images = append(images, packed.Image)
	}
	if c.Side != nil {
		images = append(images, c.Side.Images...)
	}
	return SortedImages(images)
}

// maxMovedModules is the most that a scan can record.
const maxMovedModules = 200_000

// completeAMD is complete for AMD's part of a file.
func (f *File) completeAMD() error {
	isAMD := func(image arch.Image) bool { return image.GFX != "" }
	for _, group := range f.Groups {
		if slices.ContainsFunc(group.Images, isAMD) {
			return errors.New("its groups have an image that belongs in amd_groups")
		}
	}
	if images := f.AMDImages(); len(slices.DeleteFunc(images, isAMD)) > 0 {
		return errors.New("its code for AMD has an image of NVIDIA's")
	}
	if f.Moved != nil && (f.Moved.Modules < 1 || f.Moved.Modules > maxMovedModules || len(f.Moved.Paths) == 0) {
		return errors.New("its kpack_ref lacks its paths or its number of modules")
	}
	f.AMD = f.AMD || len(f.AMDGroups)+len(f.Packed) > 0 || f.Moved != nil || f.Side != nil
	return completeGroups(f.AMDGroups)
}
