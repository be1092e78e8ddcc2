#include "cpu/merger.h"

/* The result needs a single row. */
static int64_t rows_of(const vox_merges *merges, int32_t node, int64_t height) {
  return node == merges->node_count - 1 ? 1 : height + merges->nodes[node].margin[1];
}

void vox_merger_lay_out(vox_merger *merger, vox_arena *arena, const int64_t size[3]) {
  const vox_merges *merges = merger->merges;
  int64_t rows = 0, most_terms = 0;
  for (int32_t node = 0; node < merges->node_count; ++node) {
    rows += rows_of(merges, node, size[1]) * merges->nodes[node].depth;
    most_terms = vox_max(most_terms, merges->nodes[node].term_count);
  }
  merger->rings = vox_arena_take(arena, merges->node_count, sizeof *merger->rings);
  merger->parts = vox_arena_take(arena, most_terms, sizeof *merger->parts);
  /* A shifted row is read into the next one. */
  merger->rows = vox_arena_take(arena, rows + 1, (size_t)merger->row_bytes);
}

static char *slice_of(const vox_merger *merger, int32_t node, int64_t z, int64_t height) {
  return merger->rings[node] +
         z % merger->merges->nodes[node].depth * rows_of(merger->merges, node, height) * merger->row_bytes;
}

static void merge_row(const vox_merger *merger, char *row, int32_t terms, int64_t y, int64_t count) {
  vox_part whole = {row, 0};
  for (int32_t first = 0; first < terms; first += VOX_MOST_MERGED - 1) {
    vox_part group[VOX_MOST_MERGED];
    int taken = 0;
    double samples = 0;
    for (const vox_part *part = merger->parts + first; taken < vox_min(terms - first, VOX_MOST_MERGED - 1);
         ++part) {
      group[taken++] = (vox_part){(const char *)part->row + y * merger->row_bytes, part->samples};
      samples += part->samples;
    }
    group[taken] = whole;
    merger->merge(merger->method, row, group, taken + (first > 0), count);
    whole.samples += samples;
  }
}

/* Returns false once the run is cancelled. */
static bool make_slice(const vox_merger *merger, vox_cpu_tile *tile, int32_t index, int64_t z) {
  const vox_merges *merges = merger->merges;
  const vox_merge_node *node = &merges->nodes[index];
  const int64_t *size = tile->job.box.size;
  const bool is_result = index == merges->node_count - 1;
  for (int32_t i = 0; i < node->term_count; ++i) {
    const vox_merge_term *term = &merges->terms[node->first_term + i];
    merger->parts[i] = (vox_part){slice_of(merger, term->node, z + term->at[2], size[1]) +
                                      term->at[1] * merger->row_bytes + term->at[0] * merger->step,
                                  merges->nodes[term->node].voxels};
  }
  char *slice = slice_of(merger, index, z, size[1]);
  for (int64_t y = 0; y < size[1] + node->margin[1]; ++y) {
    char *row = slice + (is_result ? 0 : y * merger->row_bytes);
    if (index == 0)
      merger->load(merger->method, row, y, z);
    else
      merge_row(merger, row, node->term_count, y, size[0] + node->margin[0]);
    if (is_result)
      merger->finish(merger->method, row, y, z);
  }
  return vox_count_rows(tile, is_result ? size[1] : 0);
}

void vox_merger_run(const vox_merger *merger, vox_cpu_tile *tile) {
  const vox_merges *merges = merger->merges;
  const int64_t *size = tile->job.box.size;
  char *ring = merger->rows;
  for (int32_t node = 0; node < merges->node_count; ++node) {
    merger->rings[node] = ring;
    ring += rows_of(merges, node, size[1]) * merges->nodes[node].depth * merger->row_bytes;
  }
  for (int64_t time = 0; time < size[2] + merges->nodes[merges->node_count - 1].lag; ++time)
    for (int32_t index = 0; index < merges->node_count; ++index) {
      const vox_merge_node *node = &merges->nodes[index];
      const int64_t z = time - node->lag;
      if (z >= node->first_slice && z < size[2] + node->margin[2] && !make_slice(merger, tile, index, z))
        return;
    }
}
