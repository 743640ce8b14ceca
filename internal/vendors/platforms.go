package vendors

import (
	"path"
	"slices"
	"strconv"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/text/lazy"
)

var platformInPath = lazy.Regexp(`(?i)[-_]?(?:cuda|hip|rocm)(?:[-_]?(?:v|jetpack)?\d[\d.]*)?`)

// WithoutPlatform gives the same text for one library's builds for different vendors, such as
// cuda_v12/libggml-cuda.so and rocm/libggml-hip.so.
func WithoutPlatform(path string) string { return platformInPath().ReplaceAllString(path, "") }

var addedWord = lazy.Regexp(`[_-][[:alpha:]]+`)

// WithoutOneWord returns the paths of which this one may be a twin, as libops_cuda110_nolt.so is of libops_cuda110.so.
func WithoutOneWord(name string) (shorter []string) {
	folder, base := path.Split(name)
	for _, at := range addedWord().FindAllStringIndex(base, -1) {
		shorter = append(shorter, folder+base[:at[0]]+base[at[1]:])
	}
	return shorter
}

var wordInPath = lazy.Regexp(`[[:alnum:]]+`)

// BuildOfFile is BuildOf for a file with these images. A bare number in its path names a GPU if the file was built for
// that one alone, as in _75_C.so.
func (v *Vendor) BuildOfFile(name string, images []arch.Image) Build {
	build := v.BuildOf(name)
	isForAnother := func(image arch.Image) bool { return image.Arch != images[0].Arch }
	if !build.GPU.IsZero() || len(images) == 0 || images[0].Arch.IsZero() || slices.ContainsFunc(images, isForAnother) {
		return build
	}
	named := build
	named.GPU = images[0].Arch
	named.Family = wordInPath().ReplaceAllStringFunc(build.Family, func(word string) string {
		if word == strconv.Itoa(named.GPU.Number()) {
			return "{gpu}"
		}
		return word
	})
	if named.Family == build.Family {
		return build
	}
	return named
}
