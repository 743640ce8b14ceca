package installs

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

const (
	spec = `{"spec":{"nodes":[{"name":"a","version":"1","hash":"abcdefghij","dependencies":[
		{"name":"cmake","type":["build"]},{"name":"cuda","parameters":{"deptypes":["build","link"]}}]},{"name":"cuda"}]}}`
	firstJSON = `{"spec":[{"a":{"version":"1.10","hash":"abcdefghij","dependencies":{
		"cmake":{"hash":"x","type":["build"]},"cuda":{"hash":"y","type":["build","link"]}}}},{"cuda":{}}]}`
	firstYAML = "spec:\n- a:\n    version: '1.10'\n    dependencies:\n      cmake:\n        hash: x\n        type:\n        - build\n" +
		"      cuda:\n        hash: y\n        type: [build, link]\n    hash: abcdefghij\n- cuda:\n    version: 10.1.243\n"
	status = "Package: a\nArchitecture: amd64\nVersion: 1:2-3\nDepends: b (>= 2), c:any | libstdc++6\nDescription: x\n Version: 9\n"
)

func TestOnlyWhatIsNeededAtRunTime(t *testing.T) {
	got, err := ReadSpack(strings.NewReader(spec))
	if want := (Package{"a", "1", "abcdefg", []string{"cuda"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	all, err := ReadDpkgStatus(strings.NewReader(status))
	if want := []Package{{"a", "1:2-3", "amd64", []string{"b", "c", "libstdc++6"}}}; err != nil || !reflect.DeepEqual(all, want) {
		t.Errorf("got %v, %v; want %v", all, err, want)
	}
}

func TestSpacksFirstFormat(t *testing.T) {
	want := Package{"a", "1.10", "abcdefg", []string{"cuda"}}
	if got, err := ReadSpack(strings.NewReader(firstJSON)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("JSON: got %v, %v; want %v", got, err, want)
	}
	for _, text := range []string{
		firstYAML,
		strings.ReplaceAll(firstYAML, "\n", "\r\n"),
		"spec:\n- a:\n    version: 1.10\n    dependencies: {cuda: y}\n    hash: abcdefghij\n",
		"spec:\n- a:\n    version: 1.10\n    dependencies:\n      cuda: !!python/tuple [y, [link]]\n    hash: abcdefghij\n",
	} {
		if got, err := ReadSpackYAML(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "[]", `{"spec":[]}`, `{"spec":[1]}`, `{"spec":{"nodes":7}}`} {
		if _, err := ReadSpack(strings.NewReader(text)); !errors.Is(err, errNoSpec) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{spec, firstJSON, firstYAML, status, "name = 'a'\nversion = '1'\n", "/.\n/usr/lib/liba.so\n", "0123  usr/a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pkg, err := ReadSpack(strings.NewReader(text)); err == nil && pkg.Name == "" {
			t.Error("a Spack package has no name")
		}
		if pkg, err := ReadEasyBuild("a-1.eb", strings.NewReader(text)); err == nil && pkg.Name == "" {
			t.Error("an EasyBuild package has no name")
		}
		_, _ = ReadSpackYAML(strings.NewReader(text))
		_, _ = ReadDpkgStatus(strings.NewReader(text))
		_, _ = ReadDpkgSums(strings.NewReader(text), func(string) bool { return true })
		_, _ = ReadDpkgList(strings.NewReader(text), func(string) bool { return true })
	})
}
