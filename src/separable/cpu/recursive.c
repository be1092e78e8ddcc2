/* The recursive Gaussian needs long lines, so its tiles are large and all threads share each pass of one. The
 * images between the passes are overwritten in place, and where it can, the output serves as the first. */
#include <inttypes.h>
#include <string.h>

#include "core/cpu_method.h"
#include "core/run/executor.h"
#include "core/threads/parallel.h"
#include "cpu/scratch.h"
#include "cpu/tile.h"
#include "separable/cpu/sheets.h"

enum {
  CACHE_BYTES = 4 << 20,    /* about one core's share of the last cache */
  USUAL_BYTES = 128 << 20,  /* of scratch */
  MOST_BYTES = 1 << 30,     /* the same, under a wide reach */
  ROW_OVERHEAD = 200,       /* in voxels */
  SMALLEST_SHARE = 1 << 15, /* voxels that repay waking a thread */
  TASKS_A_THREAD = 4
};

/* How a call is cut, and what a tile of the full size needs. */
typedef struct schedule {
  const vox_plan *plan;
  int64_t real_size, items;
  int threads;
  bool may_use_output;
  vox_tiling tiling;
} schedule;

static const vox_recursive_operation *operation_of(const vox_plan *plan) { return plan->operation; }

/* The largest box of results of a pass, for a tile of this size. */
static void pass_size(const vox_plan *plan, int index, const int64_t tile[3], int64_t size[3]) {
  const vox_recursive_operation *operation = operation_of(plan);
  memcpy(size, tile, 3 * sizeof *size);
  for (int later = index + 1; later < operation->pass_count; ++later) {
    const int axis = operation->passes[later].axis;
    size[axis] = plan->window.boundary == VOX_BOUNDARY_WRAP
                     ? plan->extent[axis]
                     : vox_staged_size(&plan->window, plan->extent, axis, tile[axis]);
  }
}

/* The lanes are chosen for the full size, so that no tile needs more scratch. */
static vox_sheets shape_of_pass(const schedule *s, int index, const int64_t tile[3]) {
  const vox_recursive_pass *pass = &operation_of(s->plan)->passes[index];
  vox_sheets sheets = {.plan = s->plan, .pass = pass};
  pass_size(s->plan, index, tile, sheets.box.size);
  const int64_t extent = s->plan->extent[pass->axis], count = tile[pass->axis];
  const int64_t margins = vox_period(extent, s->plan->window.boundary)
                              ? 2 * pass->margin
                              : vox_min(2 * pass->margin, extent - count + 2);
  sheets.line = (vox_recursive_line){margins, count, 0};
  vox_shape_sheets(&sheets, s->real_size, 1);
  if (s->threads > 1)
    vox_shape_sheets(
        &sheets, s->real_size,
        vox_divide_up(TASKS_A_THREAD * (int64_t)s->threads, sheets.box.size[sheets.plane_axis] * s->items));
  return sheets;
}

static int64_t sheet_bytes(const schedule *s, const int64_t tile[3]) {
  int64_t most = VOX_ARENA_ALIGNMENT;
  for (int i = 0; i < operation_of(s->plan)->pass_count; ++i) {
    const vox_sheets sheets = shape_of_pass(s, i, tile);
    most = vox_max(most, vox_sheet_scratch(&sheets, s->real_size));
  }
  return most;
}

static bool uses_output(const schedule *s, const int64_t tile[3]) {
  int64_t size[3];
  pass_size(s->plan, 0, tile, size);
  return s->may_use_output && vox_volume(size) == vox_volume(tile);
}

static int64_t lay_out(const schedule *s, const int64_t tile[3], char *block, void *between[],
                       char **sheets) {
  int64_t size[3];
  pass_size(s->plan, 0, tile, size);
  vox_arena arena = {block, 0};
  *sheets = vox_arena_take(&arena, s->threads, (size_t)sheet_bytes(s, tile));
  for (int i = uses_output(s, tile); i < vox_channels_between(operation_of(s->plan)); ++i)
    between[i] = vox_arena_take(&arena, vox_volume(size) * s->items, (size_t)s->real_size);
  return arena.used;
}

static double scratch_bytes(const void *s, const int64_t tile[3]) {
  void *between[VOX_MOST_CHANNELS];
  char *sheets = NULL;
  return (double)lay_out(s, tile, NULL, between, &sheets);
}

