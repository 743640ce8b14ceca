package vendors

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

var rocmPhrases = Phrases{
	NoImageError: `"invalid device function", or "no kernel image is available for execution on the device"`,
	Portable:     "SPIR-V",
	Compiler:     "the runtime",
	Wait:         "nothing, if the wait at start is acceptable and ROCm is 6.4 or later",

	ForceVariable: "HIP_FORCE_SPIRV_CODEOBJECT",
	HideVariable:  "ROCR_VISIBLE_DEVICES",
	HideOnWindows: "HIP_VISIBLE_DEVICES",

	ImageFor:     func(gpu arch.Target) arch.Image { return gpu.GFX.Processor().Image() },
	Needs:        rocmNeeds,
	BuildSetting: rocmBuildSetting,
}

// rocmNeeds names what the runtime looks for, which an override changes.
func rocmNeeds(gpus []arch.Target, present []arch.Image) string {
	sought := lists.Map(gpus, func(gpu arch.Target) arch.Image { return gpu.RunsAs().Processor().Image() })
	text, gfx := Spell(inventory.SortedImages(sought)), gpus[0].RunsAs()
	hasProcessor := slices.ContainsFunc(present, func(image arch.Image) bool { return image.GFX.Processor() == gfx.Processor() })
	switch {
	case len(gpus) > 1:
	case hasProcessor && gfx == gfx.Usual():
		return "code that agrees with " + string(gfx)
	case hasProcessor:
		return "code that agrees with " + string(gfx.Usual()) + ", which is how this processor is usually set"
	case gfx.Generic() != "":
		return text + " or " + string(gfx.Generic())
	}
	return text
}

func rocmBuildSetting(images []arch.Image, linksTorch bool) (variable, value string) {
	if linksTorch {
		return "PYTORCH_ROCM_ARCH", joinBy(images, arch.Image.String)
	}
	return "GPU_TARGETS", joinBy(images, arch.Image.String)
}

var rocmLineup = Lineup{Describe: describeProcessor, Home: Home{"ROCM_PATH", "/opt/rocm", ".info/version"}}

func describeProcessor(target arch.Target) (d Description) {
	catalogue, _ := arch.ParseTargets("all-amd", "") // the best known product of each processor
	example, _ := lists.Find(catalogue, func(known arch.Target) bool { return known.GFX.Processor() == target.GFX.Processor() })
	d.Example = example.Name
	gfx := target.RunsAs()
	targets := slices.DeleteFunc([]string{string(gfx.Processor()), string(gfx.Generic()), "amdgcnspirv"},
		func(name string) bool { return name == "" })
	d.Runs = "code for " + words.List(targets, "or")
	if gfx != gfx.Usual() {
		d.Assumed = string(gfx.Usual()) + ", as this processor is usually set"
	}
	if !slices.Contains(arch.Processors(), gfx.Processor()) {
		d.Support = "this processor is not in archscan's tables, so its generic target is not known"
	}
	return d
}
