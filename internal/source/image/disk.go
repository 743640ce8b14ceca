package image

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/diskimage"
	"github.com/archscan/archscan/internal/format/squashfs"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/inventory"
)

// disk is all that is kept of a disk image, in memory and in the cache. Its file system is one layer.
type disk struct {
	Changes     []change `json:"changes"`
	Env         []string `json:"env"`
	IsApptainer bool     `json:"is_apptainer"`
}

// systemMark tells the file system of a container from a packed folder.
const systemMark = "etc/os-release"

// Disk scans a file that is an Apptainer image, a squashfs or an AppImage.
func (s *Scanner) Disk(ctx context.Context, name string) *inventory.Inventory {
	d, err := s.diskAt(ctx, name)
	if err != nil {
		return failed(name, err)
	}
	files := newTree()
	files.apply(d.Changes)
	if !d.IsApptainer && !slices.ContainsFunc(d.Changes, func(c change) bool { return c.Path == systemMark }) {
		files.dangling = local.DanglingAmong(lists.Map(d.Changes, func(c change) archive.Member {
			return archive.Member{Name: c.Path, Kind: c.Kind, Link: c.Link}
		}))
	}
	return assemble(inventory.Source{Name: name, Kind: inventory.Image}, files, process{Env: d.Env, byApptainer: d.IsApptainer})
}

// diskAt reads an image, unless the file is unchanged since it was last read. It has no digest to go by.
func (s *Scanner) diskAt(ctx context.Context, name string) (*disk, error) {
	version := s.Files.VersionOf(name)
	key := fmt.Sprintf("disk image %d %s", layerRevision, version)
	if d := new(disk); version != "" && s.Cache.Get(key, d) {
		return d, nil
	}
	file, err := local.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	d, err := s.readDisk(ctx, name, io.NewSectionReader(file, 0, info.Size()))
	if err == nil && version != "" && version == s.Files.VersionOf(name) {
		s.Cache.Put(key, d)
	}
	return d, err
}

func (s *Scanner) readDisk(ctx context.Context, name string, file *io.SectionReader) (*disk, error) {
	head, _, err := local.Peek(file, local.HeadSize)
	if err != nil {
		return nil, err
	}
	kind := diskimage.Detect(name, head)
	system, err := diskimage.Open(kind, file)
	if err != nil {
		return nil, err
	}
	members, err := system.List(ctx)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(members, func(m *squashfs.Member) bool { return m.Name == name })
	}
	d := &disk{IsApptainer: kind == diskimage.Apptainer || kind == diskimage.Singularity || has(apptainerFolder)}
	if d.Env, err = environmentOf(system, members); err != nil {
		return nil, err
	}
	d.Changes = s.changesOf(ctx, system, members, d.IsApptainer || has(systemMark))
	// As with a layer, a verdict on part of a damaged image could be wrong either way.
	return d, cmp.Or(ctx.Err(), system.Err())
}

// changesOf reads the files side by side. In a container a wheel merely lies there, but any other image is a packed folder.
func (s *Scanner) changesOf(ctx context.Context, system *squashfs.Image, members []*squashfs.Member, isContainer bool) []change {
	changes, order := make([]change, len(members)), make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return squashfs.ReadingOrder(members[a], members[b]) })
	queue := make(chan int, len(order))
	for _, i := range order {
		queue <- i
	}
	close(queue)
	var workers sync.WaitGroup
	for range s.Files.Options().Workers {
		workers.Go(func() {
			for i := range queue {
				if ctx.Err() != nil || system.Err() != nil {
					return
				}
				m := members[i]
				changes[i] = s.changeOf(ctx, m.Member, system.Content(m))
				if !isContainer && m.Kind == archive.Regular && local.NamedLikePackage(m.Name) {
					entry, _ := s.Files.Member(ctx, changes[i].Path, system.Content(m))
					changes[i].Entry = &entry
				}
			}
		})
	}
	workers.Wait()
	return changes
}
