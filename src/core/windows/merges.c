#include "core/windows/merges.h"

#include <stdlib.h>
#include <string.h>

#include "core/windows/footprint.h"

/* A span is at most this many times as long as the one before, so that few make any length. */
enum { GROWTH = 4, MOST_GROWINGS = 9, MOST_TERMS_A_SPAN = GROWTH * (MOST_GROWINGS + 1) };

/* Each length of run that has a node takes memory the size of the window's plane. A footprint with more
 * lengths than this has nodes for the powers of two, and makes each run of several. Two are enough if they
 * may overlap. */
enum { MOST_RUN_LENGTHS = 64, MOST_OVERLAPPING_RUN_LENGTHS = 32, MOST_TERMS_A_RUN = 12 };

/* The nodes along one axis that start with the same one, by rising length. */
typedef struct spans {
  int axis;
  bool may_overlap;
  int32_t first_node, shortest_node, count;
} spans;

static void add_term(vox_merges *m, int32_t node, int32_t x, int32_t y, int32_t z) {
  m->terms[m->term_count++] = (vox_merge_term){node, {x, y, z}};
}

/* Makes a node of the terms that no node has yet. */
static int32_t add_node(vox_merges *m) {
  const vox_merge_node *last = &m->nodes[m->node_count - 1];
  const int32_t first = last->first_term + last->term_count;
  m->nodes[m->node_count] = (vox_merge_node){.first_term = first, .term_count = m->term_count - first};
  return m->node_count++;
}

static int32_t span_node(const spans *s, int32_t index) {
  return index == 0 ? s->shortest_node : s->first_node + index - 1;
}

/* Covers a run with the longest spans that fit. */
static void add_run(vox_merges *m, const spans *s, const int32_t *lengths, vox_window_run run) {
  int32_t index = s->count - 1;
  while (lengths[index] > run.length)
    --index;
  for (int32_t done = 0; done < run.length; done += lengths[index]) {
    if (s->may_overlap)
      done = (int32_t)vox_min(done, run.length - lengths[index]);
    while (lengths[index] > run.length - done)
      --index;
    add_term(m, span_node(s, index), run.x + (s->axis == 0 ? done : 0), run.y + (s->axis == 1 ? done : 0),
             s->axis == 2 ? done : 0);
  }
}

static void add_span(vox_merges *m, spans *s, int32_t *lengths, int32_t length) {
  add_run(m, s, lengths, (vox_window_run){.length = length});
  add_node(m);
  lengths[s->count++] = length;
}

/* The length is at least that of any so far. */
static void grow_to(vox_merges *m, spans *s, int32_t *lengths, int32_t length) {
  while (lengths[s->count - 1] < length)
    add_span(m, s, lengths,
             (int32_t)vox_min(length, (s->count == 1 ? 2 : 1) * GROWTH * lengths[s->count - 1]));
}

static void merge_box(vox_merges *m, const vox_window *window, bool may_overlap) {
  for (int axis = 0; axis < 3; ++axis) {
    int32_t lengths[MOST_GROWINGS + 2] = {1};
    spans s = {axis, may_overlap, m->node_count, m->node_count - 1, 1};
    grow_to(m, &s, lengths, (int32_t)vox_window_width(window, axis));
  }
}

/* Takes back the last node if one from `first` on is the same. */
static int32_t first_of_its_kind(vox_merges *m, int32_t first) {
  const vox_merge_node *last = &m->nodes[m->node_count - 1];
  for (int32_t node = first; node < m->node_count - 1; ++node)
    if (m->nodes[node].term_count == last->term_count &&
        !memcmp(m->terms + m->nodes[node].first_term, m->terms + last->first_term,
                (size_t)last->term_count * sizeof *m->terms)) {
      m->term_count = last->first_term;
      --m->node_count;
      return node;
    }
  return m->node_count - 1;
}

