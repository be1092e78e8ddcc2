// A block takes a tile of x and y through a window's merges, slice after slice. Each node lies in shared
// memory, with as many slices as later nodes need. All have one pitch, so a term is one offset, and a thread
// merges 16 bytes of keys at a time.
#ifndef VOX_CUDA_RANK_EXTREME_TILES_CUH
#define VOX_CUDA_RANK_EXTREME_TILES_CUH

#include "cuda/rank/extremes.cuh"
#include "cuda/runtime/march_grid.cuh"

namespace vox {

constexpr int kMostTileThreads = 1024, kRowsAtOnce = 8;
constexpr int kMostTileNodes = 32, kMostTilePlaces = 200, kMostNeighbours = 8;

struct TileLayout {
  // A term, or where a node is written. It moves on through a ring of slices with each step.
  struct Place {
    int32_t first_byte, slice_bytes;
    int16_t depth, slot;
  };
  enum Terms : uint8_t { kAligned, kNeighbours, kShifted };
  struct Node {
    int16_t first_place, term_count; // its own place follows its terms
    int16_t vectors, first_step;
    int16_t first_thread; // nodes that need not wait for each other take different warps
    Terms terms;
    bool waits;
  };

  int size[2], staged[2], warm_up;
  int pitch; // in bytes
  int node_count, place_count;
  int shared_bytes;
  Node nodes[kMostTileNodes]; // the first is the input
  Place places[kMostTilePlaces];

  // Shared memory starts with the offsets of the staged rows and columns, and then this step's places.
  __host__ __device__ int listed_rows() const {
    return (staged[1] + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce;
  }
  __host__ __device__ int first_place_byte() const { return 8 * (listed_rows() + staged[0]); }
};

template <typename Pixel>
struct TileParams : CodedPass<Pixel> {
  unsigned tiles_across;
  MarchGrid grid;
  TileLayout layout;
};

template <typename Pixel>
class ExtremeTile {
public:
  using Key = std::conditional_t<sizeof(Pixel) == 1, uint16_t, Pixel>;

  __device__ __forceinline__ explicit ExtremeTile(const TileParams<Pixel> &params)
      : params_(params), job_(params.job), layout_(params.layout) {
    const MarchGrid::Run run = params.grid.run_of(blockIdx.x);
    corner_[0] = int64_t{run.tile % params.tiles_across} * layout_.size[0];
    corner_[1] = int64_t{run.tile / params.tiles_across} * layout_.size[1];
    corner_[2] = run.begin;
#pragma unroll
    for (int axis = 0; axis < 2; ++axis)
      size_[axis] = static_cast<int>(vox_min(job_.box.size[axis] - corner_[axis], layout_.size[axis]));
    size_[2] = run.depth;
  }

  __device__ __forceinline__ void run() const {
    if (!job_.wanted.are_in(corner_, size_))
      return;
    const bool meets_outside = list_offsets();
    TileLayout::Place mine = layout_.places[min(thread_index(), layout_.place_count - 1)];
    int input_slot = 0;
#pragma unroll 1
    for (int step = 0; step < size_[2] + layout_.warm_up; ++step) {
      if (thread_index() < layout_.place_count)
        places()[thread_index()] = mine.first_byte + mine.slot * mine.slice_bytes;
      mine.slot = static_cast<int16_t>(mine.slot + 1 == mine.depth ? 0 : mine.slot + 1);
      stage(step, layout_.places[0].first_byte + input_slot * layout_.places[0].slice_bytes, meets_outside);
      input_slot = input_slot + 1 == layout_.places[0].depth ? 0 : input_slot + 1;
#pragma unroll 1
      for (int index = 1; index < layout_.node_count; ++index) {
        const TileLayout::Node &node = layout_.nodes[index];
        if (node.waits)
          __syncthreads();
        if (step >= node.first_step)
          merge(node);
      }
      __syncthreads();
      if (step >= layout_.warm_up)
        store(step - layout_.warm_up);
    }
  }

private:
  struct alignas(16) Vector {
    uint32_t words[4];
  };

  template <typename T>
  static __device__ __forceinline__ T *at(int byte) {
    return reinterpret_cast<T *>(shared_memory<char>() + byte);
  }
  __device__ __forceinline__ int *places() const { return at<int>(layout_.first_place_byte()); }

