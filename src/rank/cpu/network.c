/* One rank by a network, with each lane of a vector on a tile of its own. A block's keys are dealt into a
 * plane per position within the tile, so that one input of neighbouring tiles is contiguous. Lanes run on
 * from one row of tiles into the next, so narrow images fill them too. */
#include "rank/cpu/rows.h"
#include "rank/networks/compiled.h"

enum {
  STAGED_BYTES = 32 << 10, /* or what the window needs */
  ROW_BYTES = 4 << 10,
  DEEPEST_BLOCK = 8,
  CACHE_LINE = 64
};

typedef struct workspace {
  vox_rank_rows rows;
  const vox_network_shape *shape;
  const vox_network *general;
  int64_t block[3];
  int64_t pitch[3]; /* between neighbouring tiles in a plane */
  int64_t lanes, key_plane, median_plane;
  vox_planes one_place;
  char *keys, *slots, *medians;
  int64_t *inputs; /* from the keys' start, for the first tile */
  vox_exchange *steps;
} workspace;

static void choose_block(workspace *w, const int64_t size[3], int64_t place_size) {
  const int *window = w->shape->window, *tile = w->shape->tile;
  const int64_t depth = window[2] > 1 ? vox_max(DEEPEST_BLOCK, window[2] - 1) : 1;
  w->block[2] = vox_round_up(vox_even_block(size[2], depth), tile[2]);
  const int64_t places = ROW_BYTES / (depth > 1 ? 2 : 1) / place_size;
  w->block[0] = vox_round_up(vox_even_block(size[0], vox_max(places, 4 * window[0])), tile[0]);
  const int64_t layer_bytes = (w->block[0] + window[0]) * (w->block[2] + window[2] - 1) * place_size;
  w->block[1] =
      vox_round_up(vox_even_block(size[1], vox_max(STAGED_BYTES / layer_bytes, 6 * window[1])), tile[1]);
}

/* Has room for the lanes that overrun it, and keeps planes out of each other's cache sets. */
static int64_t plane_size(const workspace *w, int64_t keys) {
  return vox_round_up(keys + w->lanes + VOX_ROW_PADDING, 2 * w->lanes) + 3 * CACHE_LINE / w->rows.key_size;
}

static int input_count(const vox_network_shape *shape) {
  return vox_tile_reach(shape, 0) * vox_tile_reach(shape, 1) * vox_tile_reach(shape, 2);
}

static const vox_chosen_network *network_of(const vox_plan *plan) {
  return &((const vox_rank_operation *)plan->operation)->cpu;
}

static const vox_network_shape *shape_of(const vox_chosen_network *chosen) {
  return chosen->general ? &chosen->general->shape : &vox_cpu_networks[chosen->compiled];
}

static void lay_out(workspace *w, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                    int64_t items) {
  const size_t key_size = vox_type_size(plan->input_types[0]);
  w->general = network_of(plan)->general;
  w->shape = shape_of(network_of(plan));
  choose_block(w, size, (int64_t)key_size * plan->row_items);
  vox_rank_lay_out(&w->rows, arena, plan, w->block);

  int64_t cells = items;
  for (int axis = 0; axis < 3; ++axis) {
    w->pitch[axis] = cells;
    cells *= vox_divide_up(w->block[axis] + w->shape->window[axis] - 1, w->shape->tile[axis]);
  }
  const int outputs = vox_network_outputs(w->shape);
  w->lanes = VOX_NETWORK_SLOT_BYTES / (int64_t)key_size;
  w->one_place = (vox_planes){1, items, 0};
  w->key_plane = plane_size(w, cells);
  w->median_plane = plane_size(w, w->pitch[2]);
  w->keys = vox_arena_take(arena, outputs * w->key_plane, key_size);
  w->slots = vox_arena_take(arena, w->general ? w->general->slots : 0, VOX_NETWORK_SLOT_BYTES);
  w->medians = vox_arena_take(arena, outputs * w->median_plane, key_size);
  w->inputs = vox_arena_take(arena, input_count(w->shape), sizeof *w->inputs);
  w->steps = vox_arena_take(arena, w->general ? w->general->step_count : 0, sizeof *w->steps);
}

/* Where a voxel lies in planes of this size, in keys. */
static int64_t offset_of(const workspace *w, int64_t plane, int x, int y, int z) {
  const int *tile = w->shape->tile;
  return (x % tile[0] + tile[0] * (y % tile[1] + tile[1] * (z % tile[2]))) * plane +
         x / tile[0] * w->pitch[0] + y / tile[1] * w->pitch[1] + z / tile[2] * w->pitch[2];
}

/* The keys lie before the slots, so inputs stay negative. */
static int32_t offset_from_slots(const workspace *w, int32_t operand) {
  return (int32_t)(operand < 0 ? (w->keys - w->slots) / w->rows.key_size + w->inputs[~operand]
                               : operand * w->lanes);
}

static void resolve_operands(const workspace *w) {
  for (int input = 0; input < input_count(w->shape); ++input) {
    int place[3];
    vox_input_place(w->shape, ~input, place);
    w->inputs[input] = offset_of(w, w->key_plane, place[0], place[1], place[2]);
  }
  for (int i = 0; w->general && i < w->general->step_count; ++i) {
    const vox_exchange step = w->general->steps[i];
    w->steps[i] = (vox_exchange){offset_from_slots(w, step.a), offset_from_slots(w, step.b),
                                 (int32_t)(step.low * w->lanes), (int32_t)(step.high * w->lanes)};
  }
}

