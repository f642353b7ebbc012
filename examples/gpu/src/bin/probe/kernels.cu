// Kernels that only take time. Their names say which range they belong under.

__device__ unsigned long long now() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

#define SPIN(name) \
    extern "C" __global__ void name(unsigned long long ns) { \
        if (ns > 0) for (auto end = now() + ns; now() < end;) {} \
    }

SPIN(spin)
SPIN(in_global)
SPIN(in_domain)
SPIN(in_function)
SPIN(in_hot_global)
SPIN(in_hot_domain)
SPIN(in_outer)

extern "C" __global__ void crash(unsigned long long) { __trap(); }
