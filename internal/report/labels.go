package report

import (
	"strconv"

	"github.com/archscan/archscan/arch"
)

// Labels gives each target a short name that no other of them has: "P100", or "P100@535" beside one with another driver.
func Labels(targets []arch.Target) []string {
	labels := make([]string, len(targets))
	for i, target := range targets {
		labels[i] = target.ShortName()
	}
	tellApart(labels, func(i int) string {
		switch target := targets[i]; {
		case target.Version != "":
			return "@" + target.Version
		case target.HasDriver():
			return "@" + target.CUDA.String()
		}
		return ""
	})
	tellApart(labels, func(i int) string {
		if targets[i].CPU == "" {
			return ""
		}
		return " " + targets[i].CPU
	})
	tellApart(labels, func(i int) string { return " #" + strconv.Itoa(i+1) })
	return labels
}

// tellApart adds a suffix to the labels that are alike, where their suffixes differ.
func tellApart(labels []string, suffix func(i int) string) {
	first, differ := map[string]string{}, map[string]bool{}
	for i, label := range labels {
		if earlier, seen := first[label]; !seen {
			first[label] = suffix(i)
		} else if earlier != suffix(i) {
			differ[label] = true
		}
	}
	for i, label := range labels {
		if differ[label] {
			labels[i] += suffix(i)
		}
	}
}