  // In bytes. Returns whether any lies beyond a constant edge.
  __device__ __forceinline__ bool list_offsets() const {
    const int rows = layout_.listed_rows();
    bool outside = false;
    for (int i = thread_index(); i < rows + layout_.staged[0]; i += thread_count()) {
      const int axis = i < rows, place = axis ? min(i, layout_.staged[1] - 1) : i - rows;
      const int64_t offset =
          offset_along(job_.source, axis, params_.first[axis] + (axis ? corner_[1] : corner_[0]) + place);
      outside |= offset == kOutsideOffset;
      at<int64_t>(0)[i] = offset == kOutsideOffset ? offset : offset * int{sizeof(Pixel)};
    }
    return __syncthreads_or(outside);
  }

  // Calls body for the lane's column, and the first row, of each piece that falls to this warp.
  template <typename Body>
  static __device__ __forceinline__ void each_piece(int width, int height, Body body) {
    const int across = (width + kWarp - 1) / kWarp * kWarp;
    int x = thread_index(), y = 0;
#pragma unroll 1
    for (;; x += thread_count()) {
#pragma unroll 1
      for (; x >= across; x -= across)
        y += kRowsAtOnce;
      if (y >= height)
        return;
      if (x < width)
        body(x, y);
    }
  }

  __device__ __forceinline__ void stage(int step, int first_byte, bool meets_outside) const {
    const int64_t slice = offset_along(job_.source, 2, params_.first[2] + corner_[2] + step);
    const ExtremeCoding<Pixel> &coding = params_.read_as;
    each_piece(layout_.staged[0], layout_.staged[1], [&](int x, int y) {
      const int64_t *rows = at<int64_t>(0) + y, column = at<int64_t>(0)[layout_.listed_rows() + x];
      Pixel keys[kRowsAtOnce];
      if (meets_outside || slice == kOutsideOffset) {
#pragma unroll
        for (int i = 0; i < kRowsAtOnce; ++i)
          keys[i] = slice == kOutsideOffset || column == kOutsideOffset || rows[i] == kOutsideOffset
                        ? static_cast<Pixel>(job_.outside)
                        : load(slice, column + rows[i]);
      } else {
        const char *first = job_.source.origin() + slice * int{sizeof(Pixel)} + column;
#pragma unroll
        for (int i = 0; i < kRowsAtOnce; ++i)
          keys[i] = __ldg(reinterpret_cast<const Pixel *>(first + rows[i]));
      }
      if (sizeof(Pixel) > 1 && coding.infinity) {
#pragma unroll
        for (Pixel &key : keys)
          key = static_cast<Pixel>(coding.float_key(key) ^ coding.flip);
      }
      if (params_.counted.words)
        leave_out(keys, corner_[0] + x, corner_[1] + y, corner_[2] + step);
      char *to = at<char>(first_byte + y * layout_.pitch + x * int{sizeof(Key)});
#pragma unroll
      for (int i = 0; i < kRowsAtOnce; ++i)
        *reinterpret_cast<Key *>(to + i * layout_.pitch) = keys[i] ^ coding.flip;
    });
  }

  __device__ __forceinline__ Pixel load(int64_t slice, int64_t bytes) const {
    return __ldg(reinterpret_cast<const Pixel *>(job_.source.origin() + bytes) + slice);
  }

  // The keys still lack their flip.
  __device__ __forceinline__ void leave_out(Pixel (&keys)[kRowsAtOnce], int64_t x, int64_t y,
                                            int64_t z) const {
    if (x >= params_.counted_size[0])
      return;
    const uint32_t *word = params_.counted.word(x, y, z);
    const auto rows = static_cast<int>(vox_min(params_.counted_size[1] - y, kRowsAtOnce));
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i)
      if (i < rows && !(__ldg(word + i * params_.counted.row) >> (x & (kWarp - 1)) & 1))
        keys[i] = params_.read_as.flip;
  }

  static __device__ __forceinline__ void raise(Vector &highest, const uint32_t *words) {
    if constexpr (sizeof(Key) == 8) {
#pragma unroll
      for (int i = 0; i < 4; i += 2)
        if ((uint64_t{words[i + 1]} << 32 | words[i]) >
            (uint64_t{highest.words[i + 1]} << 32 | highest.words[i]))
          highest.words[i] = words[i], highest.words[i + 1] = words[i + 1];
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        highest.words[i] =
            sizeof(Key) == 2 ? __vmaxu2(highest.words[i], words[i]) : max(highest.words[i], words[i]);
    }
  }

