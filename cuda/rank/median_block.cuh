// What the network kernels share. A block stages its keys in shared memory, a thread runs the network on one
// cell (a tile of outputs) at a time, and the medians go back through shared memory, so that reads and writes
// are coalesced at any alignment. Packed, each word holds two 16-bit keys, a block's width apart.
#ifndef VOX_CUDA_RANK_MEDIAN_BLOCK_CUH
#define VOX_CUDA_RANK_MEDIAN_BLOCK_CUH

#include "cuda/rank/median.cuh"

namespace vox {

constexpr int kNetworkThreads = 128;

constexpr __host__ __device__ int log2_of(int power) { return power > 1 ? 1 + log2_of(power / 2) : 0; }

// A row's keys are grouped by their place in a cell, so that neighbouring threads read neighbouring words.
// Sizes are kept as shifts, since the driver's compiler would not fold a division by them.
struct BlockLayout {
  int window[3], tile_bits[3], cell_bits[3];

  // The numbers of cells are powers of two.
  static constexpr __host__ __device__ BlockLayout of(const vox_network_shape &shape, int x, int y, int z) {
    return {{shape.window[0], shape.window[1], shape.window[2]},
            {log2_of(shape.tile[0]), log2_of(shape.tile[1]), log2_of(shape.tile[2])},
            {log2_of(x), log2_of(y), log2_of(z)}};
  }

#define VOX_LAYOUT constexpr __host__ __device__ int
  VOX_LAYOUT tile(int axis) const { return 1 << tile_bits[axis]; }
  VOX_LAYOUT cells(int axis) const { return 1 << cell_bits[axis]; }
  VOX_LAYOUT size(int axis) const { return cells(axis) << tile_bits[axis]; }
  VOX_LAYOUT staged(int axis) const { return size(axis) + window[axis] - 1; }
  VOX_LAYOUT rows() const { return staged(1) * staged(2); }
  VOX_LAYOUT group() const { return (staged(0) + tile(0) - 1) >> tile_bits[0]; }
  VOX_LAYOUT pitch() const { return group() * tile(0); }
  VOX_LAYOUT key_at(int x, int y, int z) const {
    return (x & (tile(0) - 1)) * group() + (x >> tile_bits[0]) + (y + z * staged(1)) * pitch();
  }
  VOX_LAYOUT median_at(int x, int y, int z) const {
    return (x & (tile(0) - 1)) * cells(0) + (x >> tile_bits[0]) + (y + z * size(1)) * size(0);
  }
  // Shared memory, in words: each row's offset in the source, the keys, and the medians.
  VOX_LAYOUT first_key() const { return 2 * rows(); }
  VOX_LAYOUT first_median() const { return first_key() + rows() * pitch(); }
  VOX_LAYOUT words() const { return first_median() + size(0) * size(1) * size(2); }
#undef VOX_LAYOUT
};

// For a network that lives in registers.
constexpr __host__ __device__ BlockLayout layout_for_registers(const vox_network_shape &shape) {
  // A small network takes several cells per thread, to repay a block's fixed costs.
  const bool small = shape.window[0] * shape.window[1] * shape.window[2] <= 27;
  if (shape.window[2] == 1)
    return BlockLayout::of(shape, 64 / shape.tile[0], small ? 32 / shape.tile[1] : 2 * shape.tile[0], 1);
  const int layer = 32 / shape.tile[0] * (8 / shape.tile[1]);
  return BlockLayout::of(shape, 32 / shape.tile[0], 8 / shape.tile[1],
                         small ? 8 / shape.tile[2] : (kNetworkThreads + layer - 1) / layer);
}

// As many as leave a network its registers.
constexpr int resident_network_blocks(int slots) {
  return std::clamp(65536 / kNetworkThreads / (slots + 16), 2, 8);
}

constexpr int kMostRowsAtOnce = 20;

// A column's rows per thread, in even batches.
constexpr __host__ __device__ int batch_of(const BlockLayout &layout) {
  const int rows = (layout.rows() * layout.size(0) + kNetworkThreads - 1) / kNetworkThreads;
  const int batches = (rows + kMostRowsAtOnce - 1) / kMostRowsAtOnce;
  return (rows + batches - 1) / batches;
}

// A kernel takes these as parameters, so that its multiply-adds are not folded away.
struct Factors {
  uint32_t one = 1, minus_one = UINT32_MAX;
};

template <bool Packed>
__device__ __forceinline__ uint32_t lower_key(uint32_t a, uint32_t b) {
  return Packed ? __vminu2(a, b) : min(a, b);
}

template <bool Packed>
__device__ __forceinline__ uint32_t higher_key(uint32_t a, uint32_t b) {
  return Packed ? __vmaxu2(a, b) : max(a, b);
}

// What a kernel may know as constants, so that it holds no code for anything else.
struct BlockTraits {
  int pixel_bytes;
  bool has_constant_edge, converts;
  int batch;               // of loads that a thread has in flight
  const uint32_t *members; // null for a box

