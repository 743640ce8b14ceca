package source

import (
	"fmt"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// The first replaces the archives in which a library looks for the code that was moved out of it, and the second adds some.
const (
	archivesVariable     = "ROCM_KPACK_PATH"
	moreArchivesVariable = "ROCM_KPACK_PATH_PREFIX"
)

// followSideVariables applies the variables that send this machine's libraries elsewhere for their kernels.
func (s *Session) followSideVariables(inv *inventory.Inventory) {
	installed := map[string]*inventory.Source{}
	for i, source := range inv.Sources {
		if source.Kind == inventory.Folder || source.Kind == inventory.PipEnvironment || source.Kind == inventory.CondaEnvironment {
			installed[source.Name] = &inv.Sources[i]
		}
	}
	for i := range inv.Packages {
		pkg := &inv.Packages[i]
		source, hasMoved := installed[pkg.Source], false
		if source == nil {
			continue
		}
		for _, file := range pkg.Files {
			for _, code := range file.Code {
				hasMoved = hasMoved || code.Moved != nil
				if code.Side != nil {
					s.redirect(source, vendors.Of(code.Vendor).Folder(file.Path, code.Side), code.Side)
				}
			}
		}
		switch {
		case hasMoved && s.options.Getenv(archivesVariable) != "":
			pkg.Incomplete = true
			inv.Problems = append(inv.Problems, inventory.Problem{
				Path: pkg.Name, Package: pkg.Name, Source: pkg.Source, Message: archivesVariable + " replaces the archives that hold its kernels",
				Hint: "unset it, or check the library and those archives by their names",
			})
		case hasMoved && s.options.Getenv(moreArchivesVariable) != "":
			source.Notes = lists.AppendNew(source.Notes, "The archives in "+moreArchivesVariable+" were not read, and may serve further GPUs.")
		}
	}
}

func (s *Session) redirect(source *inventory.Source, folder vendors.Folder, side *inventory.SideFiles) {
	if elsewhere := s.options.Getenv(folder.Variable); folder.Variable != "" && elsewhere != "" {
		side.Images = local.TensileImagesIn(elsewhere)
		note := fmt.Sprintf("%s is set, so the files in %s were judged in place of %s's own.", folder.Variable, elsewhere, folder.Library)
		source.Notes = lists.AppendNew(source.Notes, note)
	}
}
