# From the root of a clone (--experimental is for load_from_file):
#   rattler-build build --experimental --recipe packaging/conda --channel conda-forge --output-dir dist/conda

package:
  name: archscan
  version: ${{ load_from_file("../../internal/version/VERSION") | trim }}

source:
  path: ../..

build:
  number: 0
  script: build.sh
  # Elsewhere there is no NVML to gain: use the wheel or a release archive.
  skip: not linux

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - ${{ compiler("go-cgo") }}
    - python >=3.8
  # Only glibc is linked. Asking for a new libgcc would disturb the old environments that archscan is installed to check.
  ignore_run_exports:
    by_name:
      - libgcc
      - libgcc-ng

tests:
  - package_contents:
      bin:
        - archscan
      files:
        - share/man/man1/archscan.1
        - share/bash-completion/completions/archscan
        - share/zsh/site-functions/_archscan
        - share/fish/vendor_completions.d/archscan.fish
  - script: test.sh
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
    files:
      source:
        - testdata/demo/
        - internal/host/gpu/testdata/fake_nvml.c

about:
  summary: Predict whether the CUDA code in libraries, packages and environments will run on a GPU
  license: Apache-2.0
  license_file:
    - LICENSE
    - THIRD-PARTY-LICENSES.txt
