name: archscan
description: Check that CUDA code was built for the promised architectures, and will run on the named GPUs.

inputs:
  paths:
    description: What to check, one path or pattern a line.
    required: true
  require:
    description: The architectures that were promised, such as 7.5;8.0;9.0+PTX, or "declared".
  gpu:
    description: The GPUs to judge for, such as t4,a100,h100.
  driver:
    description: Their driver, or the CUDA version that it supports.
  fail-on:
    description: The mildest status that fails the job. It is fail, partial, jit or never.
  policy:
    description: A policy file. By default, archscan.toml or pyproject.toml is found.
  args:
    description: Further arguments of archscan check, one a line.
  working-directory:
    description: The folder to run in.
    default: "."
  archscan:
    description: The path of the archscan program or of its wheel. By default it is built from this action's own source, with the runner's Go.

outputs:
  exit-code:
    description: 0 for a pass, 1 for a finding and 2 for no answer.
    value: ${{ steps.check.outputs.exit-code }}
  json:
    description: The path of the report in JSON. A later step can pass it to archscan as an input.
    value: ${{ steps.check.outputs.json }}

# Inputs reach the scripts only through variables, so that none of them is ever run.
runs:
  using: composite
  steps:
    - id: install
      name: Get archscan
      shell: bash
      env:
        INPUT_ARCHSCAN: ${{ inputs.archscan }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/archscan.XXXXXX")
        case $INPUT_ARCHSCAN in
          "")
            if ! command -v go >/dev/null; then
              echo "::error title=archscan::This runner has no Go. Set it up first, or give the archscan input."
              exit 2
            fi
            CGO_ENABLED=0 GOOS='' GOARCH='' GOWORK=off GOTOOLCHAIN=auto \
              go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$folder/" ./cmd/archscan
            ;;
          *.whl)
            python3 -m zipfile -e "$INPUT_ARCHSCAN" "$folder/wheel"
            cp "$folder"/wheel/*.data/scripts/archscan* "$folder/"
            ;;
          *)
            cp -- "$(type -P -- "$INPUT_ARCHSCAN" || echo "$INPUT_ARCHSCAN")" "$folder/archscan"
            ;;
        esac
        chmod +x "$folder"/archscan*
        echo "folder=$folder" >>"$GITHUB_OUTPUT"

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_GPU: ${{ inputs.gpu }}
        INPUT_DRIVER: ${{ inputs.driver }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        args=(--format github --report "markdown=$FOLDER/summary.md" --report "json=$FOLDER/report.json")
        add_flag() { if [ -n "$2" ]; then args+=("--$1=$2"); fi; }
        add_lines() {
          while read -r line; do
            if [ -n "$line" ]; then args+=("$line"); fi
          done <<<"${1//$'\r'/}"
        }
        add_flag require "$INPUT_REQUIRE"
        add_flag gpu "$INPUT_GPU"
        add_flag driver "$INPUT_DRIVER"
        add_flag fail-on "$INPUT_FAIL_ON"
        add_flag policy "$INPUT_POLICY"
        add_lines "$INPUT_ARGS"
        args+=(--)
        flags=${#args[@]}
        add_lines "$INPUT_PATHS"

        code=0
        if [ "${#args[@]}" -eq "$flags" ]; then
          echo "::error title=archscan::The paths input is empty."
          code=2
        else
          "$FOLDER/archscan" check "${args[@]}" || code=$?
        fi
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        if [ -f "$FOLDER/summary.md" ]; then
          echo "json=$FOLDER/report.json" >>"$GITHUB_OUTPUT"
          # GitHub drops a summary of more than 1 MiB. The answer and the table come first.
          head -c 1000000 "$FOLDER/summary.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        exit "$code"
