// Package remote scans packages that are not installed: from the cache, from conda's package cache, or over HTTP.
package remote

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/image"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// packagesAtOnce is how many packages are fetched together. The scanner bounds their memory.
const packagesAtOnce = 6

// Reader turns artifacts into inventories. It is safe for concurrent use.
type Reader struct {
	Scanner *local.Scanner
	Client  *fetch.Client
	Config  *clientconf.Config
	// Store may be nil.
	Store *cache.Store
	// Images takes the files that are container images. It may be nil.
	Images *image.Scanner

	progress progress
}

// Result is what one artifact holds.
type Result struct {
	Packages []inventory.Package `json:"packages"`
	Problems []inventory.Problem `json:"problems,omitempty"`
	Notes    []string            `json:"notes,omitempty"`
	// Kind says whether it was an archive or a single file.
	Kind inventory.SourceKind `json:"kind"`
	// Shipped is the size of an archive.
	Shipped int64 `json:"shipped,omitempty"`
	// Counts says what became of its files.
	Counts inventory.Counts `json:"counts,omitzero"`
	// Layout is what the link check needs. It is nil unless the artifact was read as a package.
	Layout *local.Layout `json:"layout,omitempty"`
	// Linking is set for a packed environment, which is linked by itself.
	Linking *inventory.Linking `json:"linking,omitempty"`
	// Partial marks the evidence on which Screen gave up. It proves nothing, and is no inventory of the artifact.
	Partial bool `json:"partial,omitempty"`
	// image stands for all the rest if the file is a container image, which has sources of its own.
	image *inventory.Inventory
}

// URL scans the file at an address, whatever it is.
func (r *Reader) URL(ctx context.Context, address string) *inventory.Inventory {
	return r.Artifacts(ctx, []plan.Artifact{plan.FromURL(address)})[0].Inventory(address)
}

// Inventory makes the result for the file at an address a source of its own.
func (result Result) Inventory(address string) *inventory.Inventory {
	if result.image != nil {
		return result.image
	}
	inv := &inventory.Inventory{Packages: result.Packages, Problems: result.Problems}
	if len(result.Packages) > 0 {
		inv.AsSource(inventory.Source{
			Name: fetch.Redact(address), Kind: result.Kind, Size: result.Shipped, Notes: result.Notes, Counts: result.Counts,
			Linking: result.Linking,
		})
	}
	return inv
}

// Whole is Combine for a plan whose artifacts have all been scanned, and follows its links.
func Whole(name string, p *plan.Plan, results []Result) *inventory.Inventory {
	inv := Combine(name, p, results)
	Prefix{}.Link(inv, p.Artifacts, results)
	hasCode := slices.ContainsFunc(inv.Packages, func(pkg inventory.Package) bool { return len(pkg.Files) > 0 })
	if !hasCode && len(inv.Problems) == 0 && len(p.Artifacts) > 0 {
		inv.Sources[0].Notes = append(inv.Sources[0].Notes, "This plan has no GPU code. If you expected some, it holds CPU builds: "+
			"a conda solver picks those when it sees no GPU, unless CONDA_OVERRIDE_CUDA is set, "+
			"and pip does on most platforms but Linux.")
	}
	return inv
}

// Combine makes one inventory of a plan. results has an item for each artifact, which is empty if that was not scanned.
func Combine(name string, p *plan.Plan, results []Result) *inventory.Inventory {
	inv, notes := &inventory.Inventory{}, slices.Clone(p.Notes)
	for i, a := range p.Artifacts {
		result := results[i]
		if len(result.Packages) == 0 {
			// It still counts, and may tell the CUDA version or who needs whom.
			result.Packages = []inventory.Package{{Name: a.Name, Version: a.Version, Kind: a.Kind}}
		}
		inv.Add(&inventory.Inventory{Packages: result.Packages, Problems: result.Problems})
		notes = append(notes, result.Notes...)
	}
	for _, skipped := range p.Skipped {
		inv.Problems = append(inv.Problems, inventory.Problem{
			Path: strings.TrimSpace(skipped.Name + " " + skipped.Version), Package: skipped.Name,
			Message: "not assessed: " + OneLine(skipped.Reason), Unavailable: skipped.Hint == "", NoWheel: skipped.NoWheel,
			Hint: cmp.Or(skipped.Hint, "check it once it is installed") + ", or pass --ignore " + words.ShellQuote(skipped.Name) +
				" if it has no GPU code",
		})
	}
	inv.AsSource(inventory.Source{Name: name, Kind: inventory.Plan, Notes: lists.Distinct(notes)})
	// Packages do not tell who needs them through an extra, nor do those that were not scanned. A verdict can depend on it.
	dependents := p.DependentsFinder()
	for i := range inv.Packages {
		if pkg := &inv.Packages[i]; len(pkg.Files) > 0 && len(pkg.NeededBy) == 0 {
			pkg.NeededBy = dependents(pkg.Name)
		}
	}
	return inv
}

