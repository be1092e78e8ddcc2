/* Each operation's parameters, as data: for command lines, forms and bindings, which then need no code of
 * their own for any operation. The library owns these structs. They may grow, so their lists hold pointers,
 * and end with NULL. */
#ifndef VOXFILT_OPERATIONS_H
#define VOXFILT_OPERATIONS_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

typedef enum vox_parameter_kind {
  VOX_KIND_LENGTHS = 1,       /* one for each axis, with their units */
  VOX_KIND_WHOLE_LENGTHS = 2, /* the same, but whole numbers if they count voxels */
  VOX_KIND_NUMBERS = 3,       /* one for each axis; all three are held to the limits */
  VOX_KIND_NUMBER = 4,
  VOX_KIND_COUNT = 5,
  VOX_KIND_CHOICE = 6,
  VOX_KIND_FLAG = 7,
  VOX_KIND_TAPS = 8,   /* a vector of numbers for each axis */
  VOX_KIND_IMAGE = 9,  /* a small one, which the plan copies */
  VOX_KIND_INPUT = 10, /* an image that each run is given. The plan reads only its type and its extent */
  VOX_KIND_CHOICE_OR_NUMBER = 11 /* an argument's number counts if its choice is NULL */
} vox_parameter_kind;

typedef enum vox_parameter_trait {
  VOX_TRAIT_REQUIRED = 1,      /* unless the parameter that it excludes is given */
  VOX_TRAIT_POSITIONAL = 2,    /* a command line names it by its place */
  VOX_TRAIT_ADVANCED = 4,      /* a form may fold it away */
  VOX_TRAIT_PROGRAMS_ONLY = 8, /* command lines and forms leave it out */
  VOX_TRAIT_ABOVE_LEAST = 16,  /* the limit itself is not allowed */
  VOX_TRAIT_BELOW_MOST = 32,
  VOX_TRAIT_SETS_WINDOW = 64, /* an axis is filtered if such a parameter has a length along it */
  VOX_TRAIT_WHOLE = 128       /* its numbers are whole, as a count is */
} vox_parameter_trait;

typedef struct vox_choice {
  const char *name;
  int32_t value;
} vox_choice;

/* Another parameter, and perhaps one of its choices. All NULL for none. */
typedef struct vox_setting {
  const char *parameter, *choice;
} vox_setting;

typedef struct vox_parameter {
  const char *name; /* in lower case, with hyphens */
  vox_parameter_kind kind;
  uint32_t traits; /* vox_parameter_trait bits */
  const char *help;
  const char *default_text;  /* as it would be typed, or NULL */
  const char *suggestion;    /* for a form that must start with a value where there is no default, or NULL */
  const char *label;         /* for a form, where the name will not do, or NULL */
  double least, most;        /* of a number or a count; both 0 for no limits */
  const vox_choice *choices; /* they end with a NULL name */
  vox_setting needs[3];      /* this one means nothing unless one of them holds */
  vox_setting excludes;      /* which cannot be given with this one */
  vox_setting implies;       /* the choice that this one makes for another */
  const char *lies_on; /* of a mask or a second image: the parameter whose image it lies on, or "image" */
} vox_parameter;

/* What a result's values are, beside the input's. */
typedef enum vox_quantity {
  VOX_QUANTITY_PICKED = 1,   /* each is one of the input's */
  VOX_QUANTITY_BLENDED = 2,  /* in the input's units and range */
  VOX_QUANTITY_WEIGHTED = 3, /* blended if the kernel sums to 1, and otherwise a new quantity */
  VOX_QUANTITY_SPREAD = 4,   /* a difference of the input's values, as is a Gaussian that has an order */
  VOX_QUANTITY_SCORE = 5     /* from -1 to 1 */
} vox_quantity;

typedef struct vox_result {
  const char *name, *help;
  vox_quantity quantity;
  const char *label; /* as a parameter's */
} vox_result;

typedef struct vox_operation {
  const char *name;
  const char *title; /* of its form; NULL if another operation's form offers it */
  const char *summary;
  const vox_parameter *const *parameters;
  const vox_result *const *results; /* in the order of the plan's outputs */
} vox_operation;

/* Those that make plans. */
VOX_API const vox_operation *const *vox_operations(void);
/* One of those, or "track" or "strain", which have no results and make no plan. NULL for any other name. */
VOX_API const vox_operation *vox_operation_named(const char *name);

/* A value that was given, even if it equals the default; but a flag of 0 counts as left out. Only the fields
 * of its parameter's kind are read. */
typedef struct vox_argument {
  size_t struct_size;
  const char *name;
  vox_lengths lengths; /* lengths, or numbers */
  double number;       /* a number, a count, or for a flag 0 or 1 */
  const char *choice;
  const double *taps[3];
  int64_t tap_count[3];  /* 0 leaves that axis alone */
  const vox_view *image; /* checking does not read it */
  const char *text;      /* of any kind: as it was typed, for messages, or NULL */
} vox_argument;

/* How messages write a parameter: --min-overlap and --form itk, or min_overlap and form='itk'. */
typedef enum vox_spelling { VOX_SPELLING_FLAGS = 0, VOX_SPELLING_KEYWORDS = 1 } vox_spelling;

typedef struct vox_arguments {
  size_t struct_size;
  const vox_operation *operation;
  const vox_argument *const *given; /* it ends with NULL; the other parameters take their defaults */
  vox_spelling spelling;
  /* Nonzero: they come from a form, which sends every value. Those that others make idle are dropped, not
   * refused. */
  int32_t from_form;
  /* In place of an operation, to check or find: a program's own parameters, and sizeof(vox_parameter). */
  const vox_parameter *const *parameters;
  size_t parameter_size;
} vox_arguments;

/* Holds them to all that is declared, which needs no image: names, choices, limits, and which need or exclude
 * which. */
VOX_API vox_status vox_arguments_check(const vox_arguments *arguments);
/* Checks them, and finds one parameter's argument, whose name is NULL if it was left out or dropped. Even
 * then, `choice` is the one that is implied or the default, and `number` is that choice's value. */
VOX_API vox_status vox_arguments_find(const vox_arguments *arguments, const char *name, vox_argument *found);
/* Checks them, and fills in the operation's struct of parameters, whose struct_size is set: for "track", a
 * vox_track_params. It then points at the arguments' images. What it has no field for is left out. */
VOX_API vox_status vox_arguments_read(const vox_arguments *arguments, void *params);
/* Checks them, and makes the plan. Its inputs after the image are the arguments of that kind, in declared
 * order. */
VOX_API vox_status vox_plan_operation(vox_context *context, const vox_view *image,
                                      const vox_arguments *arguments, vox_plan **plan);

VOX_END_DECLARATIONS

#endif
