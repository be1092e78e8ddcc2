#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[VOX_MESSAGE_SIZE];

const char *vox_last_error(void) { return last_error; }

void vox_set_error(const char *format, ...) {
  char message[VOX_MESSAGE_SIZE] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(last_error, message, sizeof message);
}
