package remote

import (
	"fmt"
	"sync"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/words"
)

// progress follows the artifacts that were not in the cache.
type progress struct {
	mu    sync.Mutex
	tasks []*task
}

type task struct {
	artifact plan.Artifact
	hopeless Hopeless // may be nil
	owner    *progress
	file     *fetch.File
	// expected is the bytes that it will take, as far as is known so far.
	expected int64
	done     bool
}

func (p *progress) add(a plan.Artifact, hopeless Hopeless) *task {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &task{artifact: a, hopeless: hopeless, owner: p, expected: a.Size}
	p.tasks = append(p.tasks, t)
	return t
}

func (t *task) update(change func()) {
	t.owner.mu.Lock()
	defer t.owner.mu.Unlock()
	change()
}

func (t *task) start(file *fetch.File) { t.update(func() { t.file, t.expected = file, file.Size }) }
func (t *task) expect(more int64)      { t.update(func() { t.expected = t.file.Received() + more }) }
func (t *task) finish()                { t.update(func() { t.done = true }) }

// Progress describes the downloads in one line, or returns "" if none is under way.
func (r *Reader) Progress() string {
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	var received, left int64
	done, about := 0, ""
	for _, t := range r.progress.tasks {
		var got int64
		if t.file != nil {
			got = t.file.Received()
		}
		received += got
		switch {
		case t.done:
			done++
		case t.expected <= 0:
			about = "at least "
		default:
			left += max(t.expected-got, 0)
		}
	}
	if done == len(r.progress.tasks) {
		return ""
	}
	return fmt.Sprintf("Fetching: %d of %d packages done, %s left of %s%s",
		done, len(r.progress.tasks), words.Bytes(left), about, words.Bytes(received+left))
}
