/* The list of operations, and what is done with their arguments. */
#include <stdlib.h>
#include <string.h>

#include "core/declared/declaration.h"
#include "core/sized.h"
#include "core/view.h"

#undef VOX_DECLARE_FILTER
#undef VOX_DECLARE_SETTINGS
#define VOX_DECLARE_FILTER(name) EACH_FILTER(vox_declared_##name)
#define VOX_DECLARE_SETTINGS(name) EACH_OTHER(vox_declared_##name)

#define EACH_FILTER(declared) extern const vox_declaration declared;
#define EACH_OTHER EACH_FILTER
#include "declarations.inc"
#undef EACH_FILTER

#define EACH_FILTER(declared) &(declared).operation,
static const vox_operation *const all[] = {
#include "declarations.inc" // NOLINT(readability-duplicate-include)
    NULL};
#undef EACH_OTHER

#define EACH_OTHER(declared)
static const vox_operation *const filters[] = {
#include "declarations.inc" // NOLINT(readability-duplicate-include)
    NULL};

const vox_operation *const *vox_operations(void) { return filters; }

const vox_operation *vox_operation_named(const char *name) {
  const vox_operation *const *operation = all;
  while (*operation && !(name && strcmp((*operation)->name, name) == 0))
    ++operation;
  return *operation;
}

static vox_status settle(vox_settled *settled, const vox_declaration **declared,
                         const vox_arguments *theirs) {
  vox_arguments arguments;
  VOX_TRY(vox_sized_read(&arguments, sizeof arguments, theirs, "the arguments"));
  const vox_operation *const *operation = all;
  while (*operation && *operation != arguments.operation)
    ++operation;
  if (*operation != arguments.operation)
    return VOX_REFUSE("the operation is not one of the library's; see vox_operation_named");
  *declared = (const vox_declaration *)*operation;
  return vox_settle(settled, &arguments);
}

vox_status vox_arguments_check(const vox_arguments *arguments) {
  vox_settled settled;
  const vox_declaration *declared = NULL;
  return settle(&settled, &declared, arguments);
}

vox_status vox_arguments_find(const vox_arguments *arguments, const char *name, vox_argument *found) {
  vox_settled settled;
  const vox_declaration *declared = NULL;
  VOX_TRY(settle(&settled, &declared, arguments));
  if (vox_place_of(&settled, name) < 0)
    return VOX_REFUSE("there is no parameter '%.80s'", name ? name : "");
  return vox_sized_write(found, vox_argument_of(&settled, name), sizeof *found, "the argument that is found");
}

/* `image` may be NULL. */
static vox_status check_operand(const vox_parameter *parameter, const vox_view *theirs,
                                const vox_view *image) {
  if (!theirs)
    return VOX_REFUSE("the %s is null", parameter->name);
  if (parameter->kind != VOX_KIND_INPUT)
    return VOX_OK;
  vox_view own, other;
  VOX_TRY(vox_view_read_format(&own, theirs, parameter->name));
  VOX_TRY(vox_view_read_format(&other, image ? image : theirs, "the image"));
  const int64_t *a = own.extent, *b = other.extent;
  if (memcmp(a, b, sizeof own.extent) == 0)
    return VOX_OK;
  return VOX_REFUSE("the %s is %" PRId64 "x%" PRId64 "x%" PRId64 ", but the image is %" PRId64 "x%" PRId64
                    "x%" PRId64 "; they must have the same size",
                    parameter->name, a[0], a[1], a[2], b[0], b[1], b[2]);
}

/* The caller frees the parameters. */
static vox_status read_params(void **params, const vox_settled *settled, const vox_declaration *declared,
                              const vox_view *image) {
  if (!declared)
    return VOX_REFUSE("a program's own parameters can only be checked; give an operation");
  for (int place = 0; place < settled->count; ++place) {
    const vox_parameter *parameter = settled->parameters[place];
    if (settled->values[place].name &&
        (parameter->kind == VOX_KIND_IMAGE || parameter->kind == VOX_KIND_INPUT))
      VOX_TRY(check_operand(parameter, settled->values[place].image, image));
  }
  *params = calloc(1, declared->params_size);
  if (!*params)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the parameters");
  memcpy(*params, &declared->params_size, sizeof declared->params_size);
  declared->read(settled, *params);
  return VOX_OK;
}

vox_status vox_arguments_read(const vox_arguments *arguments, void *params) {
  vox_settled settled;
  const vox_declaration *declared = NULL;
  void *ours = NULL;
  VOX_TRY(settle(&settled, &declared, arguments));
  VOX_TRY(read_params(&ours, &settled, declared, NULL));
  const vox_status status = vox_sized_write(params, ours, declared->params_size, "the parameter struct");
  free(ours);
  return status;
}

vox_status vox_plan_operation(vox_context *context, const vox_view *image, const vox_arguments *arguments,
                              vox_plan **plan) {
  vox_settled settled;
  const vox_declaration *declared = NULL;
  void *params = NULL;
  if (plan)
    *plan = NULL;
  VOX_TRY(settle(&settled, &declared, arguments));
  if (declared && !declared->plan)
    return VOX_REFUSE("%s makes no plan; see vox_arguments_read", declared->operation.name);
  VOX_TRY(read_params(&params, &settled, declared, image));
  const vox_type type = (vox_type)vox_integer_of(&settled, "output-type");
  const vox_status status = declared->plan(&(vox_plan_request){&settled, context, image, type, params, plan});
  free(params);
  return status;
}
