// Each block computes one square tile of c = a * b, staging tiles of a and b in shared memory.
// a is m by n, b is n by k, and all are stored by rows.
template <class T, int Tile>
__global__ void __launch_bounds__(Tile* Tile)
    matmul(const T* a, const T* b, T* c, unsigned m, unsigned n, unsigned k) {
  __shared__ T a_tile[Tile][Tile], b_tile[Tile][Tile];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const size_t row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;

  // Threads outside the matrix stay, because the barriers need them.
  T sum = 0;
  for (size_t first = 0; first < n; first += Tile) {
    a_tile[y][x] = row < m && first + x < n ? a[row * n + first + x] : 0;
    b_tile[y][x] = first + y < n && column < k ? b[(first + y) * k + column] : 0;
    __syncthreads();  // Shows both tiles to the whole block.
    for (int i = 0; i < Tile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();  // Every thread has read the tiles.
  }
  if (row < m && column < k) c[row * k + column] = sum;
}
