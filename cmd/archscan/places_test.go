//go:build installers

package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// What runs on a V100 has sass_only.so. The packages for two CUDAs install the same files.
const placePackages = `
pip vision 3.0 main - net==3.0
pip vision 2.0 main - net==2.0
pip net 3.0 main sm120.so blas-cu13==13.0
pip net 2.0 main sass_only.so blas-cu12==12.0
pip blas_cu13 13.0 main sm120.so
pip blas_cu12 12.0 main sass_only.so
pip array_cuda13x 2.0 main sm120.so
pip array_cuda12x 2.0 main sass_only.so
pip attention 2.0 main sm120.so
pip attention 1.0 main sass_only.so
pip loose 1.0 main - attention
pip heavy 2.0 main sm120.so headers-cu13
pip heavy 1.0 main sass_only.so
pip headers_cu13 13.0 main -
pip headers_cu12 12.0 main -
pip numbers 1.0 main -
pip tuned 2.0 other sm120.so
pip tuned 1.0 other sass_only.so
pip kit_cuda13x 1.0 other sm120.so
pip kit_cuda12x 1.0 other sass_only.so
pip local 1.0 main sm120.so
pip local 1.0+cu12 other sass_only.so
conda learn 2.0 h0_0 - prims~2.0.*
conda learn 1.0 h0_0 - prims~1.0.*
conda prims 2.0 h0_0 sm120.so sparse13
conda prims 1.0 h0_0 sass_only.so
conda sparse13 13.0 h0_0 sm120.so
conda headers_cu13 13.0 h0_0 -
conda headers_cu12 12.0 h0_0 -
conda tree 2.0 h0_0 sm120.so headers_cu13
conda tree 1.0 h0_0 sass_only.so
conda numbers 1.0 h0_0 -
`

// installer is a tool's way to make, and later to sync, an environment from the files in the folder p.
type installer struct {
	// start comes before a place's text in its file.
	file, start string
	// make and sync are lines of a script. The first takes the flags of a place.
	make, sync, environment string
}

const (
	projectTable = "[project]\nname = 'demo'\nversion = '1'\nrequires-python = '>=3.9'\n"
	poetryIndex  = "[[tool.poetry.source]]\nname = 'main'\nurl = '$INDEX'\n"
	pixiSettings = "workspace]\nchannels = ['$CHANNEL']\nplatforms = ['linux-64']\nconda-pypi-map = {}\npypi-options = { index-url = '$INDEX' }\n"
)

func condaInstaller(tool string) installer {
	return installer{
		file: "environment.yml", start: "channels: [$CHANNEL]\n", environment: "p/env",
		make: "exec " + tool + " env create --yes -p $WORK/p/env -f p/environment.yml\nenv CONDA_PREFIX=$WORK/p/env",
		sync: "exec " + tool + " env update -p $WORK/p/env -f p/environment.yml",
	}
}

var installers = map[string]installer{
	"pip": {
		file: "requirements.txt", environment: "p/env", sync: "exec p/env/bin/python -m pip install -r p/requirements.txt",
		make: "exec python3 -m venv p/env\nenv VIRTUAL_ENV=$WORK/p/env\nexec p/env/bin/python -m pip install -r p/requirements.txt",
	},
	"uvpip": {
		file: "requirements.txt", environment: "p/env", sync: "exec uv pip install -r p/requirements.txt",
		make: "exec uv venv p/env\nenv VIRTUAL_ENV=$WORK/p/env\nexec uv pip install -r p/requirements.txt",
	},
	"uv":          {file: "pyproject.toml", start: projectTable, make: "exec uv sync --project p", environment: "p/.venv"},
	"poetry":      {file: "pyproject.toml", start: poetryIndex, make: "exec poetry -C p sync --no-root", environment: "p/.venv"},
	"pixi":        {file: "pixi.toml", start: "[" + pixiSettings, make: "exec pixi install -m p", environment: "p/.pixi/envs/default"},
	"pixiproject": {file: "pyproject.toml", start: "[tool.pixi." + pixiSettings, make: "exec pixi install -m p", environment: "p/.pixi/envs/default"},
	"conda":       condaInstaller("conda"), "mamba": condaInstaller("mamba"), "micromamba": condaInstaller("micromamba"),
}