  static __host__ __device__ BlockTraits of(const MedianJob &job, int batch,
                                            const uint32_t *members = nullptr) {
    return {job.source.bytes, job.source.boundary == VOX_BOUNDARY_CONSTANT, job.sink.type != job.source.type,
            batch, members};
  }
};

// The traits' batch is at most Batch.
template <bool Packed, int Batch>
class NetworkBlock {
public:
  static constexpr int kHalves = Packed ? 2 : 1;

  __device__ __forceinline__ NetworkBlock(const MedianJob &job, const BlockLayout &layout,
                                          const BlockTraits &traits)
      : job_(job), layout_(layout), traits_(traits) {
    unsigned index = blockIdx.x;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const auto count = static_cast<unsigned>(job.blocks[axis]);
      corner_[axis] = int64_t{axis < 2 ? index % count : index} * layout.size(axis) * (axis ? 1 : kHalves);
      first_[axis] = job.box.start[axis] + corner_[axis] - layout.window[axis] / 2;
      index /= count;
    }
  }

  // Calls run_cell with the cell's first key and first median.
  template <typename RunCell>
  __device__ __forceinline__ void run(RunCell run_cell) const {
    // Where all are wanted, nothing is computed here that would then hold a register through the network.
    if (job_.wanted.bits.words &&
        !job_.wanted.are_in(corner_, {left(0), min(left(1), layout_.size(1)), min(left(2), layout_.size(2))}))
      return;
    const bool holds_nan = stage();
    const int *cell_bits = layout_.cell_bits, *tile_bits = layout_.tile_bits;
#pragma unroll 1
    for (int cell = thread_index(); cell < 1 << (cell_bits[0] + cell_bits[1] + cell_bits[2]);
         cell += kNetworkThreads) {
      const int x = cell & (layout_.cells(0) - 1), y = (cell >> cell_bits[0] & (layout_.cells(1) - 1))
                                                       << tile_bits[1];
      const int z = cell >> (cell_bits[0] + cell_bits[1]) << tile_bits[2];
      if (corner_[1] + y < job_.box.size[1] && corner_[2] + z < job_.box.size[2])
        run_cell(keys() + x + layout_.key_at(0, y, z), medians() + x + layout_.median_at(0, y, z));
    }
    __syncthreads();
    if (holds_nan || traits_.converts)
      store_slowly(holds_nan);
    else
      with_pixel([&](auto pixel) { store<decltype(pixel)>(); });
  }

private:
  __device__ __forceinline__ uint32_t *keys() const {
    return shared_memory<uint32_t>() + layout_.first_key();
  }
  __device__ __forceinline__ uint32_t *medians() const {
    return shared_memory<uint32_t>() + layout_.first_median();
  }
  __device__ __forceinline__ uint32_t packed_flip() const {
    return static_cast<uint32_t>(job_.code.flip) * 0x10001;
  }

  template <typename Body>
  __device__ __forceinline__ void with_pixel(Body body) const {
    if (traits_.pixel_bytes == 1)
      body(uint8_t{});
    else if (Packed || traits_.pixel_bytes == 2)
      body(uint16_t{});
    else
      body(uint32_t{});
  }

  // Beyond a constant edge this reads some other voxel, which fill_outside replaces.
  __device__ __forceinline__ int64_t byte_offset(int axis, int i) const {
    const Source &source = job_.source;
    return vox_max(source.locate(axis, first_[axis] + i), 0) * source.stride[axis] * source.bytes;
  }

