#include "core/declared/spelling.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void append(vox_words *words, const char *more) {
  size_t length = strlen(words->text);
  for (; *more && length + 1 < sizeof words->text; ++more)
    words->text[length++] = *more;
  words->text[length] = '\0';
}

void vox_add_words(vox_words *words, const char *separator, const char *more) {
  append(words, words->text[0] ? separator : "");
  append(words, more);
}

vox_words vox_spell_choice(vox_spelling spelling, const char *choice) {
  const bool is_number = *choice && !choice[strspn(choice, "-0123456789")];
  const char *const quote = spelling == VOX_SPELLING_FLAGS || is_number ? "" : "'";
  vox_words words = {""};
  append(&words, quote);
  append(&words, choice);
  append(&words, quote);
  return words;
}

vox_words vox_spell(vox_spelling spelling, const vox_parameter *parameter, const char *choice) {
  const bool is_flag = spelling == VOX_SPELLING_FLAGS;
  const bool in_capitals = is_flag && (parameter->traits & VOX_TRAIT_POSITIONAL);
  vox_words words = {""};
  append(&words, is_flag && !in_capitals ? "--" : "");
  append(&words, parameter->name);
  for (char *letter = words.text; *letter; ++letter) {
    if (!is_flag && *letter == '-')
      *letter = '_';
    if (in_capitals && *letter >= 'a' && *letter <= 'z')
      *letter = (char)(*letter - 'a' + 'A');
  }
  if (choice)
    vox_add_words(&words, is_flag ? " " : "=", vox_spell_choice(spelling, choice).text);
  return words;
}

vox_words vox_spell_limits(const vox_parameter *parameter) {
  const bool above = parameter->traits & VOX_TRAIT_ABOVE_LEAST,
             below = parameter->traits & VOX_TRAIT_BELOW_MOST;
  const double least = parameter->least, most = parameter->most;
  const char *const noun = vox_takes_whole_numbers(parameter) ? "whole " : isinf(most) ? "finite " : "";
  vox_words words;
  if (least == most)
    (void)snprintf(words.text, sizeof words.text, "a %snumber", noun);
  else if (isinf(most))
    (void)snprintf(words.text, sizeof words.text, "a %snumber %s %.15g", noun,
                   above ? "above" : "of at least", least);
  else
    (void)snprintf(words.text, sizeof words.text, "a %snumber %s %.15g %s %.15g", noun,
                   above ? "above" : "from", least,
                   below   ? "and below"
                   : above ? "and up to"
                           : "to",
                   most);
  return words;
}
