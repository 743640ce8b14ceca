package fix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/inventory"
)

// changes spells each as NAME FROM>TO.
func changes(r *Result) string {
	var all []string
	for _, c := range r.Changes {
		all = append(all, c.Name+" "+c.From+">"+strings.TrimSpace(c.Replacement+" "+c.To))
	}
	return strings.Join(all, ", ")
}

var remedies = []struct{ name, index, installed, want string }{
	{"the nearest version, and nothing else moves", `
		net 4 bad numbers
		net 3 bad numbers
		net 2 good numbers
		net 1 good numbers
		numbers 2 -
		numbers 1 -`, "net==3 numbers==1", "net 3>2"},
	{"a post-release is older than the next release", `
		net 1.0.3 good
		net 1.0.2 bad
		net 1.0.post1 good
		net 1.0 good`, "net==1.0.2", "net 1.0.2>1.0.post1"},
	{"no pre-release is offered", `
		net 3 good
		net 2 bad
		net 2rc1 good`, "net==2", "net 2>3"},
	{"a package that is tied to it follows, and its neighbour stays", `
		vision 3 - net==3
		vision 2 - net==2
		audio 2 - net
		audio 1 - net
		net 3 bad
		net 2 good`, "vision==3 audio==1 net==3", "net 3>2, vision 3>2"},
	{"a version that the rest accepts comes before a nearer one", `
		app 2 - net>=2
		app 1 - net
		net 4 good
		net 3 bad
		net 2 bad
		net 1 good`, "app==2 net==2", "net 2>4"},
	{"a package that clashes only through a third one moves", `
		app 2 - net numbers>=2
		app 1 - net numbers
		other 2 - net
		other 1 - net
		net 3 bad numbers
		net 2 good numbers<2
		numbers 2 -
		numbers 1 -`, "app==2 other==1 net==3 numbers==2", "app 2>1, net 3>2, numbers 2>1"},
	{"of several dependencies, only the one that must move does", `
		net 3 bad a b c
		net 2 good a b>=2 c
		a 2 -
		a 1 -
		b 2 -
		b 1 -
		c 2 -
		c 1 -`, "net==3 a==1 b==1 c==1", "b 1>2, net 3>2"},
	{"a dependency that the index lacks stays", `
		net 3 bad numbers
		net 2 good numbers
		numbers 2 -
		*numbers 1 -`, "net==3 numbers==1", "net 3>2"},
	{"what a package that the index lacks requires still holds", `
		*private 1 - net>=2
		net 2 bad
		net 1 good`, "private==1 net==2", ""},
	{"a new dependency is judged, and held back", `
		net 3 bad
		net 2 good blas
		blas 2 bad
		blas 1 good`, "net==3", "blas >1, net 3>2"},
	{"a sibling takes its place", `
		array_cuda13x 2 bad
		array_cuda12x 3 good
		array_cuda12x 2 good`, "array_cuda13x==2", "array_cuda13x 2>array_cuda12x 2"},
	{"two faults are both mended", `
		a 2 bad
		a 1 good
		b 2 good
		b 1 bad`, "a==2 b==1", "a 2>1, b 1>2"},
	{"half a remedy is none", `
		a 2 bad
		a 1 good
		b 1 bad`, "a==2 b==1", ""},
}

func TestRemedies(t *testing.T) {
	for _, c := range remedies {
		for _, kind := range []inventory.PackageKind{inventory.Pip, inventory.Conda} {
			for _, hidesDepends := range []bool{false, true} {
				t.Run(fmt.Sprint(c.name, "/", kind, "/", hidesDepends), func(t *testing.T) {
					x := newIndex(t, kind, c.index)
					x.hidesDepends = hidesDepends
					r := x.mend(t, c.installed, 25)
					if got := sorted(changes(r)); got != c.want {
						t.Errorf("got %q, want %q, after %+v", got, c.want, r.Document(true).Body)
					}
					if hasRemedy := c.want != ""; !r.Complete || (r.ExitCode() == 0) != hasRemedy || (len(r.Install) > 0) != hasRemedy {
						t.Errorf("exit %d, with the commands %q", r.ExitCode(), r.Install)
					}
				})
			}
		}
	}
}

func sorted(list string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(list, ", ")), ", ")
}

func TestALimitLeavesNoAnswer(t *testing.T) {
	x := newIndex(t, inventory.Pip, "net 4 bad\nnet 3 bad\nnet 2 bad\nnet 1 good")
	if r := x.mend(t, "net==4", 2); r.ExitCode() != 2 || !strings.Contains(r.Stopped, "--limit") || len(r.Tried) != 2 {
		t.Errorf("exit %d after %d tries: %s", r.ExitCode(), len(r.Tried), r.Stopped)
	}
	if got := changes(x.mend(t, "net==4", 3)); got != "net 4>1" {
		t.Errorf("got %q", got)
	}
}

func TestTheSearchStartsFromWhatTheOthersStandOn(t *testing.T) {
	x := newIndex(t, inventory.Pip, "audio 2 bad net==2\naudio 1 good net==1\nnet 2 bad\nnet 1 good")
	r := x.mend(t, "audio==2 net==2", 25)
	if got := sorted(changes(r)); got != "audio 2>1, net 2>1" || len(r.Tried) != 1 || r.Tried[0].Name != "net" {
		t.Errorf("got %q, after %+v", got, r.Document(true).Body)
	}
}

func TestAnInterruptedSearchSaysSo(t *testing.T) {
	x := newIndex(t, inventory.Pip, "net 2 bad\nnet 1 good")
	x.interrupts = true
	if r := x.mend(t, "net==2", 25); r.ExitCode() != 2 || !strings.HasPrefix(r.answer(), "The search was interrupted") {
		t.Errorf("exit %d: %s", r.ExitCode(), r.answer())
	}
}

func TestOneObstacleAmongManyTakesFewSolves(t *testing.T) {
	const many = 64
	var names, lines, installed []string
	for i := range many {
		name := fmt.Sprint("p", i)
		names, lines, installed = append(names, name), append(lines, name+" 2 -", name+" 1 -"), append(installed, name+"==1")
	}
	all := strings.Join(names, " ")
	x := newIndex(t, inventory.Pip, "net 3 bad "+all+"\nnet 2 good p0>=2 "+all+"\n"+strings.Join(lines, "\n"))
	x.hidesDepends = true
	if got := sorted(changes(x.mend(t, "net==3 "+strings.Join(installed, " "), 25))); got != "net 3>2, p0 1>2" || x.solves > many/2 {
		t.Errorf("got %q, in %d solves", got, x.solves)
	}
}

func TestAnUnmendedPackageGetsItsBuildSetting(t *testing.T) {
	r := newIndex(t, inventory.Pip, "net 1 bad\ncublas 1 bad").mend(t, "net==1 cublas==1", 25)
	// Nobody but NVIDIA can build cuBLAS.
	if got := r.rebuilds(); len(r.Unmended) != 2 || len(got) != 1 || got[0].Name+" "+got[0].recipe.Setting() != "net CUDAARCHS=70 if it uses CMake" {
		t.Errorf("got %v, for %d faults", got, len(r.Unmended))
	}
}