// place is a project with a failing dependency in some place. Its name starts with that of its installer.
type place struct {
	text string
	// flags choose the parts to install. input is what fix is given, if not the environment.
	flags, input, environment string
	// rules are further flags for both fix and check.
	rules string
	// want has what the file holds afterwards, and says what the report does. Neither minds spaces, quotes or parentheses.
	want, says []string
	files      map[string]string
	// before and after are further lines of the script.
	before, after string
}

const (
	onLinux     = " ; sys_platform == 'linux'"
	poetryOld   = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\n"
	overwrite   = "exec uv pip install --python p/.venv --reinstall array-cuda12x"
	withPython  = "[dependencies]\npython = '*'\n"
	requirement = "# for the model\nvision>=3  # the newest\narray-cuda13x" + onLinux + "\narray-cuda13x ; sys_platform == 'win32'\nloose\n-r more.txt\n"
)

var (
	requirementsWant = []string{"# for the model net==2.0 vision==2.0 # the newest array_cuda12x==2.0" + onLinux + " array-cuda13x ; sys_platform == win32", "attention==1.0 loose"}
	condaFile        = place{
		text: "dependencies:\n  - learn>=2  # the newest\n  - tree\n  - numbers\n", input: "p/environment.yml",
		want: []string{"- learn=1.0=h0_0 # the newest - tree=1.0=h0_0 - numbers"}, says: []string{"overrides your own learn>=2"},
	}
	condaEnvironment = place{text: "dependencies: [learn, tree, headers_cu12]\n"}
)

