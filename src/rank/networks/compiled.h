/* The networks that the build turns into code. Tiles are the fastest measured: a larger one shares more work,
 * until its values outgrow the registers. */
#ifndef VOX_RANK_NETWORKS_COMPILED_H
#define VOX_RANK_NETWORKS_COMPILED_H

#include "rank/networks/network.h"

enum { VOX_CPU_NETWORKS = 10, VOX_CUDA_NETWORKS = 8 };

/* Following a network's steps is several times slower, but each larger one adds much to the build. */
static const vox_network_shape vox_cpu_networks[VOX_CPU_NETWORKS] = {
    {{3, 3, 1}, {1, 2, 1}},   {{5, 5, 1}, {2, 2, 1}}, {{7, 7, 1}, {2, 4, 1}}, {{9, 9, 1}, {2, 4, 1}},
    {{11, 11, 1}, {2, 4, 1}}, {{3, 3, 3}, {1, 2, 2}}, {{5, 5, 3}, {2, 2, 1}}, {{5, 5, 5}, {2, 2, 1}},
    {{3, 5, 1}, {1, 2, 1}},   {{5, 3, 1}, {2, 2, 1}}};

/* The GPU compiles any other at run time. */
static const vox_network_shape vox_cuda_networks[VOX_CUDA_NETWORKS] = {
    {{3, 3, 1}, {2, 2, 1}}, {{5, 5, 1}, {2, 4, 1}}, {{7, 7, 1}, {4, 4, 1}}, {{9, 9, 1}, {2, 4, 1}},
    {{3, 3, 3}, {2, 2, 2}}, {{5, 5, 5}, {2, 2, 2}}, {{3, 5, 1}, {2, 4, 1}}, {{5, 3, 1}, {2, 2, 1}}};

/* For both back ends' median_strips. For CUDA it is compiled as number VOX_CUDA_NETWORKS. */
static const vox_network_shape vox_strip_network = {{3, 3, 1}, {1, 2, 1}};

#endif
