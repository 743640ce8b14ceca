package local

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/archscan/archscan/inventory"
)

// measured returns the reader to walk an archive with, and a function that gives its size afterwards.
func measured(ctx context.Context, content io.Reader) (_ io.Reader, size func() int64) {
	if file, ok := content.(*io.SectionReader); ok {
		return file, file.Size
	}
	counter := &meter{ctx: ctx, total: new(atomic.Int64)}
	return counter.wrap(content), counter.total.Load
}

// RecordSize gives the archive of that name, and the packages that lie directly in it, their size as shipped.
func RecordSize(inv *inventory.Inventory, name string, size int64) {
	for i := range inv.Sources {
		if inv.Sources[i].Name == name {
			inv.Sources[i].Size = size
		}
	}
	for i := range inv.Packages {
		if inv.Packages[i].Source == name {
			inv.Packages[i].Size = size
		}
	}
}
