package fleet

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
)

// nodeList is the JSON of `kubectl get nodes`, of `kubectl get node NAME`, or of `scontrol show nodes --json`.
type nodeList struct {
	kubernetesNode
	Items []kubernetesNode
	Nodes []slurmNode
}

type slurmNode struct {
	Name, Architecture string
	GRES               *string
	Partitions         []string
	// Features is a list, or in older releases one text with commas.
	Features json.RawMessage
}

const listKeys = `\{\s*"(?:apiVersion|kind|items|metadata|meta|nodes)"\s*:`

var (
	listStart      = lazy.Regexp(listKeys)
	startsWithList = lazy.Regexp(`^\s*` + listKeys)
)

// takeNodeLists takes each list of nodes in JSON, wherever it is in a text.
func (f *Fleet) takeNodeLists(file, text string) string {
	var left strings.Builder
	for strings.Contains(text, "{") {
		at := listStart().FindStringIndex(text)
		if at == nil {
			break
		}
		rest, err := f.takeNodeList(file, text[at[0]:])
		// An issue or a notebook has such keys too, around what nvidia-smi said.
		if err != nil && !mentionsNodes(text[at[0]:]) {
			break
		}
		if err != nil {
			f.addNameless(file, Kubernetes, nil, "its list of nodes was not read: "+err.Error())
		}
		left.WriteString(text[:at[0]])
		text = rest
	}
	hasNodes := strings.Contains(text, "kubernetes.io/hostname") || strings.Contains(text, "kind: Node")
	if hasNodes && strings.Contains(text, "nvidia.com/gpu") {
		f.addNameless(file, Kubernetes, nil, "Kubernetes nodes are read only as JSON; save `kubectl get nodes -o json`")
	}
	return left.String() + text
}

func mentionsNodes(text string) bool {
	return strings.Contains(text, `"apiVersion"`) || strings.Contains(text, `"labels"`) || strings.Contains(text, `"gres"`)
}

// takeNodeList takes the list that a text starts with. It adds nothing if it fails.
func (f *Fleet) takeNodeList(file, text string) (rest string, err error) {
	if !startsWithList().MatchString(text) {
		return "", errors.New("it does not start with one")
	}
	var list nodeList
	decoder := json.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&list); err != nil {
		return "", err
	}
	if list.Metadata.Name != "" {
		list.Items = append(list.Items, list.kubernetesNode)
	}
	switch count := len(list.Items) + len(list.Nodes); {
	case count == 0:
		return "", errors.New("it has no nodes")
	case count > mostNodes-len(f.nodes):
		return "", errTooManyNodes
	}
	for _, node := range list.Items {
		f.addKubernetes(file, node)
	}
	for _, node := range list.Nodes {
		f.addSlurm(file, node.row())
	}
	return text[decoder.InputOffset():], nil
}

func (n slurmNode) row() slurmRow {
	row := slurmRow{hosts: n.Name, partitions: n.Partitions}
	if n.GRES == nil {
		row.problem = "its record has no gres; save `scontrol show nodes --json`"
		return row
	}
	features := strings.NewReplacer("[", "", "]", "", `"`, "").Replace(string(n.Features))
	row.kind = slurmKind{*n.GRES, features, n.Architecture}
	return row
}
