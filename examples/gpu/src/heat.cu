// One implicit step of the heat equation on an insulated plate: (1 + 4a) u - a neighbours(u) = start.

constexpr double A = 25.0;

__device__ double neighbours(const double* u, int side, int i) {
    int x = i % side, y = i / side;
    return u[x > 0 ? i - 1 : i] + u[x < side - 1 ? i + 1 : i]
         + u[y > 0 ? i - side : i] + u[y < side - 1 ? i + side : i];
}

extern "C" __global__ void jacobi(double* next, const double* u, const double* start, int side) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < side * side) next[i] = (start[i] + A * neighbours(u, side, i)) / (1 + 4 * A);
}

// Adds the squares of the residual to `sum`.
extern "C" __global__ void residual(double* sum, const double* u, const double* start, int side) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double r = i < side * side ? start[i] + A * neighbours(u, side, i) - (1 + 4 * A) * u[i] : 0;
    double square = r * r;
    for (int lanes = 16; lanes > 0; lanes /= 2) square += __shfl_down_sync(~0u, square, lanes);
    if (threadIdx.x % 32 == 0 && square > 0) atomicAdd(sum, square);
}
