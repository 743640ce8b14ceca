package packagetest

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/archscan/archscan/internal/format/archive"
)

// Read returns a file that a test cannot do without.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// List reads each member to its end, and notes its name, then its size and the target of a link.
func List(members *[]string) archive.Visit {
	return func(m archive.Member, body io.Reader) error {
		n, err := io.Copy(io.Discard, body)
		*members = append(*members, fmt.Sprint(m.Name, " ", n, m.Link))
		return err
	}
}
