// Only 8.0 has every kernel, and a body in each but idle.
struct __attribute__((aligned(8))) Pair { int a, b; };
extern "C" __attribute__((global)) void always(Pair p, int *x) { *x = p.a + p.b; }
extern "C" __attribute__((global)) void idle() {}
#if __CUDA_ARCH__ == 800
extern "C" __attribute__((global)) void ampere(int *x) { *x = 1; }
extern "C" __attribute__((global)) void returns(int *x) { *x = 2; }
extern "C" __attribute__((global)) void traps(int *x) { *x = 3; }
#else
extern "C" __attribute__((global)) void returns(int *x) {}
extern "C" __attribute__((global)) void traps(int *x) { asm volatile("trap;"); }
#endif
