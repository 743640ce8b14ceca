// Package kubernetes checks `--format kubernetes` against Kubernetes' own types and its scheduler's matching.
// It is a module of its own, so that archscan does not depend on them. Run it with: go test -C tools/kubernetes .
package kubernetes

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"
)

const testdata = "../../testdata/"

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestAffinitySelectsTheNodesWhereItRuns(t *testing.T) {
	dir := t.TempDir()
	program, saved, broken := filepath.Join(dir, "archscan"), filepath.Join(dir, "nodes.json"), filepath.Join(dir, "pdsh.txt")
	must[[]byte](t)(exec.Command("go", "build", "-C", "../..", "-o", program, "./cmd/archscan").Output())

	// The nodes go through Kubernetes' types too, so archscan reads them as the API would write them.
	var nodes corev1.NodeList
	if err := yaml.UnmarshalStrict(must[[]byte](t)(os.ReadFile(testdata+"samples/kubectl-nodes.json")), &nodes); err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{saved: must[[]byte](t)(json.Marshal(nodes)), broken: []byte("turing-2: No devices were found\n")}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{testdata + "demo", "--machine", saved}, "turing-1 turing-2 hopper-1"},
		{[]string{testdata + "demo", "--machine", saved, "--machine", broken}, "turing-1 hopper-1"},
		{[]string{testdata + "fixtures/sm90a.so", "--machine", saved}, "hopper-1"},
		{[]string{testdata + "demo", "--gpu", "p100,t4@550"}, "turing-1 turing-2"},
		{[]string{testdata + "fixtures/sm120.so", "--machine", saved}, ""},
	} {
		args := append([]string{"check", "--format", "kubernetes"}, c.args...)
		printed, _ := exec.Command(program, args...).Output() // a finding gives exit code 1
		var pod corev1.PodSpec
		if err := yaml.UnmarshalStrict(printed, &pod); err != nil || pod.Affinity == nil {
			t.Fatalf("%v: %v in\n%s", c.args, err, printed)
		}
		required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		selector := must[*nodeaffinity.NodeSelector](t)(nodeaffinity.NewNodeSelector(required))
		var chosen []string
		for _, node := range nodes.Items {
			if selector.Match(&node) {
				chosen = append(chosen, node.Name)
			}
		}
		if got := strings.Join(chosen, " "); got != c.want {
			t.Errorf("%v: got %q, want %q, from\n%s", c.args, got, c.want, printed)
		}
	}
}
