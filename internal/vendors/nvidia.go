package vendors

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/inventory"
)

// NVIDIA is the entry for CUDA.
var NVIDIA = &Vendor{
	Signs: []string{inventory.WithNVRTC, inventory.WithNVVM, inventory.WithNVPTX, inventory.FromSources, inventory.AsDeclared},

	Name: arch.NVIDIA, Platform: "CUDA", EveryKind: "all",

	Kinds:    everyCapability,
	Device:   newCUDADevice,
	Settings: func(arch.Target) []arch.Target { return nil },
	Modes:    func(arch.Target) []Mode { return nil },

	Lineup: cudaLineup,

	Libraries: cudaLibraries,
	Claims:    claimsForNVIDIA,
	Installed: func(source inventory.Source, _ *inventory.Package) arch.Version { return source.CUDA },
	Toolkit:   neededToolkit,
	Packaging: cudaPackaging,

	BuildOf:         cudaBuildOf,
	PicksByVersion:  true,
	NamesGeneration: namesAGeneration,
	Width:           countMajors,
	Meets:           meetsForNVIDIA,

	Phrases: cudaPhrases,
}

func everyCapability([]arch.Image) (targets []arch.Target) {
	for _, info := range arch.Capabilities() {
		if info.Example != "" {
			targets = append(targets, arch.Target{Name: info.Example, Capability: info.Capability})
		}
	}
	return targets
}

var cudaLibraries = []Row{
	{Origin: Driver, Names: `cuda cudadebugger nvcudla nvcuvid nvoptix
		nvidia-ml nvidia-cfg nvidia-api nvidia-allocator nvidia-sandboxutils nvidia-pkcs11 nvidia-pkcs11-openssl# nvidia-nscq
		nvidia-ptxjitcompiler nvidia-fatbinaryloader nvidia-nvvm nvidia-nvvm# nvidia-tileiras nvidia-gpucomp nvidia-compiler
		nvidia-opencl nvidia-encode nvidia-opticalflow nvidia-fbc nvidia-ifr nvidia-ngx nvidia-rtcore nvidia-cbl
		nvidia-glcore nvidia-eglcore nvidia-glsi nvidia-glvkspirv nvidia-tls nvidia-vksc-core nvidia-present
		nvidia-egl-gbm nvidia-egl-wayland nvidia-egl-wayland# nvidia-egl-xcb nvidia-egl-xlib nvidia-gtk# nvidia-wayland-client
		nvidia-vulkan-producer nvidia-container nvidia-container-go`},
	{Origin: Toolkit, Names: `cudart cudadevrt cudla nvToolsExt nvrtc nvrtc-builtins nvJitLink nvfatbin nvvm
		cublas cublasLt nvblas cufft cufftw curand cusolver cusolverMg cusparse nvgraph nvjpeg
		nppc nppi nppial nppicc nppicom nppidei nppif nppig nppim nppist nppisu nppitc npps`},
	{Origin: Toolkit, Feature: "GPUDirect Storage", Names: "cufile cufile_rdma"},
	{Origin: Toolkit, Feature: "profiling", Names: "cupti pcsamplingutil nvperf_host nvperf_target"},
	{Origin: Toolkit, Feature: "profiling", Names: "checkpoint", Common: true},
	{Origin: AddOn, Names: `cudnn cudnn_adv cudnn_cnn cudnn_ops cudnn_graph cudnn_heuristic cudnn_ext
		cudnn_engines_precompiled cudnn_engines_tensor_ir
		cudnn_adv_infer cudnn_adv_train cudnn_cnn_infer cudnn_cnn_train cudnn_ops_infer cudnn_ops_train
		nccl cublasmp cufftMp cusolverMp mathdx
		cudss cudss_commlayer_nccl cudss_commlayer_openmpi cudss_mtlayer_gomp cudss_mtlayer_vcomp#
		cutensor cutensorMg cutensorMp cutensornet custatevec cudensitymat nvcomp nvjpeg2k nvtiff
		nvinfer nvinfer_plugin nvinfer_vc_plugin nvinfer_lean nvinfer_dispatch nvonnxparser nvparsers
		nvinfer_builder_resource nvinfer_builder_resource_ptx nvinfer_builder_resource_sm#
		nvinfer_builder_resource_win nvinfer_builder_resource_win_ptx nvinfer_builder_resource_win_sm#`},
	// These engines compile their kernels at run time. What they store serves attention, which cuDNN offers only where it has code.
	{Origin: AddOn, Feature: "cuDNN's fused attention", Names: "cudnn_engines_runtime_compiled"},
	{Origin: AddOn, Feature: "structured sparsity", Names: "cusparseLt"},
	{Origin: AddOn, Feature: "expert parallelism", Names: "nccl_ep"},
	{Origin: AddOn, Feature: "resharding", Names: "nccl_m2n"},
	{Origin: AddOn, Feature: "GPU-initiated networking", Names: "nvshmem nvshmem_host nvshmem_device"},
}

// claimsForNVIDIA tells its library with a common name from a user's: NVIDIA's has only embedded kernels.
func claimsForNVIDIA(library Library, file *inventory.File) bool {
	return !library.Common || !slices.ContainsFunc(file.AllGroups(), func(g inventory.Group) bool {
		return g.Role != inventory.EmbeddedRole && g.Modules > g.Empty
	})
}

// IsToolkitPackage reports whether a conda or pip package is, by its name, a part of the CUDA toolkit.
// Its compilers serve other packages, and make no kernels for itself.
func IsToolkitPackage(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	name = strings.TrimPrefix(name, "nvidia-")
	return strings.HasPrefix(name, "cuda-") || strings.HasPrefix(name, "cudatoolkit") || strings.HasPrefix(name, "libnvrtc") ||
		slices.Contains([]string{"nvvm", "cuda", "cudacore", "nvhpc"}, name)
}

// neededToolkit is the release of the runtime that a file links, or else of the toolkit that built
// it, whose runtime is then inside it. Empty modules tell that as well as any.
func neededToolkit(code *inventory.Code) (built arch.Version) {
	for _, group := range code.Groups {
		for i := range group.Variants {
			if group.Role != inventory.EmbeddedRole {
				built = built.Max(group.Variants[i].Toolkit)
			}
		}
	}
	sonameHasOnlyMajor := code.Runtime.Major == built.Major && code.Runtime.Minor == 0 && built.Major > 10
	if code.Runtime.IsZero() || sonameHasOnlyMajor {
		return built
	}
	return code.Runtime
}

func countMajors(variant *inventory.Variant) int {
	var majors []int
	for _, entry := range variant.Entries {
		if entry.Image.Kind == arch.SASS && !slices.Contains(majors, entry.Image.Arch.Major) {
			majors = append(majors, entry.Image.Arch.Major)
		}
	}
	return len(majors)
}

// meetsForNVIDIA lets SASS with a suffix meet a request without one, since it runs on that GPU.
// PTX with a suffix does not: plain PTX is asked for to reach later GPUs.
// Tile IR is what a tile kernel has in place of PTX.
func meetsForNVIDIA(image, wanted arch.Image) bool {
	if image.Kind == arch.Tile && wanted.Kind == arch.PTX {
		image.Kind = arch.PTX
	}
	return image == wanted || image.Kind == arch.SASS && wanted == arch.Image{Kind: arch.SASS, Arch: image.Arch}
}