/* Fills a part of the planes of medians. */
static void run_tiles(const workspace *w, char *medians, int64_t first_tile, int64_t tiles) {
  const vox_key_kernels *kernels = w->rows.kernels;
  const int64_t size = w->rows.key_size;
  const vox_planes planes = {vox_network_outputs(w->shape), vox_round_up(tiles, w->lanes), w->median_plane};
  if (!w->general) {
    kernels->networks[w->rows.operation->cpu.compiled](medians, planes, w->keys + first_tile * size,
                                                       w->inputs);
    return;
  }
  for (int64_t done = 0; done < tiles; done += w->lanes) {
    kernels->follow(w->slots, w->steps, w->general->step_count, first_tile + done);
    for (int i = 0; i < planes.count; ++i) {
      const int32_t median = offset_from_slots(w, w->general->results[i]);
      vox_copy_row(medians + (i * planes.pitch + done) * size, 1,
                   w->slots + (median + (median < 0 ? first_tile + done : 0)) * size, 1, w->lanes,
                   (size_t)size);
    }
  }
}

/* The lanes run on through a row's halo, unless that would waste more than rounding the row up. */
static void run_layer(const workspace *w, int64_t layer) {
  const int64_t *size = w->rows.tile->job.box.size, first = layer * w->pitch[2];
  const int64_t across = vox_divide_up(size[0], w->shape->tile[0]) * w->pitch[0],
                last_row = (size[1] - 1) / w->shape->tile[1] * w->pitch[1];
  if (w->pitch[1] - across < w->lanes / 2)
    run_tiles(w, w->medians, first, last_row + across);
  else
    for (int64_t row = 0; row <= last_row; row += w->pitch[1])
      run_tiles(w, w->medians + row * w->rows.key_size, first + row, across);
}

/* How a row of this many places lies in planes. A padded row runs into the next, which is written later. */
static vox_planes planes_of(const workspace *w, int64_t places, int64_t pitch) {
  const int count = w->shape->tile[0];
  return (vox_planes){count, vox_padded(vox_divide_up(places, count) * w->pitch[0]), pitch};
}

/* Deals the line into planes, or gathers it. The images at one place go to the same plane. */
static inline void move_line(const workspace *w, char *keys, const vox_planes *planes, int64_t places,
                             bool splits) {
  const vox_rank_rows *rows = &w->rows;
  const vox_key_code code = rows->operation->code;
  if (w->pitch[0] == 1 || planes->count == 1) {
    splits ? rows->kernels->split(keys, *planes, rows->line, code)
           : rows->kernels->join(rows->line, keys, *planes, code);
    return;
  }
  const int64_t place = w->pitch[0] * rows->key_size;
  for (int plane = 0; plane < planes->count; ++plane) {
    char *key = keys + plane * planes->pitch * rows->key_size;
    for (char *pixel = rows->line + plane * place; pixel < rows->line + places * place;
         pixel += planes->count * place, key += place)
      splits ? rows->kernels->split(key, w->one_place, pixel, code)
             : rows->kernels->join(pixel, key, w->one_place, code);
  }
}

static void filter_block(void *method) {
  workspace *w = method;
  vox_rank_rows *rows = &w->rows;
  const int *window = w->shape->window, depth = w->shape->tile[2];
  const int64_t *size = rows->tile->job.box.size;
  const vox_planes keys = planes_of(w, rows->map.count, w->key_plane),
                   medians = planes_of(w, size[0], w->median_plane);
  for (int z = 0; z < size[2] + window[2] - 1; ++z)
    for (int y = 0; y < size[1] + window[1] - 1; ++y) {
      vox_rank_load_line(rows, y, z);
      move_line(w, w->keys + offset_of(w, w->key_plane, 0, y, z) * rows->key_size, &keys, rows->map.count,
                true);
    }
  for (int z = 0; z < size[2]; ++z) {
    if (z % depth == 0)
      run_layer(w, z / depth);
    for (int y = 0; y < size[1]; ++y) {
      move_line(w, w->medians + offset_of(w, w->median_plane, 0, y, z % depth) * rows->key_size, &medians,
                size[0], false);
      vox_rank_settle_doubts(rows, y, z);
      vox_rank_store_line(rows, y, z);
    }
  }
}

static void run(vox_cpu_tile *tile) {
  workspace w;
  lay_out(&w, &(vox_arena){tile->scratch, 0}, tile->job.plan, tile->full_size, tile->job.items);
  resolve_operands(&w);
  vox_rank_run(&w.rows, tile, w.block, filter_block, &w);
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  workspace w;
  vox_arena arena = {NULL, 0};
  lay_out(&w, &arena, plan, size, plan->row_items);
  return arena.used;
}

static bool takes_items(const vox_plan *plan, int64_t items) {
  return shape_of(network_of(plan))->tile[0] == 1 || items >= VOX_MANY_ITEMS;
}

const vox_cpu_method vox_cpu_rank_network = {
    .name = "network", .scratch = scratch, .run = run, .takes_items = takes_items};
const vox_cpu_method vox_cpu_rank_general_network = {
    .name = "general-network", .scratch = scratch, .run = run, .takes_items = takes_items};
