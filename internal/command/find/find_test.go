package find

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// contents has what a wheel may hold, by the fixture of each file. Some are judged otherwise alone than in their plan.
var contents = []map[string]string{
	{},
	{"libk.so": "fixtures/sass_only.so"},
	{"libk.so": "fixtures/sass_only.so"},
	{"libk.so": "fixtures/sm120.so"},
	{"libk.so": "fixtures/sass_ptx.so"},
	{"libk.so": "builds/embedded_beside_linked.so"},
	{"libk.so": "builds/one_tu_sm75.so"},
	{"libk.so": "builds/one_tu_sm75.so"},
	{"liba.so": "fixtures/sm90a.so", "libk.so": "fixtures/sass_only.so"},
	{"k.cubin": "fixtures/abi7_sm90a.cubin"},
	{"libcufile.so.0": "fixtures/sm120.so"},
}

// index serves made-up wheels, and solves for net, whose dependencies have none of their own.
type index struct {
	trial.Solver
	// wheels has the newest of each name first.
	wheels []plan.Artifact
	// hidesDepends makes it answer as uv does.
	hidesDepends bool
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newIndex(t *testing.T, random *rand.Rand) *index {
	x, served := &index{hidesDepends: random.IntN(2) == 0}, map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(served[path.Base(r.URL.Path)]))
	}))
	t.Cleanup(server.Close)
	add := func(name, version string, held map[string]string, depends ...string) {
		files := packagetest.Files{name + "/data.npy": packagetest.Noise(1, []int{0, 20e3, 80e3}[random.IntN(3)])}
		for _, file := range slices.Sorted(maps.Keys(held)) {
			files[name+"/"+file] = must(os.ReadFile("../../../testdata/" + held[file]))
		}
		file := name + "-" + version + "-py3-none-any.whl"
		served[file] = packagetest.Wheel(name, version, depends, files)
		x.wheels = append(x.wheels, plan.Artifact{
			Kind: inventory.Pip, Name: name, Version: version, Depends: depends, URL: server.URL + "/" + file,
		})
	}
	anything := func() map[string]string { return contents[random.IntN(len(contents))] }
	for _, version := range []string{"4.0", "3.0", "2.0", "1.0"} {
		lines := []string{"blas", []string{"fft", "fft==0.2"}[random.IntN(2)], "nvidia_cuda_runtime==13.0"}
		add("net", version, anything(), lists.Filter(lines, func(string) bool { return random.IntN(3) > 0 })...)
	}
	for _, version := range []string{"0.2", "0.1"} {
		add("blas", version, anything())
		add("fft", version, anything())
	}
	add("nvidia_cuda_runtime", "13.0", nil)
	return x
}

func (x *index) Resolve(_ context.Context, request *plan.Plan) (*plan.Plan, error) {
	answer := &plan.Plan{}
	for lines := []string{request.Pip.Requirements[0].Line}; len(lines) > 0; lines = lines[1:] {
		chosen, found := lists.Find(x.wheels, func(a plan.Artifact) bool {
			refuses := func(line string) bool { r := spec.ParsePip(line); return r.Name == a.Name && !r.Admits(a.Version) }
			return spec.ParsePip(lines[0]).Name == a.Name && !refuses(lines[0]) && !slices.ContainsFunc(request.Pip.Constraints, refuses)
		})
		if !found {
			return nil, solver.Unsatisfiable("no")
		}
		if lines = append(lines, chosen.Depends...); x.hidesDepends {
			chosen.Depends = nil
		}
		answer.Artifacts = append(answer.Artifacts, chosen)
	}
	return answer, nil
}

func connect(t *testing.T, cache string) *source.Online {
	session := must(source.Open(source.Options{Getenv: func(name string) string {
		return map[string]string{"ARCHSCAN_CACHE_DIR": cache}[name]
	}}))
	t.Cleanup(func() { session.Close() })
	return must(session.Online())
}

func (x *index) find(t *testing.T, online *source.Online, targets []arch.Target) *Result {
	query := Query{Kind: inventory.Pip, Spec: "net", Rules: trial.Rules{Targets: targets, MaxVersions: 25, MaxBytes: 1e9}}
	trier := trial.New(query.Rules, online)
	trier.Solver = x
	return must(run(t.Context(), query, trier, online))
}

// check judges a whole plan, as the command does.
func (x *index) check(t *testing.T, online *source.Online, targets []arch.Target, attempt trial.Attempt) *gate.Result {
	request := &plan.PipRequest{Requirements: []plan.Requirement{{Line: "net==" + attempt.Version}}, Constraints: attempt.Pins}
	solved := must(x.Resolve(t.Context(), &plan.Plan{Pip: request}))
	inv := remote.Whole("net", solved, online.Reader.Screen(t.Context(), solved.Artifacts, nil))
	inv.Finish()
	return gate.Judge(inv, targets, gate.Policy{})
}

func course(r *Result) string {
	var lines []string
	for _, a := range trial.Targets(r.Targets).DescribeAttempts(r.Tried) {
		lines = append(lines, fmt.Sprintln(a.Version, a.Pins, a.Outcome, a.Reason))
	}
	return strings.Join(lines, "") + r.Install
}

func TestFindAgreesWithCheckWhateverIsCached(t *testing.T) {
	outcomes := map[trial.Outcome]int{}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		x, targets := newIndex(t, random), must(arch.ParseTargets([]string{"v100", "a100"}[random.IntN(2)], ""))
		cold := x.find(t, connect(t, t.TempDir()), targets)

		cache := t.TempDir()
		connect(t, cache).Reader.Artifacts(t.Context(), lists.Filter(x.wheels, func(plan.Artifact) bool { return random.IntN(2) == 0 }))
		if warm := x.find(t, connect(t, cache), targets); course(warm) != course(cold) {
			t.Errorf("seed %d, with an empty cache:\n%s\nand with some packages in it:\n%s", seed, course(cold), course(warm))
		}

		online := connect(t, cache)
		for _, attempt := range cold.Tried {
			outcomes[attempt.Outcome]++
			checked := x.check(t, online, targets, attempt)
			hasOwnCode := slices.ContainsFunc(checked.Packages, func(pkg rule.PackageResult) bool {
				return pkg.Name == "net" && pkg.IsJudged() && pkg.Verdicts[0].Reason != grade.Unused
			})
			agrees := map[trial.Outcome]bool{
				trial.Fails:     checked.Status() == grade.Fail,
				trial.Runs:      checked.Status() != grade.Fail && attempt.Partial == (checked.Status() == grade.Partial),
				trial.NotTried:  checked.Status() == grade.Partial || checked.Status() == grade.Fail,
				trial.NoGPUCode: checked.Status() != grade.Fail && !hasOwnCode,
			}
			if !agrees[attempt.Outcome] {
				t.Errorf("seed %d: check says %s of net %s %v, and find says:\n%s", seed, checked.Status(), attempt.Version, attempt.Pins, course(cold))
			}
		}
	}
	if outcomes[trial.Fails] == 0 || outcomes[trial.Runs] == 0 || outcomes[trial.NoGPUCode] == 0 {
		t.Errorf("the seeds gave only %v", outcomes)
	}
}
