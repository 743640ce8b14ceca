package installs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A Spack spec is a list of nodes. The first is the package, and the rest are what it depends on.
//
//	format 1, up to Spack 0.16:  spec: [{NAME: {version, hash, dependencies: {NAME: {type}}}}]
//	formats 2 and 3:             spec: {nodes: [{name, version, hash, dependencies: [{name, type}]}]}
//	formats 4 to 6, from 0.21:   the same, with parameters: {deptypes} in place of type

const (
	// maxSpecSize is twenty times what a package with three hundred dependencies takes.
	maxSpecSize = 16 << 20
	// maxNodeSize is as much for one node of YAML, whose parser is slow on wide maps.
	maxNodeSize = 128 << 10
)

var errNoSpec = errors.New("it is not a Spack spec of a format that archscan knows")

// ReadSpack reads .spack/spec.json.
func ReadSpack(r io.Reader) (Package, error) {
	var document struct{ Spec json.RawMessage }
	if json.NewDecoder(io.LimitReader(r, maxSpecSize)).Decode(&document) != nil {
		return Package{}, errNoSpec
	}
	var first []map[string]firstFormatNode
	if json.Unmarshal(document.Spec, &first) == nil {
		return firstFormatPackage(first)
	}
	var spec struct {
		Nodes []struct {
			Name, Version, Hash string
			Dependencies        []struct {
				Name       string
				Type       []string
				Parameters struct{ Deptypes []string }
			}
		}
	}
	if json.Unmarshal(document.Spec, &spec) != nil || len(spec.Nodes) == 0 || spec.Nodes[0].Name == "" {
		return Package{}, errNoSpec
	}
	root := spec.Nodes[0]
	pkg := Package{Name: root.Name, Version: root.Version, Build: shortHash(root.Hash)}
	for _, needed := range root.Dependencies {
		if isForRunning(slices.Concat(needed.Type, needed.Parameters.Deptypes)) {
			pkg.Depends = append(pkg.Depends, needed.Name)
		}
	}
	return pkg, nil
}

// ReadSpackYAML reads .spack/spec.yaml, which is in format 1.
func ReadSpackYAML(r io.Reader) (Package, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxNodeSize))
	if err != nil {
		return Package{}, err
	}
	nodeStart := []byte("\n- ")
	if parts := bytes.SplitN(text, nodeStart, 3); len(parts) == 3 {
		text = bytes.Join(parts[:2], nodeStart)
	}
	var document struct{ Spec []map[string]firstFormatNode }
	if yaml.Unmarshal(text, &document) != nil {
		return Package{}, errNoSpec
	}
	return firstFormatPackage(document.Spec)
}

type firstFormatNode struct {
	Version, Hash string
	Dependencies  map[string]any
}

func firstFormatPackage(nodes []map[string]firstFormatNode) (pkg Package, _ error) {
	if len(nodes) == 0 || len(nodes[0]) != 1 {
		return pkg, errNoSpec
	}
	for name, root := range nodes[0] {
		pkg = Package{Name: name, Version: root.Version, Build: shortHash(root.Hash)}
		for _, needed := range slices.Sorted(maps.Keys(root.Dependencies)) {
			// The earliest releases wrote only a hash, and linked every dependency.
			edge, _ := root.Dependencies[needed].(map[string]any)
			if kinds, hasKinds := edge["type"].([]any); !hasKinds || isForRunning(kinds) {
				pkg.Depends = append(pkg.Depends, needed)
			}
		}
	}
	if pkg.Name == "" {
		return pkg, errNoName
	}
	return pkg, nil
}

func isForRunning[T any](kinds []T) bool {
	return slices.ContainsFunc(kinds, func(kind T) bool { return any(kind) == "link" || any(kind) == "run" })
}

// shortHash is what `spack find -l` shows.
func shortHash(hash string) string { return hash[:min(7, len(hash))] }
