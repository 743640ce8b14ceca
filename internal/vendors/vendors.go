// Package vendors has what differs between the makers of GPUs: how a module loads, which libraries are theirs,
// and what the names of paths and kernels mean. Everything else asks this table, and never who the maker is.
package vendors

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/inventory"
)

// All has every vendor. The first is the one whose GPUs are shown where nothing points to another.
var All = []*Vendor{NVIDIA, AMD}

// Vendor is one maker of GPUs.
type Vendor struct {
	Name arch.Vendor
	// Platform is its software, such as "CUDA", and EveryKind the name that stands for one GPU of each kind.
	Platform, EveryKind string
	// Foreign is the reason that a file with only this vendor's code gets on another's GPU, if it has one of its own.
	Foreign grade.Reason

	// Kinds returns one GPU of each kind, and any other whose loss only one of some images would show.
	Kinds func(images []arch.Image) []arch.Target
	// Device returns the load rule for one of its GPUs, as the packages of a source meet it.
	Device func(target arch.Target, source inventory.Source) Device
	// Settings lists a GPU with each other setting of the environment that is worth trying. Modes lists the
	// ways in which the GPU itself could be set otherwise.
	Settings func(arch.Target) []arch.Target
	Modes    func(arch.Target) []Mode

	Lineup

	// Libraries is the one table of its libraries' names. Claims says whether a file of such a name is that library.
	Libraries []Row
	Claims    func(Library, *inventory.File) bool
	// Installed returns the version of its platform in a source, as far as one package shows it, or zero.
	Installed func(inventory.Source, *inventory.Package) arch.Version
	// Toolkit returns the release of its platform whose runtime some code needs, or zero.
	Toolkit func(*inventory.Code) arch.Version
	// Folder says whose folder of side files this is. A vendor whose reader finds none leaves it nil.
	Folder func(path string, side *inventory.SideFiles) Folder

	Packaging Packaging
	// Signs are the ways of making code at run time that serve its GPUs alone.
	Signs []string

	// BuildOf reads a path for the version and the GPU that a file was built for.
	BuildOf func(path string) Build
	// PicksByVersion is true if packages choose among their builds by the platform's version, with no fallback.
	PicksByVersion bool
	// NamesGeneration reports whether a kernel's name says that it is for one generation of GPU.
	NamesGeneration func(kernel string) bool
	// Width is the number of generations that a module has machine code for.
	Width func(*inventory.Variant) int
	// Meets reports whether an image is the one that a requirement asks for.
	Meets func(image, wanted arch.Image) bool

	Phrases
}

// Of returns a vendor by its name.
func Of(name arch.Vendor) *Vendor {
	return All[slices.IndexFunc(All, func(v *Vendor) bool { return v.Name == name })]
}

// Device is one GPU with its driver.
type Device interface {
	// Load picks one of a module's images, as the vendor's runtime does.
	Load(module *inventory.Variant) Load
	// Admit says whether the driver takes the GPU at all, and code that needs some release of the runtime.
	Admit(toolkit arch.Version) Load
	// Compile says whether a run-time compiler has the GPU among its targets.
	Compile(compiler *inventory.Compiler) grade.Verdict
	// WithOwnCompiler lifts the driver's limits on portable code, for a library that compiles it by itself.
	WithOwnCompiler() Device
	// Driver is the one that is judged by. It is assumed if none was given.
	Driver() (driver arch.Driver, assumed bool)
}

// Load is what happens when a GPU is given one module.
type Load struct {
	grade.Verdict
	// Entry is the image that is picked, and Oldest the CUDA version of the oldest driver that can use it.
	Entry  *inventory.Entry
	Oldest arch.Version
	// Compiled is the bytes of portable code that must be compiled first.
	Compiled int64
	// Caution is a doubt that does not change the status.
	Caution string
}

// Outcome is a Load that picked no image.
func Outcome(status grade.Status, reason grade.Reason) Load {
	return Load{Verdict: grade.Of(status, reason)}
}

// Mode is a feature that a GPU has on or off, and that code can insist on.
type Mode struct {
	// Setting is how the GPU has it, such as "xnack-". It is Assumed if nobody said so.
	Setting string
	Assumed bool
	// This is the GPU as it is, and Other the same with the feature the other way.
	This, Other arch.Target
}

// Folder is a folder of kernels that a library opens by their names.
type Folder struct {
	Library string
	// Spared says when a program does without a file for the GPU. If it is "", the library aborts with Error.
	Spared, Error string
	// Variable names another folder for the library to use, if it has such a setting.
	Variable string
}

// Build is what a file's path says of the platform's version and the GPU that it was built for.
type Build struct {
	// Family is the path without those. Builds of one file share it.
	Family string
	// Version is zero if the path names none. HasMinor is false for "cuda12" and true for "cuda120".
	Version  arch.Version
	HasMinor bool
	// GPU is the compute capability that the path names, or zero.
	GPU arch.Capability
	// NamesProcessor is true if it names a processor, or a family, whose code runs on no other.
	NamesProcessor bool
	// NamedFor is the processor in the name of the file itself, as in libops_gfx942.so, or "".
	NamedFor arch.GFX
	// Framework and CPU are those of a build in Hugging Face's cache, such as "torch28-cxx11" and "x86_64".
	// They are given by whoever loads it, so a build for others cannot stand in for it.
	Framework, CPU string
}

// Nearness ranks how well a build suits the installed version of the platform. Greater is better, and 0 is not at all.
func (b Build) Nearness(installed arch.Version) int {
	switch {
	case installed.IsZero() || b.Version.Major != installed.Major:
		return 0
	case b.HasMinor && b.Version.Minor <= installed.Minor:
		return 2 + b.Version.Minor
	}
	return 1
}

// Packaging is how packages for a vendor's GPUs are commonly published. It guides a search, and proves nothing.
type Packaging struct {
	// Siblings returns the names under which a package may be published for other versions of the platform that suit
	// some targets, newest first. The name may have extras, as in jax[cuda13]. Whether they exist is not known.
	Siblings func(name string, targets []arch.Target) []string
	// DevicePackage names the one with an image of the code that was moved out of a package. It is nil if none is ever moved.
	DevicePackage func(*inventory.Package, arch.Image) string
	// GPUBuilds has the names under which a framework publishes its GPU build, by the kind and name of its CPU build.
	GPUBuilds map[string][]string
	// OwnLists has the projects that take their architectures from a variable of their own, by name.
	OwnLists map[string]OwnList
	// ShowsEarly is true if a package's first modules have the same images as the rest, as a rule.
	ShowsEarly bool
	// OnlyGains is true if later versions add GPUs far more often than they drop one.
	OnlyGains bool
	// IsClosed is true if nobody but the vendor can build its libraries.
	IsClosed bool
}

// Among returns the vendors of some targets.
func Among(targets []arch.Target) []*Vendor {
	present := lists.Set(targets, arch.Target.Vendor)
	return lists.Filter(All, func(v *Vendor) bool { return present[v.Name] })
}
