package local

import (
	"sync"
	"sync/atomic"
	"time"
)

// slots bounds how many jobs run at once. A job holds a token in the channel.
type slots chan struct{}

// newSlots returns room for now jobs, which widen can raise to most.
func newSlots(now, most int) (_ slots, widen func()) {
	s := make(slots, max(now, most))
	held := cap(s) - now
	for range held {
		s <- struct{}{}
	}
	return s, sync.OnceFunc(func() {
		for range held {
			<-s
		}
	})
}

// run waits for a slot, and starts a job in it.
func (s slots) run(pending *sync.WaitGroup, job func()) {
	s <- struct{}{}
	s.start(pending, job)
}

// share starts a job if a slot is free, and otherwise does it itself.
func (s slots) share(pending *sync.WaitGroup, job func()) {
	if !s.startIfFree(pending, job) {
		job()
	}
}

// offer starts a job only if a slot is free. The job must tell of its own end.
func (s slots) offer(job func()) (started bool) { return s.startIfFree(new(sync.WaitGroup), job) }

func (s slots) startIfFree(pending *sync.WaitGroup, job func()) (started bool) {
	select {
	case s <- struct{}{}:
		s.start(pending, job)
		return true
	default:
		return false
	}
}

func (s slots) start(pending *sync.WaitGroup, job func()) {
	pending.Go(func() {
		defer func() { <-s }()
		job()
	})
}

const (
	// On a slow file system, this many requests are in flight, and this many binaries are read at once.
	patientRequests, patientBinaries = 64, 16
	// A look at a local file takes a few microseconds, and one over a network some hundreds.
	slowLook = 200 * time.Microsecond
	// A busy core makes a look slow now and then, but not this often in a row.
	slowInARow = 8
)

// pace notices that the time goes on waiting for the file system, and not on work.
type pace struct {
	slow  atomic.Int32
	widen func()
}

func (p *pace) note(perFile time.Duration) {
	switch {
	case perFile < slowLook:
		p.slow.Store(0)
	case p.slow.Add(1) >= slowInARow:
		p.widen()
	}
}
