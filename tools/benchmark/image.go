//go:build linux

package main

import (
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// makeImage writes an OCI layout whose one layer holds the PyTorch environment, unless it is there
// already. The link `layer` leads the reference command to the blob.
func (b bench) makeImage(root, compressor string) error {
	link := filepath.Join(root, "layer")
	if _, err := os.Stat(link); err == nil {
		return nil
	}
	folder, err := layout.Write(root, empty.Index)
	if err != nil {
		return err
	}
	packed := filepath.Join(root, "packed")
	defer func() { _ = os.Remove(packed) }()
	if _, err := b.measure(`tar -C "$dir" -c torch-conda | `+compressor+` >"$input"`, packed); err != nil {
		return err
	}
	layer, err := tarball.LayerFromFile(packed, tarball.WithMediaType(types.OCIUncompressedLayer+"+"+types.MediaType(compressor)))
	if err != nil {
		return err
	}
	image, err := mutate.AppendLayers(mutate.MediaType(empty.Image, types.OCIManifestSchema1), layer)
	if err != nil {
		return err
	}
	if err := folder.AppendImage(image); err != nil {
		return err
	}
	digest, err := layer.Digest()
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join("blobs", digest.Algorithm, digest.Hex), link)
}
