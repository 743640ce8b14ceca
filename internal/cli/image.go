package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/image"
	"github.com/archscan/archscan/inventory"
)

func init() { inputKinds = append(inputKinds, func() inputKind { return new(imageKind) }) }

// imageKind is a container image in a registry, a folder, a tarball or a stream. It has no flags of its own.
type imageKind struct{ command *cobra.Command }

func (k *imageKind) addFlags(command *cobra.Command) { k.command = command }

func (*imageKind) flagged() bool { return false }

func (*imageKind) scanFlags(context.Context, *session) *inventory.Inventory { return nil }

func (s *session) images() *image.Scanner {
	return &image.Scanner{Files: s.scanner, Cache: s.cache, Platform: s.platform, Offline: s.offline}
}

func (k *imageKind) scan(ctx context.Context, s *session, in *input) (inv *inventory.Inventory) {
	images := s.images()
	switch {
	case in.isAddress:
		if image.IsReference(in.argument) {
			images.Network = clientconf.New(s.Getenv)
			images.Timeout, _ = k.command.Flags().GetDuration("timeout") // zero is the default
			inv = images.Reference(ctx, in.argument)
		}
	case !in.isFolder && !image.MayBeTarball(in.head):
	case in.stream != nil:
		inv, in.stream = images.Stream(ctx, in.label, in.stream)
	default:
		inv, _ = images.Path(ctx, in.path)
	}
	return inv
}
