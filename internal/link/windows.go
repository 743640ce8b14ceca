package link

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// dlls has an environment's files for Windows, by their names in lower case.
type dlls map[string][]*instance

// judgeDLLs makes a root of each DLL of the GPU stack. Where Windows looks for a DLL depends on PATH and on Python
// code, so none is ever missing, and only a framework's are held to account: importing it puts those in place.
func (r *resolver) judgeDLLs() (roots []*root) {
	byName := dlls{}
	var readable []*instance
	for _, o := range r.listed {
		if !IsDLL(o.Path) || o.Gone || o.isHidden || o.isLeftOver("") {
			continue
		}
		in, name := &instance{hit: hit{o, o.Path, Preloaded}}, strings.ToLower(path.Base(o.Path))
		byName[name] = append(byName[name], in)
		if o.Facts.IsDLL() {
			readable = append(readable, in)
		}
	}
	for _, in := range readable {
		for _, name := range in.Facts.Needed {
			if to := byName.likeliest(name, in); to != nil {
				in.edges = append(in.edges, edge{name: name, to: to})
			}
		}
	}
	for _, in := range readable {
		if next := r.survey(&root{instance: in}); next.isOfGPUStack() {
			roots = append(roots, next)
		}
	}
	roots = r.chooseAlternatives(roots)
	pythons := pythonsOf(readable)
	for _, next := range roots {
		next.gaps = lists.Filter(byName.unexported(next.instance), func(g gap) bool {
			own, frameworks := pythonTag(next.Path), pythons[g.provider.owner]
			return own == "" || frameworks == nil || slices.Contains(frameworks, own) // one for another Python is never imported
		})
	}
	r.weigh(roots)
	return roots
}

// likeliest returns the copy that a DLL gets, if that is its own package's or of the GPU stack, and otherwise nil.
func (all dlls) likeliest(name string, needer *instance) *instance {
	var own, frameworks, withCode *instance
	f := vendors.FrameworkOf(name)
	for _, in := range all[name] {
		switch {
		case !in.Facts.IsDLL() || in.Facts.Platform != needer.Facts.Platform:
		case in.owner == needer.owner:
			own = in
		case f != nil && in.isPartOf(f):
			frameworks = in
		case in.HasCode:
			withCode = in
		}
	}
	return cmp.Or(own, frameworks, withCode)
}

// unexported returns what a DLL imports from a framework's, and no file of that name exports.
func (all dlls) unexported(needer *instance) (gaps []gap) {
	providers := map[string]*instance{}
	for _, e := range needer.edges {
		if f := vendors.FrameworkOf(e.name); f != nil && e.to.isPartOf(f) {
			providers[e.name] = e.to
		}
	}
	for _, symbol := range needer.Facts.Imports {
		library := needer.Facts.NeedOf(symbol).Library
		mayExport := func(in *instance) bool {
			return in.Facts == nil || !in.Facts.HasExports() || in.Facts.Defines(symbol.Digest, "")
		}
		if provider := providers[library]; provider != nil && !slices.ContainsFunc(all[library], mayExport) {
			gaps = append(gaps, gap{inventory.UndefinedSymbol, needer, symbol.Name, provider})
		}
	}
	return gaps
}

// pythonsOf lists the tags of each package's modules.
func pythonsOf(files []*instance) map[*Package][]string {
	tags := map[*Package][]string{}
	for _, in := range files {
		if tag := pythonTag(in.Path); tag != "" {
			tags[in.owner] = lists.AppendNew(tags[in.owner], tag)
		}
	}
	return tags
}

// pythonTag gives "12-win_amd64.pyd" for _C.cp312-win_amd64.pyd, and "" for a file that any Python may open.
func pythonTag(file string) string {
	_, tag, _ := strings.Cut(path.Base(file), ".cp3")
	return tag
}