static schedule schedule_for(const vox_plan *plan, const vox_box *box, int64_t items, int threads,
                             bool has_dense_rows) {
  const bool in_float = plan->cpu == &vox_cpu_recursive_float;
  const int64_t voxels = vox_volume(box->size);
  schedule s = {.plan = plan,
                .real_size = in_float ? sizeof(float) : sizeof(double),
                .threads = (int)vox_min(threads, vox_divide_up(voxels * items, SMALLEST_SHARE)),
                .may_use_output =
                    has_dense_rows && plan->output_type == (in_float ? VOX_FLOAT32 : VOX_FLOAT64),
                .tiling = vox_tiling_start(box, &plan->window, ROW_OVERHEAD)};
  const int64_t cached = (int64_t)CACHE_BYTES * s.threads;
  s.items = vox_min(vox_max(cached / (voxels * s.real_size * VOX_MOST_CHANNELS), 1), items);
  /* Along the first pass, a halo only warms up its states. */
  s.tiling.halo[operation_of(plan)->passes[0].axis] /= operation_of(plan)->pass_count;
  vox_tiling_shrink(&s.tiling, scratch_bytes, &s, (double)(4 * cached), 1.1);
  vox_tiling_shrink(&s.tiling, scratch_bytes, &s, USUAL_BYTES, 1.25);
  vox_tiling_shrink(&s.tiling, scratch_bytes, &s, MOST_BYTES, 8);
  s.threads = (int)vox_min(s.threads, vox_affordable_threads(sheet_bytes(&s, s.tiling.size)));
  return s;
}

static int64_t call_scratch(const vox_plan *plan, const vox_box *box, int threads) {
  const schedule s = schedule_for(plan, box, 1, threads, true);
  return (int64_t)scratch_bytes(&s, s.tiling.size);
}

typedef struct shared_work {
  vox_call *call;
  schedule schedule;
  const vox_real_kernels *real;
  void *between[VOX_MOST_CHANNELS];
  char *sheets;
  int64_t sheet_bytes;
  vox_job tile;
  vox_box read;
  vox_sheets passes[3];
  /* A task is a sheet of one pass, or a whole plane of several, which then stays in the cache. */
  const vox_sheets *first, *end;
  int64_t sheets_a_plane, progress_a_task;
  vox_pages pages;
  atomic_bool saw_nan;
} shared_work;

static double level_of(const shared_work *work, int64_t item) {
  if (!operation_of(work->tile.plan)->drops_level)
    return 0;
  const vox_view image = vox_view_items(work->tile.inputs[0], item, 1);
  const int64_t *at = work->read.start, *size = work->read.size;
  return vox_level_from(
      vox_value_at(vox_view_at(&image, at[0], at[1], at[2]), image.type, 0),
      vox_value_at(vox_view_at(&image, at[0] + size[0] / 2, at[1] + size[1] / 2, at[2] + size[2] / 2),
                   image.type, 0));
}

static vox_status run_task(void *user, int64_t index, int worker) {
  shared_work *work = user;
  const int64_t plane = index / work->sheets_a_plane, planes = work->first->box.size[work->first->plane_axis];
  const double level = level_of(work, plane / planes);
  for (const vox_sheets *pass = work->first; pass < work->end; ++pass) {
    const int64_t begin = index % work->sheets_a_plane * pass->lanes;
    const int64_t end = work->sheets_a_plane > 1 ? begin + 1 : pass->box.size[pass->lane_axis];
    for (int64_t lane = begin; lane < end && vox_progress_poll(work->call->progress); lane += pass->lanes)
      if (vox_filter_sheet(pass, lane, plane % planes, plane / planes, level,
                           work->sheets + worker * work->sheet_bytes))
        work->saw_nan = true;
  }
  return vox_progress_add(work->call->progress, work->progress_a_task) ? VOX_OK : VOX_ERROR_CANCELLED;
}