  // Returns whether any key is a NaN.
  __device__ __forceinline__ bool stage() const {
    for (int row = thread_index(); row < layout_.rows(); row += kNetworkThreads)
      shared_memory<int64_t>()[row] =
          byte_offset(1, row % layout_.staged(1)) + byte_offset(2, row / layout_.staged(1));
    __syncthreads();
    bool nan = false;
    with_pixel([&](auto pixel) {
      nan = stage_columns<decltype(pixel), Batch>(0, layout_.size(0), traits_.batch);
      nan |= stage_columns<decltype(pixel), (Batch + 3) / 4>(layout_.size(0), layout_.window[0] - 1,
                                                             (traits_.batch + 3) / 4);
    });
    if (traits_.has_constant_edge)
      nan |= fill_outside();
    if constexpr (!Packed)
      return __syncthreads_or(nan);
    __syncthreads();
    return false;
  }

  // As a shift: the power of two that spans this many columns, or all threads.
  static __device__ __forceinline__ int threads_across(int columns) {
    int bits = 1;
#pragma unroll
    for (int across = 2; across < kNetworkThreads; across *= 2)
      bits += columns > across;
    return bits;
  }

  // A thread keeps to one column, and has `batch` loads in flight.
  template <typename Pixel, int Rows>
  __device__ __forceinline__ bool stage_columns(int first, int count, int batch) const {
    const int across_bits = threads_across(count), across = 1 << across_bits;
    const int down = kNetworkThreads >> across_bits, rows = layout_.rows();
    bool nan = false;
#pragma unroll 1
    for (int x = first + (thread_index() & (across - 1)); x < first + count; x += across) {
      const char *columns[kHalves];
#pragma unroll
      for (int half = 0; half < kHalves; ++half)
        columns[half] = job_.source.origin() + byte_offset(0, x + half * layout_.size(0));
#pragma unroll 1
      for (int top = thread_index() >> across_bits; top < rows; top += batch * down) {
        uint32_t pixels[Rows][kHalves] = {};
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
          if (i >= batch)
            continue;
          const int64_t offset = shared_memory<int64_t>()[min(top + i * down, rows - 1)];
#pragma unroll
          for (int half = 0; half < kHalves; ++half)
            pixels[i][half] = __ldg(reinterpret_cast<const Pixel *>(columns[half] + offset));
        }
        uint32_t *to = keys() + layout_.key_at(x, top, 0);
#pragma unroll
        for (int i = 0; i < Rows; ++i, to += down * layout_.pitch()) {
          const uint32_t pixel = pixels[i][0];
          nan |= !Packed && sizeof(Pixel) > 1 && job_.is_nan(pixel);
          const uint32_t key =
              Packed ? (pixel + (pixels[i][kHalves - 1] << 16)) ^ packed_flip() : job_.key_of(pixel);
          if (i < batch && top + i * down < rows)
            *to = key;
        }
      }
    }
    return nan;
  }

  __device__ __forceinline__ bool is_outside(int axis, int i) const {
    return static_cast<uint64_t>(first_[axis] + i) >= static_cast<uint64_t>(job_.source.axis[axis].extent);
  }

  __device__ __forceinline__ bool fill_outside() const {
    const int width = layout_.staged(0), height = layout_.staged(1);
    if (!is_outside(0, 0) && !is_outside(0, width - 1 + (kHalves - 1) * layout_.size(0)) &&
        !is_outside(1, 0) && !is_outside(1, height - 1) && !is_outside(2, 0) &&
        !is_outside(2, layout_.staged(2) - 1))
      return false;
    __syncthreads();
    const auto pixel = static_cast<uint32_t>(job_.outside);
#pragma unroll 1
    for (int row = thread_index(); row < layout_.rows(); row += kNetworkThreads) {
      const bool is_whole = is_outside(1, row % height) || is_outside(2, row / height);
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        const auto fill = [&](int x) {
          uint32_t &key = keys()[layout_.key_at(x, row, 0)];
          key = (Packed ? key & 0xFFFF0000 >> 16 * half : 0) | job_.key_of(pixel) << 16 * half;
        };
        const int64_t left = first_[0] + half * layout_.size(0);
        const int begin = is_whole ? width : static_cast<int>(vox_min(vox_max(-left, 0), width));
        const int end = static_cast<int>(vox_max(vox_min(job_.source.axis[0].extent - left, width), begin));
#pragma unroll 1
        for (int i = 0; i < width - (end - begin); ++i)
          fill(i < begin ? i : i + end - begin);
      }
    }
    return job_.is_nan(pixel);
  }

  __device__ __forceinline__ int left(int axis) const {
    return static_cast<int>(vox_min(job_.box.size[axis] - corner_[axis], kHalves * layout_.size(axis)));
  }

  template <typename Pixel>
  __device__ __forceinline__ void store() const {
    const Sink &sink = job_.sink;
    const int width = layout_.size(0), across_bits = threads_across(width), across = 1 << across_bits;
    const int down = kNetworkThreads >> across_bits, top = thread_index() >> across_bits,
              height = min(left(1), layout_.size(1));
#pragma unroll 1
    for (int x = thread_index() & (across - 1); x < min(width, left(0)); x += across) {
      const bool has_second = Packed && x + width < left(0);
#pragma unroll 1
      for (int z = 0; z < min(left(2), layout_.size(2)); ++z) {
        Pixel *to =
            static_cast<Pixel *>(sink.data) + sink.offset(corner_[0] + x, corner_[1] + top, corner_[2] + z);
        const uint32_t *from = medians() + layout_.median_at(x, top, z);
#pragma unroll 8
        for (int y = 0; y < layout_.size(1); y += down, from += down * width, to += down * sink.stride[1]) {
          if (top + y >= height)
            continue;
          const uint32_t pixel = Packed ? *from ^ packed_flip() : job_.pixel_of(*from);
          *to = static_cast<Pixel>(pixel);
          if (has_second)
            to[width * sink.stride[0]] = static_cast<Pixel>(pixel >> 16);
        }
      }
    }
  }

  __device__ __forceinline__ bool window_holds_nan(int x, int y, int z) const {
    const int *window = layout_.window;
    bool nan = false;
#pragma unroll 1
    for (int i = 0; i < window[0] * window[2] && !nan; ++i) {
      const uint32_t *column = keys() + layout_.key_at(x + i % window[0], y, z + i / window[0]);
#pragma unroll 1
      for (int row = 0; row < window[1]; ++row) {
        const int voxel = i % window[0] + window[0] * (row + window[1] * (i / window[0]));
        nan |= job_.is_nan(job_.pixel_of(column[row * layout_.pitch()])) &&
               (!traits_.members || traits_.members[voxel / kWarp] >> voxel % kWarp & 1);
      }
    }
    return nan;
  }

  __device__ __forceinline__ void store_slowly(bool holds_nan) const {
    const int width = layout_.size(0), height = layout_.size(1);
#pragma unroll 1
    for (int i = thread_index(); i < kHalves * width * height * layout_.size(2); i += kNetworkThreads) {
      const int x = i % (kHalves * width), y = i / (kHalves * width) % height,
                z = i / (kHalves * width * height);
      if (x >= left(0) || y >= left(1) || z >= left(2))
        continue;
      const uint32_t word = medians()[layout_.median_at(x % width, y, z)];
      const uint32_t pixel = job_.pixel_of(Packed ? word >> x / width * 16 & 0xFFFF : word);
      job_.store(job_.sink.offset(corner_[0] + x, corner_[1] + y, corner_[2] + z),
                 holds_nan && window_holds_nan(x, y, z) ? job_.nan : pixel);
    }
  }

  const MedianJob &job_;
  const BlockLayout layout_;
  const BlockTraits traits_;
  int64_t corner_[3] = {}; // in the job's box
  int64_t first_[3] = {};  // in the image, of the first window
};

// Before compute capability 9.0, a packed minimum takes five instructions.
inline bool packs(const vox_cuda_launch &launch) {
  return launch.limits.has_packed_minimum && vox_type_size(launch.job.inputs[0].type) <= 2 &&
         !vox_type_is_half(launch.job.inputs[0].type);
}

inline MedianJob network_job(const vox_cuda_launch &launch, const BlockLayout &layout) {
  return {launch, {layout.size(0) * (packs(launch) ? 2 : 1), layout.size(1), layout.size(2)}};
}

} // namespace vox

#endif
