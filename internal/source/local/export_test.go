package local

import "time"

// SetClock lets a test pass the time that a file needs to settle.
func (s *Scanner) SetClock(now func() time.Time) { s.now = now }
