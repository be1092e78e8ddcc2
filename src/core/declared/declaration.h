/* How a family declares an operation, in the file declared.c of its folder. */
#ifndef VOX_CORE_DECLARED_DECLARATION_H
#define VOX_CORE_DECLARED_DECLARATION_H

#include "core/declared/settled.h"

typedef struct vox_plan_request {
  const vox_settled *arguments;
  vox_context *context;
  const vox_view *image;
  vox_type output_type;
  const void *params; /* as `read` left them */
  vox_plan **plan;
} vox_plan_request;

typedef struct vox_declaration {
  vox_operation operation;
  size_t params_size;
  /* The struct starts as VOX_INIT leaves it. */
  void (*read)(const vox_settled *arguments, void *params);
  vox_status (*plan)(const vox_plan_request *request); /* NULL unless it is a filter */
} vox_declaration;

/* The build lists the operations by the lines that start with these. A filter makes a plan, and settings are
 * only read. */
#define VOX_DECLARE_FILTER(name) const vox_declaration vox_declared_##name
#define VOX_DECLARE_SETTINGS(name) const vox_declaration vox_declared_##name

#define VOX_PARAMETERS(...) ((const vox_parameter *const[]){__VA_ARGS__, NULL})
#define VOX_RESULTS(...) ((const vox_result *const[]){__VA_ARGS__, NULL})
#define VOX_CHOICES(...) ((const vox_choice[]){__VA_ARGS__, {NULL, 0}})

#endif