static void place_passes(shared_work *work) {
  const vox_job *tile = &work->tile;
  const vox_recursive_operation *operation = operation_of(tile->plan);
  const schedule *s = &work->schedule;
  vox_box box = work->read = vox_plan_reach(tile->plan, &tile->box);
  vox_view channels[VOX_MOST_CHANNELS] = {tile->inputs[0]};
  for (int i = 0; i < operation->pass_count; ++i) {
    vox_sheets *pass = &work->passes[i];
    const int axis = operation->passes[i].axis;
    box.start[axis] = tile->box.start[axis], box.size[axis] = tile->box.size[axis];
    *pass = shape_of_pass(s, i, s->tiling.size);
    pass->real = work->real;
    pass->box = box;
    pass->line = vox_line_of(tile->plan, pass->pass, &box);
    memcpy(pass->sources, channels, sizeof channels);
    for (int k = 0; i == 0 && k < vox_channels_between(operation); ++k) {
      channels[k] = tile->outputs[0];
      if (!work->between[k])
        continue;
      channels[k].data = work->between[k];
      channels[k].type = s->real_size == sizeof(float) ? VOX_FLOAT32 : VOX_FLOAT64;
      vox_view_make_dense(&channels[k], box);
    }
    if (i == operation->pass_count - 1)
      channels[0] = tile->outputs[0];
    memcpy(pass->targets, channels, sizeof channels);
  }
}

static void run_tile(shared_work *work) {
  const int pass_count = operation_of(work->tile.plan)->pass_count, threads = work->schedule.threads;
  const vox_sheets *const last = work->passes + pass_count - 1;
  place_passes(work);
  for (work->first = work->passes; work->first <= last && !work->call->progress->cancelled;
       work->first = work->end) {
    const vox_sheets *pass = work->first;
    const int64_t planes = pass->box.size[pass->plane_axis] * work->tile.items;
    const bool joins = pass < last && pass[1].plane_axis == pass->plane_axis &&
                       (threads == 1 || planes >= TASKS_A_THREAD * threads);
    work->end = pass + 1 + joins;
    work->sheets_a_plane = joins ? 1 : vox_divide_up(pass->box.size[pass->lane_axis], pass->lanes);
    const int64_t tasks = planes * work->sheets_a_plane;
    work->progress_a_task =
        vox_volume(work->tile.box.size) * work->tile.items * (1 + joins) / pass_count / tasks;
    (void)vox_share_tasks(work->call->pool, threads, tasks, run_task, work, work->call->progress);
  }
}

static vox_status populate(void *user, int64_t page, int worker) {
  (void)worker;
  vox_pages_populate(&((shared_work *)user)->pages, page);
  return VOX_OK;
}

static vox_status run_call(vox_call *call, vox_instruction_set set) {
  const vox_job *job = &call->job;
  const vox_cpu_kernels *kernels = vox_cpu_kernels_for(set);
  shared_work work = {
      .call = call,
      .schedule =
          schedule_for(job->plan, &job->box, job->items, call->threads, job->outputs[0].stride[0] == 1),
      .real = job->plan->cpu == &vox_cpu_recursive_float ? &kernels->floats : &kernels->doubles};
  const schedule *s = &work.schedule;
  const int64_t bytes = (int64_t)scratch_bytes(s, s->tiling.size);
  char *block = vox_allocate_scratch(bytes);
  if (!block)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes of scratch", bytes);
  lay_out(s, s->tiling.size, vox_aligned(block), work.between, &work.sheets);
  work.sheet_bytes = sheet_bytes(s, s->tiling.size);
  memset(work.sheets, 0, (size_t)(work.sheet_bytes * s->threads)); /* idle lanes are swept too */
  if (!vox_span_is_recycled(vox_view_span(&job->outputs[0])))
    work.pages = vox_pages_of(&job->outputs[0]);
  if (work.pages.count > 0)
    (void)vox_share_tasks(call->pool, s->threads, work.pages.count, populate, &work, call->progress);

  const int64_t boxes = vox_tile_count(&s->tiling), tiles = boxes * vox_divide_up(job->items, s->items);
  for (int64_t i = 0; i < tiles && !call->progress->cancelled; ++i) {
    const int64_t first = i / boxes * s->items;
    const vox_box box = vox_tile(&s->tiling, i % boxes);
    const vox_job some = vox_job_items(job, first, vox_min(s->items, job->items - first));
    work.tile = vox_job_part(&some, &box);
    run_tile(&work);
  }
  free(block);
  call->report = (vox_report){.backend = VOX_BACKEND_CPU,
                              .instruction_set = set,
                              .method = job->plan->cpu->name,
                              .threads = s->threads,
                              .warnings = work.saw_nan ? VOX_WARNING_NAN_TO_ZERO : 0,
                              .host_memory = (uint64_t)bytes};
  return VOX_OK;
}

const vox_cpu_method vox_cpu_recursive_float = {
    .name = "recursive", .call_scratch = call_scratch, .run_call = run_call};
const vox_cpu_method vox_cpu_recursive_double = {
    .name = "recursive-float64", .call_scratch = call_scratch, .run_call = run_call};
