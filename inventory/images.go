package inventory

import (
	"slices"

	"github.com/archscan/archscan/arch"
)

// ImagesOf returns the distinct images of some entries, sorted. It is never nil.
func ImagesOf(entries []Entry) []arch.Image {
	images := make([]arch.Image, len(entries))
	for i, entry := range entries {
		images[i] = entry.Image
	}
	return sortOnce(images)
}

// SortedImages returns the distinct images of a list, sorted.
func SortedImages(images []arch.Image) []arch.Image { return sortOnce(slices.Clone(images)) }

func sortOnce(images []arch.Image) []arch.Image {
	slices.SortFunc(images, arch.Image.Compare)
	return slices.Compact(images)
}

// ImagesIn returns the distinct images of some variants, sorted. It is for showing, never for a verdict.
func ImagesIn(variants []*Variant) []arch.Image {
	var entries []Entry
	for _, variant := range variants {
		entries = append(entries, variant.Entries...)
	}
	return ImagesOf(entries)
}
