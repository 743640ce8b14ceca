package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type actionStep struct {
	ID, Run string
	Env     map[string]string
}

type actionRun struct {
	log, summary string
	// values has the inputs and the steps' outputs, under the names that an expression uses.
	values map[string]string
	code   int
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// runAction runs the steps of action.yml in a folder, as a runner would.
func runAction(t *testing.T, folder string, inputs map[string]string) actionRun {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs bash")
	}
	root, _ := filepath.Abs("../..")
	var action struct{ Runs struct{ Steps []actionStep } }
	text, err := os.ReadFile(filepath.Join(root, "action.yml"))
	if err == nil {
		err = yaml.Unmarshal(text, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	run, temporary := actionRun{values: map[string]string{}}, t.TempDir()
	for name, value := range inputs {
		run.values["inputs."+name] = value
	}
	summary := filepath.Join(temporary, "summary")
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Fatalf("step %s has an expression in its script, which would be run", step.ID)
		}
		outputs := filepath.Join(temporary, step.ID)
		command := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		command.Dir = folder
		command.Env = append(os.Environ(), "ARCHSCAN_CACHE_DIR="+temporary,
			"RUNNER_TEMP="+temporary, "GITHUB_ACTION_PATH="+root, "GITHUB_OUTPUT="+outputs, "GITHUB_STEP_SUMMARY="+summary)
		for name, value := range step.Env {
			command.Env = append(command.Env, name+"="+run.values[expression.FindStringSubmatch(value)[1]])
		}
		log, _ := command.CombinedOutput() // The exit code tells.
		run.log, run.code = run.log+string(log), command.ProcessState.ExitCode()
		written, _ := os.ReadFile(outputs) // A step need not have any.
		for line := range strings.Lines(string(written)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			run.values["steps."+step.ID+".outputs."+name] = value
		}
		if run.code != 0 {
			break
		}
	}
	written, _ := os.ReadFile(summary)
	run.summary = string(written)
	return run
}

func TestAction(t *testing.T) {
	folder := t.TempDir()
	library, err := os.ReadFile("../../testdata/fixtures/sass_only.so")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a b.so", "-c.so"} {
		if err := os.WriteFile(filepath.Join(folder, name), library, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const command = `"; touch ran; $(touch ran) ` + "`touch ran`"
	for _, c := range []struct {
		inputs       map[string]string
		code         int
		log, summary string
	}{
		{map[string]string{"paths": "a b.so\r\n  -c.so\n\n", "require": "7.0;8.0"}, 0, "requirements are met", "## archscan check"},
		{map[string]string{"paths": "*.so", "gpu": "v100,p100"}, 1, "::error title=archscan FAIL", "**fail**"},
		{map[string]string{"paths": "*.so", "gpu": "p100", "args": "--ignore\na b.so\n--ignore=-c.so"}, 0, "::notice", "WAIVED"},
		{map[string]string{"paths": command, "gpu": "v100"}, 2, "no such file", "ERROR"},
		{map[string]string{"paths": "*.so", "require": command}, 2, "is not an architecture", ""},
		{map[string]string{"paths": " \n", "gpu": "v100"}, 2, "paths input is empty", ""},
	} {
		c.inputs["archscan"] = "archscan"
		run := runAction(t, folder, c.inputs)
		if run.code != c.code || !strings.Contains(run.log, c.log) || !strings.Contains(run.summary, c.summary) {
			t.Errorf("%q: exit %d\n%s\n%s", c.inputs, run.code, run.log, run.summary)
		}
		if _, err := os.Stat(run.values["steps.check.outputs.json"]); (err == nil) != (c.summary != "") {
			t.Errorf("%q: the JSON report: %v", c.inputs, err)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "ran")); err == nil {
		t.Error("an input was run as a command")
	}
}
