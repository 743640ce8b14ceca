package vendors

import (
	"slices"
	"strconv"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
)

// This file has what projects say of their own builds. It serves advice, and never a verdict.

var cuDNNPackage = lazy.Regexp(`^(nvidia-|lib)?cudnn\d*(-cu\d+|-cuda-\d+)?$`)

// End is where a library dropped a GPU. Last names the releases that still have it, and FirstWithout is the next.
type End struct {
	Last         string
	FirstWithout arch.Version
}

// cuDNNEnds is by the last major version of CUDA for a GPU: 11 for Kepler, and 12 for Maxwell, Pascal and Volta.
var cuDNNEnds = map[int]End{11: {"cuDNN 8", arch.Version{Major: 9}}, 12: {"cuDNN 9.10", arch.Version{Major: 9, Minor: 11}}}

// EndOf is known for a package whose library dropped one of some GPUs at another time than CUDA did.
func EndOf(name string, gpus []arch.Target) (end End, isKnown bool) {
	end, isKnown = cuDNNEnds[LastCUDA(gpus)]
	return end, isKnown && cuDNNPackage().MatchString(spec.NormalName(name))
}

// torchIndex is one of PyTorch's own, with the architectures that all its builds have. See RELEASE.md in its source.
type torchIndex struct {
	cuda          arch.Version
	architectures []int
}

// torchIndexes are newest first. The usual index has the builds of the first.
var torchIndexes = []torchIndex{
	{arch.Version{Major: 13}, []int{75, 80, 90, 100, 120}},
	{arch.Version{Major: 12, Minor: 8}, []int{75, 80, 90, 100, 120}},
	{arch.Version{Major: 12, Minor: 6}, []int{50, 60, 70, 80, 90}},
	{arch.Version{Major: 11, Minor: 8}, []int{37, 50, 60, 70, 80, 90}},
}

// IsOnTorchIndex reports whether PyTorch's own indexes have a package's builds for each version of CUDA.
func IsOnTorchIndex(name string) bool {
	return slices.Contains([]string{"torch", "torchvision", "torchaudio"}, spec.NormalName(name))
}

// TorchIndex returns the CUDA version of the newest of PyTorch's indexes that serves some GPUs with their drivers, or zero.
func TorchIndex(gpus []arch.Target) (cuda arch.Version, isUsual bool) {
	at := slices.IndexFunc(torchIndexes, func(index torchIndex) bool {
		return !slices.ContainsFunc(gpus, func(gpu arch.Target) bool {
			_, hasCode := servingImage(index.architectures, gpu)
			return !hasCode || gpu.HasDriver() && !gpu.Runs(index.cuda)
		})
	})
	if at < 0 || len(gpus) == 0 {
		return cuda, false
	}
	return torchIndexes[at].cuda, at == 0
}

// TorchHasCode reports whether PyTorch's own builds for a release of CUDA are known to have machine code for a GPU.
func TorchHasCode(cuda arch.Version, gpu arch.Target) bool {
	// A build has whatever the next index of its major version has, as far as its toolkit knows the GPU.
	for _, index := range slices.Backward(torchIndexes) {
		if index.cuda.Major == cuda.Major && !index.cuda.Less(cuda) {
			_, hasCode := servingImage(index.architectures, gpu)
			return hasCode && gpu.Capability.IsTargetOf(cuda)
		}
	}
	return false
}

// servingImage returns the one among some architectures whose machine code a GPU runs.
func servingImage(architectures []int, gpu arch.Target) (int, bool) {
	return lists.Find(architectures, func(number int) bool {
		return arch.Image{Arch: arch.FromNumber(number)}.RunsOn(gpu) == arch.Yes
	})
}

// OwnList is the variable of a project whose build ignores the usual ones, and takes only some architectures.
type OwnList struct {
	Variable      string
	Architectures []int
	// FirstCUDA is the oldest toolkit that its current source takes.
	FirstCUDA arch.Version
}

// cudaOwnLists is by the package's name. Each is an extension of PyTorch, and its setup.py is the source.
var cudaOwnLists = map[string]OwnList{
	"flash-attn": {"FLASH_ATTN_CUDA_ARCHS", []int{80, 90, 100, 110, 120}, arch.Version{Major: 11, Minor: 7}},
}

// For returns the items of the list that serve some GPUs, and the GPUs that none serves.
func (l OwnList) For(gpus []arch.Target) (items []string, unserved []arch.Target) {
	for _, gpu := range gpus {
		if number, found := servingImage(l.Architectures, gpu); found {
			items = lists.AppendNew(items, strconv.Itoa(number))
		} else {
			unserved = append(unserved, gpu)
		}
	}
	return items, unserved
}

// CommonlyBuilt has the processors that nearly every build for their generation of AMD's GPUs includes.
var CommonlyBuilt = []arch.GFX{"gfx900", "gfx1030", "gfx1100"}
