//go:build corpus

package corpus

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/command/find"
	"github.com/archscan/archscan/internal/command/trial"
)

// CUDA 13 dropped the V100. These need micromamba and the network, and nothing from the fetched corpus.

func TestASolvedSpecFailsBeforeItIsInstalled(t *testing.T) {
	expect(t, 1, []string{"check", "--conda", "conda-forge::libcurand=10.4.2.51", "--gpu", "v100"},
		"FAIL  libcurand 10.4.2.51", "archscan find --conda")
}

func TestFindNamesTheLastReleaseThatRuns(t *testing.T) {
	output, code := archscan(t, "find", "--conda", "conda-forge::libcurand", "--gpu", "v100", "--format", "json")
	var result find.Result
	if err := json.Unmarshal([]byte(output), &result); code != 0 || err != nil || result.Found == nil {
		t.Fatalf("exit code %d, %v\n%s", code, err, output)
	}
	found := result.Found
	if !strings.HasPrefix(found.Version, "10.3.") || !strings.Contains(result.Install, "libcurand="+found.Version+"="+found.Build) {
		t.Errorf("found %s, to be installed by %q; want a 10.3 build", found.Version, result.Install)
	}
	if result.Tried[0].Outcome != trial.Fails {
		t.Errorf("the newest version: %+v, want it to fail", result.Tried[0])
	}
}