var places = map[string]place{
	"pip-file":   {text: requirement, input: "p/requirements.txt", files: map[string]string{"more.txt": "heavy\nheaders-cu12\n"}, want: requirementsWant, after: "grep heavy==1.0 p/more.txt"},
	"uvpip-file": {text: requirement, input: "p/requirements.txt", files: map[string]string{"more.txt": "heavy\nheaders-cu12\n"}, want: requirementsWant},
	"pip-venv":   {text: "vision\narray-cuda13x\n"},
	"uvpip-venv": {text: "vision\narray-cuda13x\n"},

	"conda-file": condaFile, "mamba-file": condaFile, "micromamba-file": condaFile,
	"conda-environment": condaEnvironment, "mamba-environment": condaEnvironment, "micromamba-environment": condaEnvironment,
	"micromamba-pip": {
		text: "dependencies:\n  - python\n  - pip\n  - tree\n  - pip:\n      - attention>=2\n", input: "p/environment.yml",
		want: []string{"- tree=1.0=h0_0 - pip: - attention==1.0"},
	},

	"uv-main": {
		text: "dependencies = ['net>=3', 'vision', 'heavy', 'headers-cu12']\n", before: "env PIP_FIND_LINKS=$WORK\nenv PIP_INDEX_URL=$OTHER",
		want: []string{"dependencies = [net==2.0, vision==2.0, heavy==1.0, headers-cu12"}, says: []string{"overrides your own net>=3 in pyproject.toml"},
	},
	"uv-lock":     {text: "dependencies = ['vision>=3', 'heavy', 'headers-cu12']\n", input: "p/uv.lock", want: []string{"vision==2.0"}},
	"uv-manifest": {text: "dependencies = ['vision>=3']\n", input: "p/pyproject.toml", want: []string{"vision==2.0"}},
	"uv-extra": {
		text:  "dependencies = ['numbers']\n[project.optional-dependencies]\ngpu = [\"array-cuda13x" + onLinux + "\", \"loose" + onLinux + "\"]\n",
		flags: "--extra gpu", want: []string{"dependencies = [numbers]", "array-cuda12x==2.0" + onLinux, "attention==1.0" + onLinux},
	},
	"uv-groups": {
		text:  "[dependency-groups]\ntrain = [\"array-cuda13x" + onLinux + "\"]\ndev = ['net>=3']\nidle = ['net>=3']\n",
		flags: "--group train", input: "p/uv.lock --extra train", want: []string{"train = [array-cuda12x==2.0" + onLinux, "dev = [net==2.0", "idle = [net==2.0"},
	},
	"uv-dev": {text: "[tool.uv]\ndev-dependencies = ['attention']\n", want: []string{"dev-dependencies = [attention==1.0"}},
	"uv-index": {
		text: "dependencies = ['tuned', 'kit-cuda13x', 'numbers']\n[tool.uv.sources]\ntuned = { index = 'own' }\nkit-cuda13x = { index = 'own' }\n" +
			"[[tool.uv.index]]\nname = 'own'\nurl = '$OTHER'\nexplicit = true\n",
		want: []string{"tuned==1.0", "kit-cuda12x = { index = own }", "explicit = true"},
	},
	"uv-rivals": {
		text: "[project.optional-dependencies]\nold = ['attention<2']\nnew = ['attention>=2']\n" +
			"[tool.uv]\nconflicts = [[{ extra = 'old' }, { extra = 'new' }]]\n",
		flags: "--extra new", want: []string{"old = [attention<2]", "new = [attention==1.0"},
	},
	"uv-workspace": {
		text: "[tool.uv.workspace]\nmembers = ['part']\n", flags: "--all-packages", after: "grep attention==1.0 p/part/pyproject.toml",
		files: map[string]string{"part/pyproject.toml": "[project]\nname = 'part'\nversion = '1'\ndependencies = ['attention']\n"},
	},
	"uv-member": {
		text: "dependencies = ['numbers']\n[tool.uv.workspace]\nmembers = ['part']\n", flags: "--all-packages", input: "p/part/pyproject.toml",
		files:  map[string]string{"part/pyproject.toml": "[project]\nname = 'part'\nversion = '1'\ndependencies = ['attention']\n[tool.uv]\n"},
		before: "exec uv pip install --python p/.venv headers-cu12", after: "exec uv pip freeze --python p/.venv\nstdout numbers\nstdout headers",
	},
	"uv-unrun": {
		text: "dependencies = ['attention']\n", files: map[string]string{"trap.pth": "import os; open('ran', 'w')\n"},
		before: "cd p\nexec sh -c 'cp trap.pth .venv/lib/python*/site-packages'\nexits 0 archscan fix .venv --gpu v100\n! exists ran\ncd ..",
	},
	"uv-flag":  {text: "dependencies = ['local']\n", input: "p/.venv --extra-index-url $OTHER", want: []string{"local==1.0+cu12"}},
	"uv-twice": {text: "dependencies = ['array-cuda12x', 'array-cuda13x']\n", before: overwrite, rules: "--fail-on partial", want: []string{"dependencies = [array-cuda12x"}},
	"uv-strays": {
		text: "dependencies = ['vision']\n", before: "exec uv pip install --python p/.venv numbers attention", want: []string{"dependencies = [net==2.0, vision==2.0,]"},
		after: "exec uv pip freeze --python p/.venv\nstdout attention==1.0\nstdout numbers",
	},

	"poetry-main": {
		text: projectTable + "dependencies = ['vision>=3', \"array-cuda13x" + onLinux + "\", 'heavy', 'headers-cu12']\n",
		want: []string{"vision==2.0", "array-cuda12x==2.0" + onLinux}, says: []string{"poetry add"},
	},
	"poetry-extra": {
		text:  projectTable + "dependencies = []\n[project.optional-dependencies]\ngpu = [\"array-cuda13x" + onLinux + "\", 'loose']\n",
		flags: "--extras gpu", want: []string{"dependencies = []", "gpu = [array_cuda12x==2.0" + onLinux + ", loose, attention==1.0"},
	},
	"poetry-group": {
		text:  projectTable + "[dependency-groups]\ntrain = [\"array-cuda13x" + onLinux + "\"]\n",
		input: "p/poetry.lock", want: []string{"train = [array-cuda12x==2.0" + onLinux},
	},
	"poetry-own-group": {
		text:  poetryOld + "[tool.poetry.group.train]\noptional = true\n[tool.poetry.group.train.dependencies]\nattention = '^2'\n",
		flags: "--with train", want: []string{"train.dependencies] attention = 1.0"}, says: []string{"overrides your own attention>=2,<3"},
	},
	"poetry-own-tables": {
		text: poetryOld + "net = '^3'\narray-cuda13x = { version = '*', optional = true, platform = 'linux' }\ntuned = { source = 'own', version = '*' }\n" +
			"attention = [{ version = '<2', platform = 'darwin' }, { version = '>=2', platform = 'linux' }]\n" +
			"[tool.poetry.extras]\ngpu = ['array-cuda13x']\n[tool.poetry.dev-dependencies]\nvision = '^3'\n" +
			"[[tool.poetry.source]]\nname = 'own'\nurl = '$OTHER'\npriority = 'explicit'\n",
		flags: "--extras gpu", want: []string{
			"net = ==2.0", "array_cuda12x = { version = ==2.0, optional = true, platform = linux }", "gpu = [array_cuda12x]", "dev-dependencies] vision = ==2.0",
			"tuned = { source = own, version = ==1.0 }", "{ version = <2, platform = darwin }, { version = ==1.0, platform = linux }",
		},
	},
	"poetry-flag": {text: poetryOld + "local = '*'\n", input: "p/.venv --extra-index-url $OTHER", want: []string{"local = 1.0+cu12"}},
	"poetry-twice": {
		text:  projectTable + "dependencies = ['array-cuda12x']\n[project.optional-dependencies]\ngpu = ['array-cuda13x', 'numbers']\n",
		flags: "--extras gpu", before: overwrite, rules: "--fail-on partial", want: []string{"gpu = [numbers]"},
	},
	"poetry-elsewhere": {
		text: poetryOld + "attention = '*'\nheavy = '*'\nheaders-cu12 = '*'\n", input: "p/poetry.lock", environment: "outside", want: []string{"attention = 1.0"},
		files:  map[string]string{"poetry.toml": "[virtualenvs]\nin-project = false\n"},
		before: "exec sh -c 'ln -s \"$(poetry -C p env info --path)\" outside'\ncd p\nexits 0 archscan fix ../outside --gpu v100\nstdout 'poetry add'\ncd ..",
	},

	"pixi-main": {text: "[dependencies]\nlearn = '>=2'\ntree = '*'\nheaders_cu12 = '*'\n", want: []string{"learn = { version = ==1.0, build = h0_0 }"}, says: []string{"overrides your own learn>=2"}},
	"pixi-feature": {
		text:  "[feature.gpu.dependencies]\nlearn = '>=2'\n[feature.gpu.target.linux-64.dependencies]\ntree = '>=2'\n[environments]\ngpu = ['gpu']\n",
		flags: "-e gpu", environment: "p/.pixi/envs/gpu",
		want: []string{"[feature.gpu.dependencies] learn = { version = ==1.0", "[feature.gpu.target.linux-64.dependencies] tree = { version = ==1.0"},
	},
	"pixi-target": {
		text:  "[target.linux-64.dependencies]\nlearn = '>=2'\n[target.unix.dependencies]\ntree = { channel = '$CHANNEL' }\n",
		input: "p/pixi.lock", want: []string{"[target.linux-64.dependencies] learn = { version = ==1.0", "[target.unix.dependencies] tree = { build = h0_0, version = ==1.0, channel ="},
	},
	"pixi-pypi": {
		text: withPython + "[pypi-dependencies]\nvision = '>=3'\nheavy = '*'\nheaders-cu12 = '*'\ntuned = { version = '*', index = '$OTHER' }\n" +
			"[feature.gpu.target.linux-64.pypi-dependencies]\narray-cuda13x = '*'\n[environments]\ndefault = ['gpu']\n",
		want: []string{"vision = ==2.0", "tuned = { version = ==1.0, index =", "linux-64.pypi-dependencies] array-cuda12x = ==2.0"},
	},
	"pixiproject-tables": {
		text: "[tool.pixi.dependencies]\ntree = '>=2'\n[tool.pixi.pypi-dependencies]\nheavy = '>=2'\n[tool.pixi.environments]\ndefault = ['gpu', 'train']\n" +
			projectTable + "dependencies = [\"attention>=2" + onLinux + "\"]\n[project.optional-dependencies]\ngpu = ['vision>=3']\n" +
			"[dependency-groups]\ntrain = ['array-cuda13x']\n",
		want: []string{"tree = { version = ==1.0", "heavy = ==1.0", "dependencies = [attention==1.0" + onLinux, "gpu = [vision==2.0", "train = [array-cuda12x==2.0"},
	},
}

