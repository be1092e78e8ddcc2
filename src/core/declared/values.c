#include "core/declared/values.h"

#include <math.h>
#include <string.h>

#include "core/declared/spelling.h"
#include "core/window.h"

static vox_status check_choice(const vox_parameter *parameter, vox_spelling spelling,
                               vox_argument *argument) {
  for (const vox_choice *choice = parameter->choices; argument->choice && choice->name; ++choice)
    if (strcmp(choice->name, argument->choice) == 0) {
      argument->choice = choice->name;
      argument->number = choice->value;
      return VOX_OK;
    }
  vox_words names = {""};
  for (const vox_choice *choice = parameter->choices; choice->name; ++choice)
    vox_add_words(&names, ", ", vox_spell_choice(spelling, choice->name).text);
  if (parameter->kind == VOX_KIND_CHOICE_OR_NUMBER)
    vox_add_words(&names, ", or ", vox_spell_limits(parameter).text);
  return VOX_REFUSE("%s is %.80s; give one of %s", vox_spell(spelling, parameter, NULL).text,
                    vox_spell_choice(VOX_SPELLING_KEYWORDS, argument->choice ? argument->choice : "").text,
                    names.text);
}

static bool is_within_limits(const vox_parameter *parameter, double number) {
  if (vox_takes_whole_numbers(parameter) && !(isfinite(number) && number == floor(number)))
    return false;
  if (parameter->least == parameter->most)
    return true;
  return isfinite(number) &&
         (parameter->traits & VOX_TRAIT_ABOVE_LEAST ? number > parameter->least
                                                    : number >= parameter->least) &&
         (parameter->traits & VOX_TRAIT_BELOW_MOST ? number < parameter->most : number <= parameter->most);
}

static vox_status check_number(const vox_parameter *parameter, vox_spelling spelling, double number,
                               const char *text) {
  if (is_within_limits(parameter, number))
    return VOX_OK;
  const vox_words name = vox_spell(spelling, parameter, NULL), limits = vox_spell_limits(parameter);
  return text ? VOX_REFUSE("%s is '%.80s'; give %s", name.text, text, limits.text)
              : VOX_REFUSE("%s is %.15g; give %s", name.text, number, limits.text);
}

static vox_status check_lengths(const vox_parameter *parameter, const vox_lengths *lengths) {
  const vox_view any_image = vox_dense_view(NULL, VOX_UINT8, 1, 1, 1);
  double along[3];
  VOX_TRY(vox_read_lengths(along, lengths, &any_image, parameter->name));
  for (int axis = 0; axis < 3; ++axis)
    if (parameter->kind == VOX_KIND_WHOLE_LENGTHS && lengths->units == VOX_UNITS_VOXELS &&
        along[axis] != floor(along[axis]))
      return VOX_REFUSE("the %s along %c is %g; in voxels it is a whole number", parameter->name,
                        vox_axis_name(axis), along[axis]);
  return VOX_OK;
}

static vox_status check_taps(const vox_parameter *parameter, vox_spelling spelling,
                             const vox_argument *argument) {
  for (int axis = 0; axis < 3; ++axis)
    if (argument->tap_count[axis] < 0 || (argument->tap_count[axis] > 0 && !argument->taps[axis]))
      return VOX_REFUSE("%s has a null vector or a negative count along %c",
                        vox_spell(spelling, parameter, NULL).text, vox_axis_name(axis));
  return VOX_OK;
}

vox_status vox_check_value(const vox_parameter *parameter, vox_spelling spelling, vox_argument *argument) {
  switch (parameter->kind) {
  case VOX_KIND_LENGTHS:
  case VOX_KIND_WHOLE_LENGTHS: {
    const vox_status status = check_lengths(parameter, &argument->lengths);
    if (status == VOX_OK || !argument->text)
      return status;
    return VOX_REFUSE("%s '%.80s': %s", vox_spell(spelling, parameter, NULL).text, argument->text,
                      vox_last_error());
  }
  case VOX_KIND_NUMBERS:
    for (int axis = 0; axis < 3; ++axis)
      VOX_TRY(check_number(parameter, spelling, argument->lengths.along[axis], argument->text));
    return VOX_OK;
  case VOX_KIND_NUMBER:
  case VOX_KIND_COUNT: return check_number(parameter, spelling, argument->number, argument->text);
  case VOX_KIND_CHOICE: return check_choice(parameter, spelling, argument);
  case VOX_KIND_CHOICE_OR_NUMBER:
    return argument->choice ? check_choice(parameter, spelling, argument)
                            : check_number(parameter, spelling, argument->number, argument->text);
  case VOX_KIND_TAPS: return check_taps(parameter, spelling, argument);
  case VOX_KIND_FLAG: argument->number = 1; return VOX_OK;
  case VOX_KIND_IMAGE:
  case VOX_KIND_INPUT: return VOX_OK;
  }
  return VOX_REFUSE("the kind of the parameter %s is not a vox_parameter_kind", parameter->name);
}