static void merge_footprint(vox_merges *m, const vox_plan *plan, bool may_overlap, int32_t *table) {
  const vox_window_run *runs = plan->footprint->runs, *end = runs + plan->footprint->run_count;
  const int32_t width = (int32_t)vox_window_width(&plan->window, 0),
                depth = (int32_t)vox_window_width(&plan->window, 2);
  int32_t *lengths = table, *has_length = lengths + width, *node_of_plane = has_length + width + 1;
  int32_t length_count = 0, longest = 0;
  for (const vox_window_run *run = runs; run < end; ++run) {
    length_count += !has_length[run->length];
    has_length[run->length] = 1;
    longest = (int32_t)vox_max(longest, run->length);
  }
  const bool are_few = length_count <= (may_overlap ? MOST_OVERLAPPING_RUN_LENGTHS : MOST_RUN_LENGTHS);
  spans s = {0, may_overlap, 1, 0, 1};
  lengths[0] = 1;
  for (int32_t length = 1; length <= longest; ++length)
    if (are_few ? has_length[length] : (length & (length - 1)) == 0)
      grow_to(m, &s, lengths, length);
  const int32_t first_plane = m->node_count;
  for (const vox_window_run *run = runs; run < end; ++run) {
    add_run(m, &s, lengths, *run);
    if (run + 1 == end || run[1].z != run->z) {
      add_node(m);
      node_of_plane[run->z] = first_of_its_kind(m, first_plane);
    }
  }
  if (depth == 1)
    return;
  for (int32_t z = 0; z < depth; ++z)
    if (node_of_plane[z])
      add_term(m, node_of_plane[z], 0, 0, z);
  add_node(m);
}

static void measure(vox_merges *m) {
  for (vox_merge_node *node = m->nodes; node < m->nodes + m->node_count; ++node) {
    node->voxels = node == m->nodes;
    node->first_slice = node == m->nodes + m->node_count - 1 ? 0 : INT32_MAX;
    node->depth = 1;
    for (const vox_merge_term *term = m->terms + node->first_term;
         term < m->terms + node->first_term + node->term_count; ++term) {
      node->voxels += m->nodes[term->node].voxels;
      node->lag = (int32_t)vox_max(node->lag, m->nodes[term->node].lag + term->at[2]);
    }
  }
  for (const vox_merge_node *node = m->nodes + m->node_count - 1; node > m->nodes; --node)
    for (const vox_merge_term *term = m->terms + node->first_term;
         term < m->terms + node->first_term + node->term_count; ++term) {
      vox_merge_node *read = &m->nodes[term->node];
      for (int axis = 0; axis < 3; ++axis)
        read->margin[axis] = (int32_t)vox_max(read->margin[axis], node->margin[axis] + term->at[axis]);
      read->first_slice = (int32_t)vox_min(read->first_slice, node->first_slice + term->at[2]);
      read->depth = (int32_t)vox_max(read->depth, node->lag - term->at[2] - read->lag + 1);
    }
}

vox_merges *vox_merges_create(const vox_plan *plan, bool may_overlap) {
  const vox_footprint *footprint = plan->footprint;
  const int64_t width = footprint ? vox_window_width(&plan->window, 0) : 0,
                depth = footprint ? vox_window_width(&plan->window, 2) : 0;
  const int64_t span_count = width + 3 * (MOST_GROWINGS + 1), nodes = span_count + depth + 2;
  const int64_t run_terms =
      footprint ? vox_min(footprint->run_count * MOST_TERMS_A_RUN, footprint->voxels) : 0;
  const int64_t terms = span_count * MOST_TERMS_A_SPAN + depth + run_terms;
  vox_merges *m = malloc(sizeof *m + (size_t)nodes * sizeof *m->nodes + (size_t)terms * sizeof *m->terms);
  int32_t *table = calloc((size_t)(2 * width + 1 + depth), sizeof *table);
  if (m && table) {
    *m = (vox_merges){1, 0, (vox_merge_node *)(m + 1), (vox_merge_term *)((vox_merge_node *)(m + 1) + nodes)};
    m->nodes[0] = (vox_merge_node){0};
    if (footprint)
      merge_footprint(m, plan, may_overlap, table);
    else
      merge_box(m, &plan->window, may_overlap);
    measure(m);
  } else {
    free(m);
    m = NULL;
  }
  free(table);
  return m;
}
