/* A new output has no memory behind it yet, and faulting it in 4 KiB at a time costs more than filtering.
 * So the executors ask for huge pages and fault them in from all threads, each page from one. */
#ifndef VOX_CORE_THREADS_PAGES_H
#define VOX_CORE_THREADS_PAGES_H

#include "core/view.h"

enum { VOX_HUGE_PAGE = 2 << 20 };

typedef struct vox_pages {
  vox_span span;
  int64_t count; /* of huge pages; 0 where the span is small or sparse, or the system has none */
} vox_pages;

/* Asks for huge pages under a span that will all be written. */
vox_pages vox_pages_under(vox_span span);
vox_pages vox_pages_of(const vox_view *output);
/* Whether a small span seems to have its memory already. Walking its pages would then slow a light filter. */
bool vox_span_is_recycled(vox_span span);
/* Changes no data. */
void vox_pages_populate(const vox_pages *pages, int64_t index);

#endif
