package source

import (
	"context"

	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/inventory"
)

// isInterpreter goes by the name, since an interpreter may be a program, a launcher or a script.
func (in *input) isInterpreter() bool {
	return in.path != "" && !in.isFolder && local.NamedLikePython(in.path)
}

// scanInterpreter scans what a Python would import.
func (s *Session) scanInterpreter(ctx context.Context, in *input) *inventory.Inventory {
	python, err := local.FindPython(in.path, s.options.Getenv)
	if err != nil {
		return local.Failed(in.label, err)
	}
	inv := s.scanPython(ctx, python)
	if python.Environment == "" {
		inv.Sources = append(inv.Sources, inventory.Source{Name: in.label, Kind: inventory.SingleFile})
	}
	return inv
}

func (s *Session) scanPython(ctx context.Context, python local.Python) *inventory.Inventory {
	inv := s.files.Python(ctx, python)
	switch {
	case python.Environment == "" && len(inv.Sources) > 0:
		s.addOutside(ctx, inv.Sources[0].Name, inv)
	case isEnvironment(python.Environment, inv):
		s.addOutside(ctx, python.Environment, inv)
	}
	return inv
}
