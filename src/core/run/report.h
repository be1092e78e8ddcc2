/* The report of a call that was run in parts. */
#ifndef VOX_CORE_RUN_REPORT_H
#define VOX_CORE_RUN_REPORT_H

#include "core/portable.h"
#include "voxfilt/plan.h"

/* For a part that ran after the others, and so could use the same threads and memory. */
static inline void vox_report_add(vox_report *total, const vox_report *part) {
  const vox_report before = *total;
  *total = *part;
  total->warnings |= before.warnings;
  total->bytes_uploaded += before.bytes_uploaded;
  total->bytes_downloaded += before.bytes_downloaded;
  total->threads = (int32_t)vox_max(before.threads, part->threads);
  total->gpu_workers = (int32_t)vox_max(before.gpu_workers, part->gpu_workers);
  total->host_memory = (uint64_t)vox_max((int64_t)before.host_memory, (int64_t)part->host_memory);
  total->gpu_memory = (uint64_t)vox_max((int64_t)before.gpu_memory, (int64_t)part->gpu_memory);
}

/* For a part that ran beside the others. */
static inline void vox_report_add_beside(vox_report *total, const vox_report *part) {
  const vox_report before = *total;
  vox_report_add(total, part);
  total->threads = before.threads + part->threads;
  total->gpu_workers = before.gpu_workers + part->gpu_workers;
  total->host_memory = before.host_memory + part->host_memory;
  total->gpu_memory = before.gpu_memory + part->gpu_memory;
}

#endif
