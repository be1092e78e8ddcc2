#include "block.h"

#include <math.h>
#include <stdlib.h>

#include "reference.h"

vox_box ref_box_round(const int64_t centre[3], const int64_t radius[3]) {
  vox_box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.start[axis] = centre[axis] - radius[axis];
    box.size[axis] = 2 * radius[axis] + 1;
  }
  return box;
}

vox_box ref_box_clipped(vox_box box, const vox_view *image) {
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t past = box.start[axis] + box.size[axis];
    const int64_t end = past < image->extent[axis] ? past : image->extent[axis];
    box.start[axis] = box.start[axis] > 0 ? box.start[axis] : 0;
    box.size[axis] = end > box.start[axis] ? end - box.start[axis] : 0;
  }
  return box;
}

int64_t ref_box_volume(vox_box box) { return box.size[0] * box.size[1] * box.size[2]; }

void ref_box_place(vox_box box, int64_t i, int64_t place[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] = box.start[axis] + i % box.size[axis];
    i /= box.size[axis];
  }
}

int ref_box_is_inside(vox_box box, const vox_view *image) {
  return ref_box_volume(ref_box_clipped(box, image)) == ref_box_volume(box);
}

int ref_box_is_finite(vox_box box, const vox_view *image) {
  const ref_block block = ref_block_read(image, box);
  int finite = 1;
  for (int64_t i = 0, count = ref_box_volume(box); i < count; ++i)
    finite = finite && isfinite(block.values[i]);
  free(block.values);
  return finite;
}

ref_block ref_block_new(vox_box box) {
  const ref_block block = {box, calloc((size_t)ref_box_volume(box), sizeof(double))};
  if (!block.values)
    abort();
  return block;
}

ref_block ref_block_read(const vox_view *image, vox_box box) {
  const ref_block block = ref_block_new(box);
  const vox_box held = ref_box_clipped(box, image);
  for (int64_t z = held.start[2]; z < held.start[2] + held.size[2]; ++z)
    for (int64_t y = held.start[1]; y < held.start[1] + held.size[1]; ++y)
      for (int64_t x = held.start[0]; x < held.start[0] + held.size[0]; ++x)
        *ref_block_at(&block, x, y, z) = ref_voxel(image, x, y, z);
  return block;
}

double *ref_block_at(const ref_block *block, int64_t x, int64_t y, int64_t z) {
  const vox_box *box = &block->box;
  return block->values + ((z - box->start[2]) * box->size[1] + y - box->start[1]) * box->size[0] + x -
         box->start[0];
}

/* Summed from the first value, so that the mean of a constant is that constant. */
double ref_block_mean(const ref_block *block) {
  const int64_t count = ref_box_volume(block->box);
  double sum = 0;
  for (int64_t i = 0; i < count; ++i)
    sum += block->values[i] - block->values[0];
  return block->values[0] + sum / (double)count;
}

double ref_block_centre(ref_block *block) {
  const double mean = ref_block_mean(block);
  double squares = 0;
  for (int64_t i = 0, count = ref_box_volume(block->box); i < count; ++i) {
    block->values[i] -= mean;
    squares += block->values[i] * block->values[i];
  }
  return sqrt(squares);
}
