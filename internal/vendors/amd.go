package vendors

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// AMD is the entry for ROCm.
var AMD = &Vendor{
	Name: arch.AMD, Platform: "ROCm", EveryKind: "all-amd", Foreign: grade.AMDCode,

	Kinds:    everyProcessor,
	Device:   func(target arch.Target, _ inventory.Source) Device { return hipDevice{target} },
	Settings: overridesOf,
	Modes:    featuresOf,

	Lineup: rocmLineup,

	Libraries: rocmLibraries,
	Claims:    claimsForAMD,
	Installed: installedROCm,
	Signs:     []string{inventory.WithHIPRTC},
	Toolkit:   func(code *inventory.Code) arch.Version { return code.Runtime },
	Folder:    rocmFolder,
	Packaging: rocmPackaging,

	BuildOf:         rocmBuildOf,
	NamesGeneration: func(kernel string) bool { return amdGeneration().MatchString(kernel) },
	Width:           func(variant *inventory.Variant) int { return len(variant.Entries) },
	Meets:           meetsForAMD,

	Phrases: rocmPhrases,
}

func everyProcessor(images []arch.Image) []arch.Target {
	targets, _ := arch.ParseTargets("all-amd", "") // which is always known
	for _, image := range images {
		processor := image.GFX.Processor()
		isListed := slices.ContainsFunc(targets, func(t arch.Target) bool { return t.GFX.Processor() == processor })
		if image.Kind == arch.AMDGPU && !processor.IsGeneric() && !isListed {
			targets = append(targets, arch.Target{Name: string(processor), GFX: processor})
		}
	}
	slices.SortStableFunc(targets, func(a, b arch.Target) int { return a.GFX.Compare(b.GFX) })
	return targets
}

// rocmLibraries come with ROCm or its builds of PyTorch. Windows spells the runtime amdhip64_6.dll.
var rocmLibraries = []Row{
	{Origin: Toolkit, Runtime: true, Names: `amdhip64 amdhip hsa-runtime64 amdocl64 amd_comgr
		hiprtc hiprtc-builtins rocm-dbgapi roctracer64 rocprofiler64 rocprofiler64v#
		rocprofiler-register rocprofiler-sdk rocprofiler-sdk-tool rocprofiler-sdk-roctx rocprofiler-sdk-rocpd`},
	{Origin: Toolkit, Names: `rocblas hipblas rocsolver hipsolver rocsparse hipsparse rocfft hipfft rocrand hiprand rocalution
		MIOpen MIOpenCKGroupedConv_gfx migraphx_device migraphx_gpu`},
	{Origin: Toolkit, Feature: "hipBLASLt", Names: "hipblaslt"},
	{Origin: Toolkit, Feature: "hipSPARSELt", Names: "hipsparselt"},
	{Origin: Toolkit, Feature: "hipTensor", Names: "hiptensor"},
	{Origin: Toolkit, Feature: "RCCL", Names: "rccl"},
	{Origin: Toolkit, Feature: "rocSHMEM", Names: "rocshmem"},
	{Origin: AddOn, Feature: "AOTriton", Names: "aotriton_v2"},
	{Origin: AddOn, Feature: "MAGMA", Names: "magma", Common: true},
}

// claimsForAMD asks for AMD's code, since MAGMA and the hip libraries are also built for CUDA.
func claimsForAMD(_ Library, file *inventory.File) bool {
	code := file.For(arch.AMD)
	return len(code.Groups) > 0 || code.Moved != nil
}

// rocmPackages have the version of ROCm as their own.
var rocmPackages = []string{"rocm-sdk-core", "rocm-sdk-libraries", "rocm-core", "hip-runtime-amd", "rocr-runtime"}

// installedROCm also reads PyTorch's version, which has ROCm's in it: 2.9.1+rocm6.4.
func installedROCm(_ inventory.Source, pkg *inventory.Package) arch.Version {
	_, text, _ := strings.Cut(pkg.Version, "+")
	if slices.Contains(rocmPackages, spec.NormalName(pkg.Name)) {
		text = "rocm" + pkg.Version
	}
	if text == "" {
		return arch.Version{}
	}
	if version, hasMinor := rocmIn(text); hasMinor {
		return version
	}
	return arch.Version{}
}

func rocmFolder(path string, side *inventory.SideFiles) Folder {
	if side.Kind == inventory.AOTriton {
		return Folder{Library: "AOTriton", Spared: "you do not use fused attention"}
	}
	folders := []Folder{
		{Library: "rocBLAS", Error: `"rocBLAS error: Cannot read ... TensileLibrary.dat"`, Variable: "ROCBLAS_TENSILE_LIBPATH"},
		{Library: "hipBLASLt", Spared: "its callers fall back on rocBLAS, as PyTorch does", Variable: "HIPBLASLT_TENSILE_LIBPATH"},
		{Library: "hipSPARSELt", Spared: "you do not use structured sparsity"},
	}
	for _, part := range slices.Backward(strings.Split(strings.ToLower(path), "/")) {
		for _, folder := range folders {
			if strings.HasPrefix(part, strings.ToLower(folder.Library)) {
				return folder
			}
		}
	}
	return folders[0]
}

// The last three are matrix instructions, of which each line of GPUs has its own.
var amdGeneration = lazy.Regexp(`(?i)gfx\d|(?:^|[^a-z])(?:mi[1-9]\d\d|[cr]dna|navi\d|xdl|mfma|wmma)`)

// meetsForAMD allows a feature that the request leaves out, as long as the code loads on that processor as it is usually set.
func meetsForAMD(image, wanted arch.Image) bool {
	return image == wanted || image.GFX.Processor() == wanted.GFX.Processor() && image.GFX.Fits(wanted.GFX) == arch.Yes
}
