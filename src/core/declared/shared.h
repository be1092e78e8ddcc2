/* The parameters that several families take. */
#ifndef VOX_CORE_DECLARED_SHARED_H
#define VOX_CORE_DECLARED_SHARED_H

#include "core/declared/declaration.h"

/* The types are in the order of their values. The edges are the boundaries that extend an image: all but
 * crop. */
extern const vox_choice vox_type_choices[], vox_boundary_choices[], vox_edge_choices[], vox_shape_choices[];
/* NULL if no choice has that value. */
const char *vox_choice_name(const vox_choice *choices, int value);

extern const vox_parameter vox_radius_parameter, vox_window_parameter, vox_footprint_parameter,
    vox_mask_parameter, vox_nan_parameter, vox_outside_parameter, vox_padding_parameter,
    vox_padding_limit_parameter, vox_value_parameter, vox_output_type_parameter;

#define VOX_WINDOW_PARAMETERS &vox_radius_parameter, &vox_window_parameter, &vox_footprint_parameter
#define VOX_COUNTING_PARAMETERS                                                                              \
  &vox_mask_parameter, &vox_outside_parameter, &vox_nan_parameter, &vox_padding_parameter,                   \
      &vox_padding_limit_parameter

/* Whether that padding is given. */
bool vox_padding_of(const vox_settled *arguments, const char *name, const char *limit_name, double range[2]);
vox_counting vox_counting_of(const vox_settled *arguments);

#define VOX_BOUNDARY_PARAMETER(allowed, usual)                                                               \
  (&(const vox_parameter){.name = "boundary",                                                                \
                          .kind = VOX_KIND_CHOICE,                                                           \
                          .traits = VOX_TRAIT_ADVANCED,                                                      \
                          .help = "What lies beyond the edge of the image",                                  \
                          .default_text = (usual),                                                           \
                          .choices = (allowed)})

#define VOX_SHAPE_PARAMETER(usual)                                                                           \
  (&(const vox_parameter){.name = "shape",                                                                   \
                          .kind = VOX_KIND_CHOICE,                                                           \
                          .help = "The output's extent: the image's own, wherever the two overlap, or "      \
                                  "where one lies inside the other",                                         \
                          .default_text = (usual),                                                           \
                          .choices = vox_shape_choices})

#define VOX_OUTPUT_TYPE_PARAMETER(usual)                                                                     \
  {                                                                                                          \
    .name = "output-type", .kind = VOX_KIND_CHOICE, .traits = VOX_TRAIT_ADVANCED,                            \
    .help = "The output's pixel type; by default " usual ". Integers are rounded and saturate",              \
    .choices = vox_type_choices                                                                              \
  }

static inline void vox_read_edge(const vox_settled *arguments, vox_boundary *boundary, double *value) {
  *boundary = (vox_boundary)vox_integer_of(arguments, "boundary");
  *value = vox_argument_of(arguments, "value")->number;
}

#endif
