package fix

import (
	"strings"
	"testing"

	"github.com/archscan/archscan/inventory"
)

func TestSiblingsInARequest(t *testing.T) {
	for _, c := range []struct {
		name, index, asked, solved, want string
		trials                           int
	}{
		{"it keeps the extra, and brings its own libraries", `
			grid_cuda13x 2 bad toolkit[blas]==13;extra=='ctk'
			grid_cuda12x 2 good toolkit[blas]==12;extra=='ctk'
			toolkit 13 - cublas_cu13==13;extra=='blas'
			toolkit 12 - cublas_cu12==12;extra=='blas'
			cublas_cu13 13 bad
			cublas_cu12 12 good`, "grid_cuda13x[ctk]", "grid_cuda13x toolkit==13 cublas_cu13",
			"cublas_cu12 >12, cublas_cu13 13>, grid_cuda13x 2>grid_cuda12x[ctk] 2, toolkit 13>12", 1},
		{"what an extra requires by name has none", `
			grid 2 good toolkit[blas]==13;extra=='ctk'
			toolkit 13 - cublas_cu13==13;extra=='blas'
			cublas_cu13 13 bad
			cublas_cu12 12 good`, "grid[ctk]", "grid toolkit cublas_cu13", "", 0},
		{"nor has a dependency whose parent is not known", `
			grid 2 good toolkit[blas];extra=='ctk'
			toolkit 13 - cublas_cu13==13;extra=='blas'
			cublas_cu13 13 bad
			cublas_cu12 12 good`, "grid[ctk]", "grid toolkit cublas_cu13", "", 0},
		{"a bound on a vendor's library does not hold it back", `
			cublas_cu13 13.2 bad
			cublas_cu13 13.1 bad
			cublas_cu12 12 good`, "cublas_cu13>=13", "cublas_cu13", "cublas_cu13 13.2>cublas_cu12 12", 1},
		{"a bound on any other package does", `
			grid_cu13 3 bad
			grid_cu13 2 good
			grid_cu12 1 good`, "grid_cu13>=2", "grid_cu13", "grid_cu13 3>2", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newIndex(t, inventory.Pip, c.index)
			x.asked, x.hidesDepends = strings.Fields(c.asked), true
			r := x.mend(t, c.solved, 25)
			if got := sorted(changes(r)); got != c.want || len(r.Tried) != c.trials || (r.ExitCode() == 0) != (c.want != "") {
				t.Errorf("got %q and exit %d, want %q, after %+v", got, r.ExitCode(), c.want, r.Document(true).Body)
			}
		})
	}
}

func TestWhatOnePinSettlesIsNotNamed(t *testing.T) {
	x := newIndex(t, inventory.Pip, `
		grid_cu13 1 bad
		grid_cu12 1 good blas fft
		blas 2 good fft==2
		blas 1 good fft==1
		fft 2 good
		fft 1 good`)
	x.asked, x.hidesDepends = []string{"grid_cu13"}, true
	if r := x.mend(t, "grid_cu13", 25); len(r.Install) != 1 || !strings.HasSuffix(r.Install[0], " install blas==2 grid_cu12==1") {
		t.Errorf("got %q", r.Install)
	}
}
