package source

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/archscan/archscan/internal/cpubuild"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Environment scans a folder with the vendors' libraries that it loads from elsewhere, and also returns all
// that it loads. The inventory is not finished. Without a folder, the result is that of the machine alone.
func (s *Session) Environment(ctx context.Context, root string) (*inventory.Inventory, *link.Result) {
	python := local.Python{Environment: root}
	if root != "" && root == ActiveEnvironment(s.options.Getenv) {
		python = local.PythonOf(root, s.options.Getenv)
	}
	inv, installations := s.files.Python(ctx, python)
	cpubuild.Mark(inv)
	s.followSideVariables(inv)
	if len(installations) == 0 {
		installations = []local.Installation{{}}
	}
	for _, inner := range installations[1:] {
		s.link(ctx, inv, inner, s.files.Relink)
	}
	return inv, s.link(ctx, inv, installations[0], local.Link)
}

// Prefix lays out an environment that has been scanned, so that other packages can be linked in it.
func (s *Session) Prefix(ctx context.Context, root string) remote.Prefix {
	python := local.Python{Environment: root}
	if root == s.active {
		python = local.PythonOf(root, s.options.Getenv)
	}
	_, installations := s.files.Python(ctx, python)
	if len(installations) == 0 {
		return remote.Prefix{}
	}
	in := linkableHere(installations[0])
	return remote.Prefix{Environment: s.around(in), Present: in.Layout}
}

// linkableHere keeps only the DLLs on Windows, whose paths mean nothing to Linux's loader.
func linkableHere(in local.Installation) local.Installation {
	if runtime.GOOS == "windows" {
		in.Files = lists.Filter(in.Files, func(file local.Linkable) bool { return link.IsDLL(file.Path) })
	}
	return in
}

func (s *Session) around(in local.Installation) link.Environment {
	return link.Environment{Folders: in.Folders, ImportPath: in.ImportPath, Host: &s.libraries, Settings: s.loader()}
}

// File scans one binary. The inventory is not finished.
func (s *Session) File(ctx context.Context, path string) *inventory.Inventory {
	return s.files.Path(ctx, path)
}

// link follows the links of an installation on this machine, and adds the vendors' libraries that it loads from elsewhere.
func (s *Session) link(ctx context.Context, inv *inventory.Inventory, in local.Installation,
	follow func(*inventory.Inventory, local.Installation, link.Environment) *link.Result,
) *link.Result {
	result := follow(inv, linkableHere(in), s.around(in))
	known := len(inv.Problems)
	for _, library := range result.Libraries {
		// The driver suits its own GPUs, and the scan has already followed the environment's links.
		if !library.Outside || library.Origin == vendors.Driver || library.Stub || library.Link != "" {
			continue
		}
		s.addOutside(ctx, inv, in.Source, library.Path, library.Users)
	}
	for _, path := range result.Unread {
		isReported := slices.ContainsFunc(inv.Problems[known:], func(p inventory.Problem) bool { return p.Path == path })
		if err := s.libraries.Damage(path); err != nil && !isReported {
			inv.Problems = append(inv.Problems, inventory.Problem{
				Path: path, Message: err.Error(), Hint: "install it again, or take its folder off the loader's path",
			})
		}
	}
	for i := known; i < len(inv.Problems); i++ {
		inv.Problems[i].Source = in.Source
	}
	return result
}

// addOutside adds a library that the users, which are packages of the source, load from elsewhere on the machine.
func (s *Session) addOutside(ctx context.Context, inv *inventory.Inventory, source, library string, users []string) {
	outside := s.files.Installed(ctx, library)
	inv.Problems = append(inv.Problems, outside.Problems...)
	for _, pkg := range outside.Packages {
		pkg.Outside, pkg.Source, pkg.NeededBy, pkg.LinkedBy = true, source, users, users
		for i := range pkg.Files {
			pkg.Files[i].Named, pkg.Files[i].Linked = false, true
		}
		inv.Packages = append(inv.Packages, pkg)
	}
}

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
	return withWorkingFolder(inv)
}

// withWorkingFolder is for the scan of a Python that the user is about to start.
func withWorkingFolder(inv *inventory.Inventory) *inventory.Inventory {
	if len(inv.Sources) > 0 {
		inv.Sources[0].Notes = append(inv.Sources[0].Notes, local.NoteOnWorkingFolder()...)
	}
	return inv
}

// scanPython follows the links of every environment that it meets, and those of a Python that has none.
func (s *Session) scanPython(ctx context.Context, python local.Python) *inventory.Inventory {
	var saving sync.WaitGroup
	defer saving.Wait()
	inv, installations := s.files.PythonWhileSaving(ctx, python, &saving)
	for _, installation := range installations {
		if installation.IsEnvironment || python.Environment == "" {
			s.link(ctx, inv, installation, s.files.Relink)
		} else {
			s.linkFolder(ctx, inv, installation)
		}
	}
	s.followSideVariables(inv)
	return inv
}
