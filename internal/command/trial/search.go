package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Subject is a package of which a version that runs is wanted. For fix it stands among others, and for find alone.
type Subject interface {
	// Routes lead to the versions to try.
	Routes(ctx context.Context) ([]*Route, error)
	// Fit solves for an offer, with pins that hold its dependencies back. Unless loose is set, it may return ErrBlocked.
	Fit(ctx context.Context, offer Offer, pins []string, loose bool) (Candidate, error)
}

// ErrBlocked means that an offer fits only if a package that the user wanted, or one that needs it, moves too.
var ErrBlocked = errors.New("other packages would have to move")

// Stop ends a search early, with the reason.
type Stop string

// Interrupted is the Stop after Ctrl-C.
const Interrupted Stop = "interrupted"

func (s Stop) Error() string { return string(s) }

const (
	// LookPast is how many further versions a search tries for one that runs whole, once it has one that runs in part.
	LookPast = 3
	// mostRetries bounds how often one version is solved again with older dependencies.
	mostRetries = 8
)

// Search takes subjects in turn, until one has accepted a candidate. If none does, it goes back to read whole what it
// passed over. What it does not reach that second time keeps its first outcome.
func (t *Trier) Search(ctx context.Context, subjects ...Subject) (found bool, err error) {
	defer t.show("")
	start := len(t.Tried)
	found, err = t.walkAll(ctx, subjects)
	if !found && ctx.Err() == nil && slices.ContainsFunc(t.Tried[start:], Ended(PassedOver)) {
		first := slices.Clone(t.Tried[start:])
		t.MayGuess, t.Tried = false, t.Tried[:start]
		found, err = t.walkAll(ctx, subjects)
		t.MayGuess = true
		if !found {
			t.Tried = append(t.Tried, without(first, t.Tried[start:])...)
		}
	}
	if ctx.Err() != nil {
		return found, Interrupted
	}
	return found, err
}

func without(attempts, others []Attempt) []Attempt {
	labels := lists.Set(others, Attempt.Label)
	return slices.DeleteFunc(attempts, func(a Attempt) bool { return labels[a.Label()] })
}

// WhyStopped says what cut short a search that found nothing, given its error. It is "" if the search saw everything.
func (t *Trier) WhyStopped(err error) string {
	switch {
	case err != nil:
		return remote.OneLine(err.Error())
	case t.Limited:
		return fmt.Sprintf("reached the limit of %s; raise it with --limit", words.Count(t.MaxVersions, "version"))
	}
	return ""
}

func (t *Trier) walkAll(ctx context.Context, subjects []Subject) (found bool, err error) {
	for _, subject := range subjects {
		w := &walk{Trier: t, Subject: subject, versions: map[string]bool{}, variants: map[string]triedBuild{}}
		err := w.run(ctx)
		if w.foundAt > 0 {
			return true, nil // Whatever came after the answer was only a look for a better one.
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// walk is the search for one subject.
type walk struct {
	*Trier
	Subject
	// versions has those that were tried, and foundAt is how many that were at the last answer, or 0.
	versions map[string]bool
	foundAt  int
	// variants has the last build of each conda variant that was judged.
	variants map[string]triedBuild
}

var (
	errEndOfRoute = errors.New("no more offers")
	errSettled    = errors.New("settled")
)

// run takes a step on each route in turn, so that near versions come before far ones. A route on which other
// packages would have to move waits until the others are done.
func (w *walk) run(ctx context.Context) error {
	routes, err := w.Routes(ctx)
	if err != nil {
		return err
	}
	for _, loose := range []bool{false, true} {
		var waiting []*Route
		for ; len(routes) > 0; routes = routes[1:] {
			switch err := w.step(ctx, routes[0], loose); {
			case err == nil:
				routes = append(routes, routes[0])
			case errors.Is(err, ErrBlocked):
				waiting = append(waiting, routes[0])
			case !errors.Is(err, errEndOfRoute):
				return err
			}
		}
		routes = waiting
	}
	return nil
}

// step tries the builds of the next version on a route.
func (w *walk) step(ctx context.Context, r *Route, loose bool) error {
	if len(r.Queue) == 0 && r.More != nil {
		next, err := r.More()
		if next == nil {
			return cmp.Or(err, errEndOfRoute)
		}
		r.Queue = []Offer{*next}
	}
	if len(r.Queue) == 0 {
		return errEndOfRoute
	}
	for version := r.Queue[0].Version; len(r.Queue) > 0 && r.Queue[0].Version == version; r.Queue = r.Queue[1:] {
		offer := r.Queue[0]
		if offer.Kind == inventory.Conda && w.spare(offer) {
			continue
		}
		if err := w.admit(offer); err != nil {
			return err
		}
		if err := w.try(ctx, offer, loose); err != nil {
			return err
		}
	}
	return nil
}

// admit counts a version against the limits.
func (w *walk) admit(offer Offer) error {
	label := offer.Name + " " + offer.Version
	switch {
	case w.versions[label]:
	case w.foundAt > 0 && len(w.versions) >= w.foundAt+LookPast:
		return errSettled
	case len(w.versions) >= w.MaxVersions:
		w.Limited = true
		return errEndOfRoute
	}
	w.versions[label] = true
	return nil
}

// try fits an offer in and judges it. If only a dependency fails, it is tried again with another version of that.
func (w *walk) try(ctx context.Context, offer Offer, loose bool) error {
	w.show("Trying " + Attempt{Name: offer.Name + offer.Extras, Version: offer.Version, Build: offer.Build}.Label())
	var attempt Attempt
	var pins []string
	for range mostRetries + 1 {
		candidate, err := w.Fit(ctx, offer, pins, loose)
		if solver.HasCrashed(err) && ctx.Err() == nil {
			w.record(offer, Attempt{Outcome: NotAssessed, Pins: pins, Message: remote.OneLine(err.Error())})
			return nil
		}
		if solver.IsUnsatisfiable(err) && pins == nil {
			w.record(offer, w.unsolvable(err))
			return nil
		}
		if solver.IsUnsatisfiable(err) {
			break
		}
		if err != nil {
			return err
		}
		if attempt, err = w.judge(ctx, candidate, w.foundAt > 0); err != nil {
			return err
		}
		attempt.Pins = pins
		w.record(offer, attempt)
		if attempt.Outcome == Runs && (!attempt.Partial || w.foundAt == 0) {
			if err := w.accept(candidate, attempt); err != nil {
				return err
			}
		}
		if pins = w.holdBack(candidate.Plan, offer.Name, attempt); pins == nil {
			break
		}
	}
	w.noteBuild(offer, attempt)
	return nil
}

func (w *walk) unsolvable(err error) Attempt {
	attempt := Attempt{Outcome: Unsolvable, Message: remote.OneLine(err.Error())}
	if solver.NeedsNewerDriver(err) {
		attempt.Cause, attempt.CUDA = NeedsNewerDriver, w.Solver.CUDA()
	}
	return attempt
}

// accept takes a candidate that runs as the answer. If it runs only in part, the walk looks a little further.
func (w *walk) accept(candidate Candidate, attempt Attempt) error {
	if err := candidate.Accept(attempt); err != nil {
		return err
	}
	w.foundAt = len(w.versions)
	if attempt.Partial {
		return nil
	}
	return errSettled
}

func (w *walk) record(offer Offer, attempt Attempt) {
	attempt.Name, attempt.Version, attempt.Build = offer.Name+offer.Extras, offer.Version, offer.Build
	w.Tried = append(w.Tried, attempt)
}
