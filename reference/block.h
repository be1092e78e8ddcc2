/* A box of an image, copied as float64, x fastest. */
#ifndef VOXFILT_TEST_BLOCK_H
#define VOXFILT_TEST_BLOCK_H

#include "voxfilt.h"

typedef struct ref_block {
  vox_box box;
  double *values;
} ref_block;

vox_box ref_box_round(const int64_t centre[3], const int64_t radius[3]);
vox_box ref_box_clipped(vox_box box, const vox_view *image);
int64_t ref_box_volume(vox_box box);
/* The place in the image of the box's voxel number i. */
void ref_box_place(vox_box box, int64_t i, int64_t place[3]);
int ref_box_is_inside(vox_box box, const vox_view *image);
/* Looks only at the part that lies inside the image. */
int ref_box_is_finite(vox_box box, const vox_view *image);

/* All 0. Free its values. */
ref_block ref_block_new(vox_box box);
/* 0 beyond the image. Free its values. */
ref_block ref_block_read(const vox_view *image, vox_box box);
double *ref_block_at(const ref_block *block, int64_t x, int64_t y, int64_t z);
double ref_block_mean(const ref_block *block);
/* Takes the mean off, and returns the length of what is left: exactly 0 if the block was constant. */
double ref_block_centre(ref_block *block);

#endif
