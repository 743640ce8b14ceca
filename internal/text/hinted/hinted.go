// Package hinted has the one kind of error that carries the next step for the user.
package hinted

import "errors"

type withHint struct {
	error
	hint string
}

func (e withHint) Unwrap() error { return e.error }

// New returns an error that says what is wrong, and has a hint on what to do.
func New(message, hint string) error { return Wrap(errors.New(message), hint) }

// Wrap gives an error a hint, in place of any that it had.
func Wrap(err error, hint string) error { return withHint{err, hint} }

// Hint returns the next step after an error, or "" if it has none.
func Hint(err error) string {
	known, _ := errors.AsType[withHint](err)
	return known.hint
}
