package arch

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// instanceFamily gives the GPU of the cloud instance types that match a pattern, or else says why
// the type does not decide one.
type instanceFamily struct {
	pattern, gpu, refusal string
}

const (
	awsSize    = `(\.[a-z0-9-]+)?`
	googleSize = `(-[a-z0-9-]+)?`
	amdGPU     = "has an AMD GPU"
)

// The first match wins. Azure types are matched without "Standard_".
var instanceFamilies = []instanceFamily{
	{pattern: `g2|g4`, refusal: "means different GPUs on AWS and Google Cloud; " +
		"give the whole type, such as g2-standard-4 or g4dn.xlarge"},
	{pattern: `n1` + googleSize, refusal: "can have one of several GPUs; name the GPU"},
	{pattern: `g4ad` + awsSize, refusal: amdGPU},

	{pattern: `p2` + awsSize, gpu: "Tesla K80"},
	{pattern: `g3s?` + awsSize, gpu: "Tesla M60"},
	{pattern: `p3(dn)?` + awsSize, gpu: "Tesla V100"},
	{pattern: `g4dn` + awsSize, gpu: "Tesla T4"},
	{pattern: `g5g` + awsSize, gpu: "T4G"},
	{pattern: `p4de?` + awsSize, gpu: "A100"},
	{pattern: `g5` + awsSize, gpu: "A10G"},
	{pattern: `gr?6f?` + awsSize, gpu: "L4"},
	{pattern: `g6e` + awsSize, gpu: "L40S"},
	{pattern: `p5` + awsSize, gpu: "H100"},
	{pattern: `p5en?` + awsSize, gpu: "H200"},
	{pattern: `p6-b200` + awsSize, gpu: "B200"},
	{pattern: `p6e-gb200` + awsSize, gpu: "GB200"},
	{pattern: `p6-b300` + awsSize, gpu: "B300"},
	{pattern: `g7` + awsSize, gpu: "RTX PRO 4500 Blackwell Server Edition"},
	{pattern: `g7e` + awsSize, gpu: "RTX PRO 6000 Blackwell Server Edition"},

	// A bare "a2" is NVIDIA's A2.
	{pattern: `a2-(high|mega|ultra)gpu` + googleSize, gpu: "A100"},
	{pattern: `g2-(standard|custom)` + googleSize, gpu: "L4"},
	{pattern: `a3-ultragpu` + googleSize, gpu: "H200"},
	{pattern: `a3` + googleSize, gpu: "H100"},
	{pattern: `a4x-maxgpu` + googleSize, gpu: "GB300"},
	{pattern: `a4x` + googleSize, gpu: "GB200"},
	{pattern: `a4` + googleSize, gpu: "B200"},
	{pattern: `g4-standard` + googleSize, gpu: "RTX PRO 6000 Blackwell Server Edition"},

	{pattern: `nv(\d+as)?_?v4|n[dgv]\w*_(mi\d+x?|v620|v710)_v\d`, refusal: amdGPU},
	{pattern: `nc(\d+r?)?(_promo)?`, gpu: "Tesla K80"},
	{pattern: `nv(\d+s?)?(_promo|_?v[23])?`, gpu: "Tesla M60"},
	{pattern: `nc(\d+r?s)?_?v2`, gpu: "Tesla P100"},
	{pattern: `nd(\d+r?s)?`, gpu: "Tesla P40"},
	{pattern: `nc(\d+r?s)?_?v3|nd(\d+r?s)?_?v2`, gpu: "Tesla V100"},
	{pattern: `nc\d*as_?t4_v3`, gpu: "Tesla T4"},
	{pattern: `n[cd]\w*a100_v4|nd\d*asr_v4`, gpu: "A100"},
	{pattern: `nv\w*a10_v5`, gpu: "A10"},
	{pattern: `n[cd]\w*h100_v5`, gpu: "H100"},
	{pattern: `nd\w*h200_v5`, gpu: "H200"},
	{pattern: `nd\w*gb200_v6`, gpu: "GB200"},
}

var instancePatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, family := range instanceFamilies {
		// SageMaker puts "ml." before an AWS type.
		patterns = append(patterns, regexp.MustCompile(`^(ml\.|standard_)?(`+family.pattern+`)$`))
	}
	return patterns
})

// instanceGPU returns the GPU of a cloud instance type, or "" if name is not one.
func instanceGPU(name string) (string, error) {
	if isCatalogued(nameWords(name)) {
		return "", nil // which saves compiling the patterns
	}
	lower := strings.ToLower(name)
	for i, pattern := range instancePatterns() {
		if family := instanceFamilies[i]; pattern.MatchString(lower) {
			if family.refusal != "" {
				return "", fmt.Errorf("instance type %q %s", name, family.refusal)
			}
			return family.gpu, nil
		}
	}
	return "", nil
}
