name: 
channels:
  - conda-forge
dependencies:
  - _openmp_mutex=4.5=20_gnu
  - cuda-version=12.9=h4f385c5_3
  - libcurand=10.3.10.19=h676940d_1
  - libgcc=16.2.0=ha9f2e26_7
  - libgomp=16.2.0=he0feb66_7
  - libstdcxx=16.2.0=h934c35e_7

prefix: "/home/user/envs/e1"
