package trial

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
)

const (
	// batchSize is how much is fetched together.
	batchSize = 100e6
	// A package up to worthScreening is read whole, since a proof then costs no more than a guess.
	worthScreening = 256e3
	// screenedShare is about how much of a package it takes to see its first modules.
	screenedShare = 20
	probesAtOnce  = 8
)

type batch struct {
	artifacts []plan.Artifact
	// size is that of the files, and cost what is still to be downloaded of them.
	size, cost int64
	stage      stage
	screened   bool
}

// stage orders a plan's packages so that a failure is found for few bytes.
type stage int

const (
	suspect    stage = iota // it failed in another version
	small                   // small beside the package itself
	own                     // the package itself
	everything              // the rest, by size
)

// batches orders what is left to scan. The order decides which of several failures is blamed, and so what is tried next.
// It therefore goes by size, and never by what is cached.
func (j *judging) batches(ctx context.Context) (batches []batch) {
	items := j.unread(ctx)
	// A project's other packages, such as libtorch beside pytorch, share its version.
	isOwn := func(item batch) bool { return item.artifacts[0].Version == j.root.Version }
	var ownSize int64
	for _, item := range items {
		if isOwn(item) {
			ownSize += item.size
		}
	}
	// If the plan's CUDA is too new, any library will show it, and the smallest serves for further versions too.
	cuda := j.plannedCUDA()
	doomed := !cuda.IsZero() && vendors.IsCUDATooNew(cuda.Major, j.Targets)
	for i := range items {
		item := &items[i]
		name := spec.NormalName(item.artifacts[0].Name)
		if item.screened = j.MayGuess && j.showsEarly[name] && item.size > worthScreening; item.screened {
			item.size /= screenedShare
		}
		switch {
		case len(j.failed[name]) > 0:
			item.stage = suspect
		case doomed:
			item.stage = everything
		case isOwn(*item):
			item.stage = own
		case item.size <= ownSize/8:
			item.stage = small
		default:
			item.stage = everything
		}
	}
	slices.SortStableFunc(items, func(a, b batch) int { return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.size, b.size)) })
	for _, item := range items {
		if last := len(batches) - 1; last >= 0 && batches[last].takes(item) {
			batches[last].artifacts = append(batches[last].artifacts, item.artifacts...)
			batches[last].size += item.size
			batches[last].cost += item.cost
		} else {
			batches = append(batches, item)
		}
	}
	return batches
}

func (b batch) takes(item batch) bool {
	return b.stage == item.stage && b.stage != suspect && b.size+item.size <= batchSize
}

// unread returns a batch for each package that is still to be scanned.
func (j *judging) unread(ctx context.Context) (items []batch) {
	for _, a := range j.Plan.Artifacts {
		_, scanned := j.scanned[a.URL]
		_, known := j.Known[Key(a.Kind, a.Name)]
		if !scanned && !known && !j.Ignores(a.Name) {
			items = append(items, batch{artifacts: []plan.Artifact{a}})
		}
	}
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for i := range items {
		probes.Go(func() error {
			items[i].size, items[i].cost = j.reader.Measure(ctx, items[i].artifacts[0])
			return nil
		})
	}
	_ = probes.Wait() // Measure does not fail.
	return items
}
