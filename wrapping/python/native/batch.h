/* Turns the axes that are not x, y or z into the core's batch. */
#ifndef VOX_PYTHON_BATCH_H
#define VOX_PYTHON_BATCH_H

#include "array.h"

/* The arrays, the image first, have other axes of the same sizes. Those that merge to one stride in all of
 * them become the batch of their views, and the rest are left to loop over. */
void py_form_batch(py_array *arrays, int count);

#endif
