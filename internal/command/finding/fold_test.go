package finding

import (
	"strings"
	"testing"

	"github.com/archscan/archscan/inventory"
)

// packages reads lines of "name: images: those that need it".
func packages(t *testing.T, lines ...string) (all []inventory.Package) {
	t.Helper()
	for _, line := range lines {
		fields := strings.Split(line, ":")
		pkg := library(t, fields[0], fields[1])
		pkg.NeededBy = strings.Fields(fields[2])
		all = append(all, pkg)
	}
	return all
}

func TestOneBlockForEachCause(t *testing.T) {
	for _, c := range []struct {
		about, gpus, driver string
		packages            []string
		want                string
	}{
		{"the framework leads its extension", "p100", "", []string{"ext: sm_75:", "frame: sm_75 sm_80: ext"}, "frame (ext 1)"},
		{"what brings the most leads", "p100", "", []string{"a: sm_75: top", "b: sm_75: top", "top: sm_75:"}, "top (a 1, b 1)"},
		{"unrelated packages stand apart", "p100", "", []string{"a: sm_75:", "b: sm_75:"}, "a; b"},
		{"another list is another cause", "p100", "", []string{"ext: sm_80:", "frame: sm_70: ext"}, "ext; frame"},
		{"too old is not too new", "a100", "", []string{"ext: sm_90:", "frame: sm_70: ext"}, "ext; frame"},
		{"a driver cures unrelated packages", "a100", "535", []string{"a: compute_75:", "b: compute_80:", "c: sm_90:"}, "a (b 1); c"},
		{"each GPU has its own causes", "p100,b200", "", []string{"ext: sm_75 sm_90:", "frame: sm_75 sm_100: ext"}, "frame (ext 1); ext"},
		{"AMD's, with one override", "gfx1031", "", []string{"ext: gfx1030:", "frame: gfx90a gfx1030: ext"}, "frame (ext 1)"},
		{"AMD's, where only one has a way out", "gfx1031", "", []string{"ext: gfx90a:", "frame: gfx1030: ext"}, "ext; frame"},
	} {
		findings := explain(t, c.gpus, c.driver, packages(t, c.packages...)...)
		var shown []string
		for _, f := range findings {
			if _, rest, speaks := strings.Cut(spell(f), "Likewise: "); speaks {
				f.Package += " (" + strings.Split(rest, "\n")[0] + ")"
			}
			if !f.Folded {
				shown = append(shown, f.Package)
			}
		}
		if got := strings.Join(shown, "; "); got != c.want || len(findings) < len(c.packages) {
			t.Errorf("%s: got %q of %d findings, want %q", c.about, got, len(findings), c.want)
		}
	}
}