  // By the vector that starts this many bits into the words.
  static __device__ __forceinline__ void raise(Vector &highest, const uint32_t *words, unsigned bits) {
    uint32_t shifted[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      shifted[i] = sizeof(Key) == 2 ? __funnelshift_r(words[i], words[i + 1], bits) : words[i];
    raise(highest, shifted);
  }

  static __device__ __forceinline__ void read(uint32_t *words, int byte) {
    const Vector vector = *at<Vector>(byte);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      words[i] = vector.words[i];
  }

  static __device__ __forceinline__ Vector merge_aligned(const int *terms, int count, int byte) {
    Vector highest = *at<Vector>(terms[0] + byte);
    int term = 1;
#pragma unroll 2
    for (; term + 1 < count; term += 2) {
      const Vector first = *at<Vector>(terms[term] + byte), second = *at<Vector>(terms[term + 1] + byte);
      raise(highest, first.words);
      raise(highest, second.words);
    }
    if (term < count)
      raise(highest, Vector(*at<Vector>(terms[term] + byte)).words);
    return highest;
  }

  static __device__ __forceinline__ Vector merge_neighbours(const int *terms, int count, int byte) {
    constexpr int kLanes = sizeof(Vector) / sizeof(Key);
    uint32_t words[4 * (kMostNeighbours / kLanes + 1)];
    read(words, terms[0] + byte);
    Vector highest = {{words[0], words[1], words[2], words[3]}};
#pragma unroll
    for (int term = 1; term < kMostNeighbours; ++term) {
      if (term >= count)
        break;
      if (term % kLanes == 1)
        read(words + 4 * (term / kLanes + 1), terms[0] + byte + 16 * (term / kLanes + 1));
      raise(highest, words + term * sizeof(Key) / 4, term % 2 * 16);
    }
    return highest;
  }

  static __device__ __forceinline__ Vector merge_shifted(const int *terms, int count, int byte) {
    Vector highest = {};
#pragma unroll 2
    for (int term = 0; term < count; ++term) {
      const int place = terms[term], skew = place & 15;
      uint32_t words[8];
      read(words, place - skew + byte);
      if (skew == 0) {
        raise(highest, words);
        continue;
      }
      read(words + 4, place - skew + byte + 16);
      with_constant<3>(skew / 4, [&](auto word) { raise(highest, words + word, 8 * skew); });
    }
    return highest;
  }

  __device__ __forceinline__ void merge(const TileLayout::Node &node) const {
    const int first = 16 * ((thread_index() - node.first_thread) & (thread_count() - 1));
    if (first >= 16 * node.vectors)
      return;
    const int *terms = places() + node.first_place, count = node.term_count, own = terms[count];
    const auto by = [&](auto merge_terms) {
#pragma unroll 1
      for (int byte = first; byte < 16 * node.vectors; byte += 16 * thread_count())
        *at<Vector>(own + byte) = merge_terms(byte);
    };
    if (node.terms == TileLayout::kAligned)
      by([&](int byte) { return merge_aligned(terms, count, byte); });
    else if (node.terms == TileLayout::kNeighbours)
      by([&](int byte) { return merge_neighbours(terms, count, byte); });
    else
      by([&](int byte) { return merge_shifted(terms, count, byte); });
  }

  __device__ __forceinline__ void store(int z) const {
    const int first_byte = layout_.places[layout_.place_count - 1].first_byte;
    const ExtremeCoding<Pixel> &coding = params_.written_as;
    const int64_t corner = job_.sink.offset(corner_[0], corner_[1], corner_[2] + z);
    each_piece(size_[0], size_[1], [&](int x, int y) {
      const char *from = at<char>(first_byte + y * layout_.pitch + x * int{sizeof(Key)});
      Pixel pixels[kRowsAtOnce];
#pragma unroll
      for (int i = 0; i < kRowsAtOnce; ++i)
        pixels[i] =
            y + i < size_[1]
                ? static_cast<Pixel>(*reinterpret_cast<const Key *>(from + i * layout_.pitch) ^ coding.flip)
                : 0;
      if (sizeof(Pixel) > 1 && coding.infinity) {
#pragma unroll
        for (Pixel &pixel : pixels)
          pixel = coding.float_pixel(pixel ^ coding.flip);
      }
      job_.put_line(corner + x * job_.sink.stride[0] + y * job_.sink.stride[1], job_.sink.stride[1], pixels,
                    0, size_[1] - y);
    });
  }

  const TileParams<Pixel> &params_;
  const MedianJob &job_;
  const TileLayout &layout_;
  int64_t corner_[3] = {}; // in the job's box
  int size_[3] = {};
};

} // namespace vox

#endif
