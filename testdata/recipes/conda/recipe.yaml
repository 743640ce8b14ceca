package:
  name: scale
  version: "1.0"

source:
  path: ../scale.cu

build:
  script:
    - mkdir -p $PREFIX/lib
    - nvcc -shared -Xcompiler -fPIC ${{ env.get("GENCODE") }} scale.cu -o $PREFIX/lib/libscale.so

requirements:
  build:
    - gxx_linux-64 13.*
    - cuda-nvcc 12.9.*
  run_constraints:
    - __cuda_arch >=7.5

tests:
  - requirements:
      run: [archscan]
    script:
      - archscan check $PREFIX/lib/libscale.so --require '75-real;80-real;90'
