package vendors

import (
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Phrases is what an explanation says differently for each vendor.
type Phrases struct {
	// Kind goes before a bare architecture, such as "compute capability ".
	Kind string
	// NoImageError is what a program prints when a module has no image for the GPU, in quotes.
	NoImageError string
	// Portable is the code that is compiled at load time, Compiler who compiles it, and Wait the advice on that.
	Portable, Compiler, Wait string
	// ForceVariable makes the runtime pass over machine code, and compile the portable code.
	ForceVariable string
	// HideVariable hides a GPU from a program, where machines often have one that nobody means to use.
	HideVariable, HideOnWindows string

	// ImageFor is the machine code that a build for a GPU has.
	ImageFor func(arch.Target) arch.Image
	// Needs says which images would serve some GPUs, given those that are there.
	Needs func(gpus []arch.Target, present []arch.Image) string
	// BuildSetting is the variable and the value that make a build from source cover some images.
	// PyTorch and its extensions ignore CMake's variable.
	BuildSetting func(images []arch.Image, linksTorch bool) (variable, value string)
}

// ImagesFor returns the distinct images that a build for the vendor's GPUs among some has, oldest first.
func (v *Vendor) ImagesFor(gpus []arch.Target) []arch.Image {
	own := lists.Filter(gpus, func(gpu arch.Target) bool { return gpu.Vendor() == v.Name })
	return inventory.SortedImages(lists.Map(own, v.ImageFor))
}

// Spell lists images with spaces between them.
func Spell(images []arch.Image) string { return strings.Join(words.Strings(images), " ") }

func joinBy(images []arch.Image, spell func(arch.Image) string) string {
	return strings.Join(lists.Map(images, spell), ";")
}

// Lineup is what a report says of a vendor's GPUs as a whole.
type Lineup struct {
	// Ordered is true if its architectures lie on one scale, so that "7.0 to 9.0" means something.
	Ordered bool
	// DriverMatters is true if the driver's version limits what loads.
	DriverMatters bool
	// ProductLines are the names that people know, each line from old to new. Only an ordered lineup has any.
	ProductLines [][]Product
	// Describe says what is known of a GPU.
	Describe func(arch.Target) Description
	// Home is where its platform is installed, if programs may load that in place of their own.
	Home Home
}

// Product is the best-known GPU of an architecture.
type Product struct{ Architecture, Name string }

// Description has a phrase for each thing that is known of a GPU, and "" for the rest.
type Description struct {
	// Example is a product, for a GPU that was named by its architecture.
	Generation, Example string
	// Runs lists the code that it takes, and Assumed the settings that nobody gave.
	Runs, Assumed string
	// Support says which releases of the platform and the driver have it.
	Support string
}

// Home is the folder that a variable names, or else the usual one. Its version is on the first line of a file inside.
type Home struct{ Variable, Usual, VersionFile string }

// DriverMatters reports whether a GPU's driver limits what loads on it.
func DriverMatters(target arch.Target) bool { return Of(target.Vendor()).DriverMatters }

// LacksDriver reports whether a verdict on a GPU could depend on a driver that is not known.
func LacksDriver(target arch.Target) bool { return !target.HasDriver() && DriverMatters(target) }
