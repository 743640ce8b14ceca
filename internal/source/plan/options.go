package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/words"
)

// pipOptions are those that any pip from 22.2 on takes in a requirements file, and whether each has a value.
var pipOptions = map[string]bool{
	"--requirement": true, "--constraint": true, "--editable": true,
	"--index-url": true, "--pypi-url": true, "--extra-index-url": true, "--find-links": true, "--trusted-host": true,
	"--no-index":  false,
	"--no-binary": true, "--only-binary": true, "--prefer-binary": false,
	"--pre": false, "--all-releases": true, "--only-final": true,
	"--require-hashes": false, "--no-require-hashes": false, "--use-feature": true,
	"--hash": true, "--config-settings": true, "--global-option": true, "--install-option": true,
}

var shortOptions = map[string]string{
	"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links", "-C": "--config-settings",
}

type option struct{ name, value string }

var (
	optionStart = lazy.Regexp(`(?:^|\s)-`)
	optionLine  = lazy.Regexp(`(?m)^[ \t]*(?:--[a-z]|-[rcif])`)
	shellWord   = lazy.Regexp(`(?:"[^"]*"|'[^']*'|\S)+`)
	quotedPart  = lazy.Regexp(`"([^"]*)"|'([^']*)'`)
)

// hasOptions reports whether a text has a line that only a requirements file can have.
func hasOptions(text string) bool { return optionLine().MatchString(text) }

// cutOptions splits a line as pip does, at the first word that starts with a dash.
func cutOptions(text string) (requirement, options string) {
	if start := optionStart().FindStringIndex(text); start != nil {
		return strings.TrimSpace(text[:start[0]]), text[start[0]:]
	}
	return text, ""
}

// parseOptions refuses what pip would. A word that is no option's value is an error too, since it may be a package.
func parseOptions(text string) (options []option, err error) {
	args := shellWord().FindAllString(text, -1)
	for i := range args {
		args[i] = quotedPart().ReplaceAllString(args[i], "$1$2")
	}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(arg, "=")
		if long, isShort := shortOptions[arg[:min(2, len(arg))]]; isShort {
			name, value, hasValue = long, strings.TrimPrefix(arg[2:], "="), len(arg) > 2
		}
		if name, err = fullOption(name); err != nil {
			return nil, err
		}
		if pipOptions[name] && !hasValue {
			if len(args) == 0 {
				return nil, fmt.Errorf("%s needs a value", name)
			}
			value, args = args[0], args[1:]
		}
		options = append(options, option{name, value})
	}
	return options, nil
}

// fullOption completes a name as pip does, which takes any start that only one option has.
func fullOption(start string) (string, error) {
	if _, known := pipOptions[start]; known {
		return start, nil
	}
	fitting := slices.DeleteFunc(sortedKeys(pipOptions), func(name string) bool { return !strings.HasPrefix(name, start) })
	switch {
	case len(fitting) == 0 || strings.Trim(start, "-") == "":
		return "", fmt.Errorf("%q is not an option that pip takes in a requirements file", fetch.RedactText(start))
	case len(fitting) > 1:
		return "", fmt.Errorf("%q may mean %s", start, words.List(fitting, "or"))
	}
	return fitting[0], nil
}
