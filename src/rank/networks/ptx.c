#include "rank/networks/ptx.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rank/networks/walk.h"

enum { LONGEST_LINE = 64, LINES_A_STEP = 3 };

typedef struct writer {
  const vox_ptx_filling *filling;
  char *end;
} writer;

static void print(writer *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  w->end += vsnprintf(w->end, LONGEST_LINE, format, arguments);
  va_end(arguments);
}

/* Inputs follow the slots. */
static int register_of(const writer *w, int32_t operand) {
  return operand < 0 ? w->filling->network->slots + ~operand : operand;
}

static void load(void *text, const vox_network_shape *shape, int32_t operand) {
  writer *w = text;
  (void)shape;
  print(w, "ld.shared.u32 k%d, [keys+%d];\n", register_of(w, operand), 4 * w->filling->key_words[~operand]);
}

static void exchange(void *text, const vox_network *network, int index) {
  writer *w = text;
  const vox_exchange *step = &network->steps[index];
  const char *type = w->filling->is_packed ? "u16x2" : "u32";
  const int a = register_of(w, step->a), b = register_of(w, step->b);
  if (step->low != VOX_UNREAD_SLOT)
    print(w, "min.%s k%d, k%d, k%d;\n", type, step->low, a, b);
  if (vox_step_adds(network, index)) {
    print(w, "mad.lo.u32 k%d, k%d, one, k%d;\n", step->high, a, b);
    print(w, "mad.lo.u32 k%d, k%d, minus_one, k%d;\n", step->high, step->low, step->high);
  } else if (step->high != VOX_UNREAD_SLOT) {
    print(w, "max.%s k%d, k%d, k%d;\n", type, step->high, a, b);
  }
}

static void store(void *text, const vox_network_shape *shape, int output, int32_t slot) {
  writer *w = text;
  (void)shape;
  print(w, "st.shared.u32 [results+%d], k%d;\n", 4 * w->filling->result_words[output], slot);
}

static bool skip(const char **text, const char *word) {
  const bool starts = strncmp(*text, word, strlen(word)) == 0;
  *text += starts ? strlen(word) : 0;
  return starts;
}

/* No number is longer than its blank, and the frame has one network. */
char *vox_fill_ptx(const char *frame, const vox_ptx_filling *filling) {
  const vox_network *network = filling->network;
  const int inputs = vox_network_inputs(&network->shape);
  const int lines = 2 + LINES_A_STEP * network->step_count + inputs + vox_network_outputs(&network->shape);
  char *text = malloc(strlen(frame) + (size_t)lines * LONGEST_LINE);
  writer w = {filling, text};
  bool is_whole = text != NULL;
  while (is_whole && *frame) {
    if (skip(&frame, "VOX_BLANK_")) {
      char *after = NULL;
      print(&w, "%d", filling->blanks[strtol(frame, &after, 10)]);
      frame = after;
    } else if (skip(&frame, "VOX_NETWORK")) {
      print(&w, ".reg .b32 k<%d>;\n", network->slots + inputs);
      is_whole = vox_walk_network(network, &(vox_dialect){load, exchange, store}, &w);
    } else {
      *w.end++ = *frame++;
    }
  }
  if (!is_whole) {
    free(text);
    return NULL;
  }
  *w.end = '\0';
  return text;
}
