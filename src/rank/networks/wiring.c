#include "rank/networks/wiring.h"

#include <stdlib.h>

static void *grown(vox_wiring *wiring, void *items, int *capacity, int needed, size_t size) {
  if (needed <= *capacity)
    return items;
  void *moved = realloc(items, 2 * (size_t)needed * size);
  wiring->out_of_memory |= !moved;
  *capacity = moved ? 2 * needed : *capacity;
  return moved ? moved : items;
}

static bool make_room(vox_wiring *w, int pairs, int wires) {
  w->pairs = grown(w, w->pairs, &w->pair_capacity, w->pair_count + pairs, sizeof *w->pairs);
  w->lists = grown(w, w->lists, &w->list_capacity, w->list_count + wires, sizeof *w->lists);
  return !w->out_of_memory;
}

vox_sorted vox_wire_input(vox_wiring *wiring, int input) {
  if (!make_room(wiring, 0, 1))
    return (vox_sorted){0, 0};
  wiring->lists[wiring->list_count] = ~input;
  return (vox_sorted){wiring->list_count++, 1};
}

static void order(vox_wiring *wiring, int32_t a, int32_t b, int32_t *ordered) {
  const int pair = wiring->pair_count++;
  wiring->pairs[pair][0] = a;
  wiring->pairs[pair][1] = b;
  ordered[0] = 2 * pair;
  ordered[1] = 2 * pair + 1;
}

/* Batcher's odd-even merge of every stride-th wire. The room after `merged` is its scratch. */
static void merge(vox_wiring *wiring, const int32_t *a, int a_count, const int32_t *b, int b_count,
                  int stride, int32_t *merged) {
  const int count = a_count + b_count;
  if (a_count == 0 || b_count == 0) {
    for (int i = 0; i < count; ++i)
      merged[i] = (a_count ? a : b)[i * stride];
    return;
  }
  if (count == 2) {
    order(wiring, *a, *b, merged);
    return;
  }
  const int even_count = (a_count + 1) / 2 + (b_count + 1) / 2, odd_count = count - even_count;
  int32_t *even = merged + count, *odd = even + even_count;
  merge(wiring, a, (a_count + 1) / 2, b, (b_count + 1) / 2, 2 * stride, even);
  merge(wiring, a + stride, a_count / 2, b + stride, b_count / 2, 2 * stride, odd);
  merged[0] = even[0];
  merged[count - 1] = even_count > odd_count ? even[even_count - 1] : odd[odd_count - 1];
  for (int i = 0; i < odd_count && i + 1 < even_count; ++i)
    order(wiring, odd[i], even[i + 1], merged + 2 * i + 1);
}

vox_sorted vox_wire_merge(vox_wiring *wiring, vox_sorted a, vox_sorted b) {
  if (a.count == 0 || b.count == 0)
    return a.count ? a : b;
  const vox_sorted merged = {wiring->list_count, a.count + b.count};
  int depth = 1;
  while (merged.count >> depth)
    ++depth;
  if (!make_room(wiring, merged.count * depth, 4 * (merged.count + depth)))
    return (vox_sorted){0, 0};
  int32_t *lists = wiring->lists;
  merge(wiring, lists + a.first, a.count, lists + b.first, b.count, 1, lists + merged.first);
  wiring->list_count += merged.count;
  return merged;
}

typedef struct wire_use {
  int readers, slot;
} wire_use;

static bool is_needed(const wire_use *uses, int pair) {
  return uses[2 * pair].readers || uses[2 * pair + 1].readers;
}

/* Returns how many pairs are needed. */
static int count_readers(wire_use *uses, const vox_wiring *wiring) {
  int needed = 0;
  for (int pair = wiring->pair_count - 1; pair >= 0; --pair) {
    if (!is_needed(uses, pair))
      continue;
    ++needed;
    for (int side = 0; side < 2; ++side)
      if (wiring->pairs[pair][side] >= 0)
        ++uses[wiring->pairs[pair][side]].readers;
  }
  return needed;
}

static int32_t operand_of(const wire_use *uses, int32_t wire) { return wire < 0 ? wire : uses[wire].slot; }

/* The slot freed last is taken first, since it is the likeliest to be in the cache. */
static void assign_slots(vox_network *network, const vox_wiring *wiring, wire_use *uses, int *freed) {
  int freed_count = 0;
  for (int pair = 0; pair < wiring->pair_count; ++pair) {
    if (!is_needed(uses, pair))
      continue;
    for (int wire = 2 * pair; wire < 2 * pair + 2; ++wire)
      if (uses[wire].readers)
        uses[wire].slot = freed_count ? freed[--freed_count] : network->slots++;
    const int32_t *read = wiring->pairs[pair];
    network->steps[network->step_count++] = (vox_exchange){
        operand_of(uses, read[0]), operand_of(uses, read[1]), uses[2 * pair].slot, uses[2 * pair + 1].slot};
    for (int side = 0; side < 2; ++side)
      if (read[side] >= 0 && --uses[read[side]].readers == 0)
        freed[freed_count++] = uses[read[side]].slot;
  }
}

vox_network *vox_wiring_finish(const vox_wiring *wiring, const vox_network_shape *shape,
                               const int32_t *median_wires) {
  const size_t wires = 2 * (size_t)wiring->pair_count + 1;
  wire_use *uses = calloc(wires, sizeof *uses);
  int *freed = malloc(wires * sizeof *freed);
  vox_network *network = NULL;
  if (uses && freed && !wiring->out_of_memory) {
    for (int i = 0; i < vox_network_outputs(shape); ++i)
      if (median_wires[i] >= 0)
        ++uses[median_wires[i]].readers;
    network = malloc(sizeof *network + (size_t)count_readers(uses, wiring) * sizeof(vox_exchange));
  }
  if (network) {
    *network = (vox_network){.shape = *shape, .slots = VOX_UNREAD_SLOT + 1, .steps = (void *)(network + 1)};
    assign_slots(network, wiring, uses, freed);
    for (int i = 0; i < vox_network_outputs(shape); ++i)
      network->results[i] = operand_of(uses, median_wires[i]);
  }
  free(uses);
  free(freed);
  return network;
}

void vox_wiring_free(vox_wiring *wiring) {
  free(wiring->pairs);
  free(wiring->lists);
}