// LongestLine is the most characters of a solver's message that a report puts on one line.
const LongestLine = 300

// OneLine makes a solver's message fit a report: one short line, without credentials or the branches of its tree.
func OneLine(message string) string {
	message = strings.NewReplacer("└─", "", "├─", "", "│", "").Replace(fetch.RedactText(message))
	return plan.Shorten(strings.Join(strings.Fields(message), " "), LongestLine)
}

// Artifacts scans several artifacts at once, and returns their results in the same order. They have no layouts,
// since those of a whole channel would fill the memory.
func (r *Reader) Artifacts(ctx context.Context, artifacts []plan.Artifact) []Result {
	return r.scanAll(ctx, artifacts, nil, func(result Result) Result {
		result.Layout = nil
		return result
	})
}

// Screen is Artifacts with layouts. It stops a download as soon as that is hopeless, and the result is then Partial.
// hopeless may be nil. What costs no download is read whole, without asking.
func (r *Reader) Screen(ctx context.Context, artifacts []plan.Artifact, hopeless Hopeless) []Result {
	return r.scanAll(ctx, artifacts, hopeless, func(result Result) Result { return result })
}

func (r *Reader) scanAll(ctx context.Context, artifacts []plan.Artifact, hopeless Hopeless, kept func(Result) Result) []Result {
	results, tasks := make([]Result, len(artifacts)), make([]*task, len(artifacts))
	var order []int
	for i, a := range artifacts {
		a = r.complete(a)
		if result, ok := r.cached(a); ok {
			results[i] = kept(result)
			continue
		}
		tasks[i], order = r.progress.add(a, hopeless), append(order, i)
	}
	// The largest go first, so that the run does not end on one of them alone.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(artifacts[b].Size, artifacts[a].Size) })
	var group errgroup.Group
	group.SetLimit(packagesAtOnce)
	for _, i := range order {
		group.Go(func() error {
			defer tasks[i].finish()
			results[i] = kept(r.artifact(ctx, tasks[i]))
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	return results
}

// Measure returns an artifact's size, which is the same whatever is cached, and the bytes that scanning it would download.
// It may ask the server. What cannot be measured is 0, and the scan will report why.
func (r *Reader) Measure(ctx context.Context, a plan.Artifact) (size, cost int64) {
	a = r.complete(a)
	if path := cmp.Or(LocalPath(a.URL), r.condaArchive(a)); path != "" {
		if info, err := os.Stat(path); err == nil {
			size = info.Size()
		}
		return size, 0
	}
	if result, ok := r.cached(a); ok {
		return cmp.Or(a.Size, result.Shipped), 0
	}
	if earlier, ok := r.unverified(a); ok && hasHash(a) {
		return cmp.Or(a.Size, earlier.Shipped), 0 // It has most likely not changed.
	}
	if a.Size > 0 {
		return a.Size, a.Size
	}
	file, err := r.Client.Open(ctx, r.Config.FillCredentials(a.URL), 1)
	if err != nil {
		return 0, 0
	}
	defer file.Close()
	return max(file.Size, 0), max(file.Size, 0)
}

func (r *Reader) artifact(ctx context.Context, t *task) Result {
	a := t.artifact
	result, err := r.read(ctx, t)
	if err != nil {
		hint := fetch.Hint(err)
		if ctx.Err() != nil {
			err, hint = errors.New("interrupted"), ""
		}
		result = Result{Problems: []inventory.Problem{{Path: fetch.Redact(a.URL), Message: fetch.RedactText(err.Error()), Hint: hint}}}
		result.Problems[0].Unavailable = fetch.IsAbsent(err) && len(a.Fallbacks) > 0 // Its address was only worked out.
	}
	for i := range result.Problems {
		result.Problems[i].Package = cmp.Or(a.Name, result.Problems[i].Package)
	}
	return result
}

func (r *Reader) read(ctx context.Context, t *task) (Result, error) {
	a := t.artifact
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if path := LocalPath(a.URL); path != "" {
		return r.local(ctx, a, path)
	}
	if path := r.condaArchive(a); path != "" {
		// A copy that is damaged, or is another file of the same name, is no reason to fail.
		if result, err := r.local(ctx, a, path); err == nil && len(result.Problems) == 0 {
			return result, nil
		}
	}
	result, err := r.remote(ctx, t, a)
	for _, a.URL = range t.artifact.Fallbacks {
		if !fetch.IsAbsent(err) && !errors.Is(err, fetch.ErrOffline) {
			break
		}
		result, err = r.remote(ctx, t, a)
	}
	return result, err
}

// remote starts again once if the file changes under it.
func (r *Reader) remote(ctx context.Context, t *task, a plan.Artifact) (Result, error) {
	result, err := r.download(ctx, t, a)
	if errors.Is(err, fetch.ErrChanged) {
		return r.download(ctx, t, a)
	}
	return result, err
}

func (r *Reader) download(ctx context.Context, t *task, a plan.Artifact) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	earlier, hasEarlier := r.unverified(a)
	if !hasEarlier {
		earlier, hasEarlier = r.stillHopeless(t, a)
	}
	head := int64(local.HeadSize)
	if !hasEarlier && (a.Kind == inventory.Conda || a.Size > 0 && a.Size <= smallFile) {
		head = 0
	}
	file, err := r.Client.Open(ctx, r.Config.FillCredentials(a.URL), head)
	if hasEarlier && (errors.Is(err, fetch.ErrOffline) || hasHash(a) && fetch.IsUnreachable(err)) {
		earlier.Notes = append(earlier.Notes, "Offline: files whose hash was not verified are taken to be as they were when last read.")
		return earlier.Result, nil
	} else if err != nil {
		return Result{}, err
	}
	defer file.Close()
	if hasEarlier && earlier.describes(file) {
		return earlier.Result, nil
	}
	t.start(file)
	screen := &screening{task: t, stop: cancel}
	result, digest, err := r.scanRemote(screen.watch(ctx), t, a, file)
	read := entry{Result: result, Version: file.Version, Redirect: file.Redirect, Size: file.Size}
	if evidence := screen.stopped(); evidence != nil {
		read.Result = *evidence
		r.Store.Put(r.partialKey(a), read)
		return *evidence, nil
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return Result{}, err
	}
	r.keep(a, digest, read)
	return result, nil
}

func resultOf(inv *inventory.Inventory, layout *local.Layout) Result {
	result := Result{Packages: inv.Packages, Problems: inv.Problems}
	if len(inv.Packages) > 0 {
		result.Layout = layout
	}
	var faults []inventory.LinkFault
	for _, source := range inv.Sources {
		if faults = append(faults, source.Faults()...); source.Linking != nil {
			result.Linking = &inventory.Linking{Faults: faults}
		}
	}
	if len(inv.Packages) > 1 && len(faults) == 0 { // a fault may name a package without GPU code
		result.Packages = slices.DeleteFunc(inv.Packages, func(pkg inventory.Package) bool {
			return pkg.Kind == inventory.Unowned && len(pkg.Files) == 0
		})
	}
	if len(inv.Sources) > 0 {
		source := inv.Sources[0]
		result.Kind, result.Shipped = source.Kind, source.Size
	}
	for _, source := range inv.Sources {
		result.Notes = append(result.Notes, source.Notes...)
		result.Counts.Add(source.Counts)
	}
	return result
}