// TestInstallersInEachPlace makes each project with its tool, mends it, syncs it with the tool, and checks it.
func TestInstallersInEachPlace(t *testing.T) {
	folder := t.TempDir()
	for name, place := range places {
		tool, _, _ := strings.Cut(name, "-")
		for mode, applies := range map[string]bool{"printed": false, "applied": true} {
			if err := os.WriteFile(filepath.Join(folder, name+"-"+mode+".txtar"), []byte(place.script(installers[tool], applies)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	runInstallers(t, folder)
}

func (p place) script(tool installer, applies bool) string {
	var out strings.Builder
	line := func(parts ...any) { fmt.Fprintln(&out, parts...) }
	environment, file := cmp.Or(p.environment, tool.environment), "p/"+tool.file
	fix, check := "exits 0 archscan fix "+cmp.Or(p.input, environment)+" --gpu v100 "+p.rules, "archscan check "+environment+" --gpu v100 "+p.rules
	line("publish\nexpand", file)
	line(tool.make, p.flags+"\n"+p.before)
	const readFiles = "exec find p -maxdepth 1 -type f -exec cksum {} +"
	line("exits 1", check, "\n"+readFiles+"\ncp stdout original")
	if applies {
		fix += " --apply --yes\nstdout '^Done'"
	}
	line(fix)
	for _, said := range p.says {
		line("holds stdout", quoted(said))
	}
	if !applies {
		line("cp stdout report\n" + readFiles + "\ncmp stdout original\npaste report")
	}
	line("exits 0", check, "\nis-whole", environment)
	// The file of a request changes only with --apply, and never if the environment was the input.
	if isProject := tool.sync == ""; isProject || applies && p.input != "" {
		for _, wanted := range p.want {
			line("holds", file, quoted(wanted))
		}
		line(p.after)
		line(cmp.Or(tool.sync, tool.make), p.flags)
		line("exits 0", check, "\nis-whole", environment)
	}
	files := map[string]string{tool.file: tool.start + p.text, "poetry.toml": "[virtualenvs]\nin-project = true\n"}
	maps.Copy(files, p.files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		line("-- p/" + name + " --\n" + files[name])
	}
	line("-- packages.txt --" + placePackages)
	return out.String()
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "") + "'" }

// holds looks for a text in a file, however a tool spells it: holds FILE TEXT
func holds(ts *testscript.TestScript, _ bool, args []string) {
	plain := strings.NewReplacer(" ", "", "\n", "", "'", "", `"`, "", `\`, "", "(", "", ")", "", "_", "-").Replace
	if text := ts.ReadFile(args[0]); !strings.Contains(plain(text), plain(args[1])) {
		ts.Fatalf("%s lacks %s:\n%s", args[0], args[1], text)
	}
}
