#include "core/declared/shared.h"

const vox_choice vox_type_choices[] = {{"uint8", VOX_UINT8},
                                       {"int8", VOX_INT8},
                                       {"uint16", VOX_UINT16},
                                       {"int16", VOX_INT16},
                                       {"uint32", VOX_UINT32},
                                       {"int32", VOX_INT32},
                                       {"float32", VOX_FLOAT32},
                                       {"float64", VOX_FLOAT64},
                                       {"float16", VOX_FLOAT16},
                                       {"bfloat16", VOX_BFLOAT16},
                                       {NULL, 0}};

#define EDGES                                                                                                \
  {"nearest", VOX_BOUNDARY_NEAREST}, {"constant", VOX_BOUNDARY_CONSTANT}, {"reflect", VOX_BOUNDARY_REFLECT}, \
      {"mirror", VOX_BOUNDARY_MIRROR}, {                                                                     \
    "wrap", VOX_BOUNDARY_WRAP                                                                                \
  }

const vox_choice vox_edge_choices[] = {EDGES, {NULL, 0}};
const vox_choice vox_boundary_choices[] = {EDGES, {"crop", VOX_BOUNDARY_CROP}, {NULL, 0}};
const vox_choice vox_shape_choices[] = {
    {"same", VOX_SHAPE_SAME}, {"full", VOX_SHAPE_FULL}, {"valid", VOX_SHAPE_VALID}, {NULL, 0}};

const char *vox_choice_name(const vox_choice *choices, int value) {
  while (choices->name && choices->value != value)
    ++choices;
  return choices->name;
}

const char *vox_boundary_name(vox_boundary boundary) {
  return vox_choice_name(vox_boundary_choices, (int)boundary);
}

const char *vox_shape_name(vox_shape shape) { return vox_choice_name(vox_shape_choices, (int)shape); }

const vox_parameter vox_radius_parameter = {
    .name = "radius",
    .kind = VOX_KIND_WHOLE_LENGTHS,
    .traits = VOX_TRAIT_REQUIRED | VOX_TRAIT_SETS_WINDOW,
    .help = "The box is 2 radius + 1 voxels wide: 2, 2,2,1 (x, y, z) or 1.5mm",
    .suggestion = "1"};

const vox_parameter vox_value_parameter = {.name = "value",
                                           .kind = VOX_KIND_NUMBER,
                                           .traits = VOX_TRAIT_ADVANCED,
                                           .help = "The value beyond a constant edge",
                                           .default_text = "0",
                                           .label = "Boundary value",
                                           .needs = {{"boundary", "constant"}}};

const vox_parameter vox_output_type_parameter =
    VOX_OUTPUT_TYPE_PARAMETER("float32, but float64 for such an input");
