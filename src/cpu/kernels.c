/* Fills the table that VOX_KERNEL_TABLE names. */
#include "cpu/kernels.h"

#include "cpu/kernels_bits.h"
#include "cpu/kernels_convert.h"
#include "cpu/kernels_fft.h"
#include "cpu/kernels_median.h"
#include "cpu/kernels_spread.h"
#include "cpu/kernels_stats.h"
#include "cpu/kernels_sums.h"
#include "track/cpu/kernels.h"

extern const vox_fft_kernels VOX_FFT_KERNEL_TABLES[2];
extern const vox_median_kernels VOX_MEDIAN_KERNEL_TABLE;
extern const vox_track_stage VOX_SEARCH_STAGE, VOX_SURVEY_STAGE, VOX_FIT_STAGE;

const vox_cpu_kernels VOX_KERNEL_TABLE = {
    .floats = {.size = sizeof(float),
               .load = {[VOX_UINT8] = load_uint8_t_as_float,
                        [VOX_UINT16] = load_uint16_t_as_float,
                        [VOX_INT16] = load_int16_t_as_float,
                        [VOX_FLOAT32] = load_float_as_float},
               .store = {[VOX_UINT8] = store_float_as_uint8_t,
                         [VOX_INT8] = store_float_as_int8_t,
                         [VOX_UINT16] = store_float_as_uint16_t,
                         [VOX_INT16] = store_float_as_int16_t,
                         [VOX_FLOAT32] = store_float_as_float},
               .holds_nan = holds_nan_float,
               .weighted_sum = weighted_sum_float,
               .sum_band = sum_band_float,
               .fft = &VOX_FFT_KERNEL_TABLES[0]},
    .doubles = {.size = sizeof(double),
                .load = {[VOX_UINT8] = load_uint8_t_as_double,
                         [VOX_INT8] = load_int8_t_as_double,
                         [VOX_UINT16] = load_uint16_t_as_double,
                         [VOX_INT16] = load_int16_t_as_double,
                         [VOX_UINT32] = load_uint32_t_as_double,
                         [VOX_INT32] = load_int32_t_as_double,
                         [VOX_FLOAT32] = load_float_as_double,
                         [VOX_FLOAT64] = load_double_as_double},
                .store = {[VOX_UINT8] = store_double_as_uint8_t,
                          [VOX_INT8] = store_double_as_int8_t,
                          [VOX_UINT16] = store_double_as_uint16_t,
                          [VOX_INT16] = store_double_as_int16_t,
                          [VOX_UINT32] = store_double_as_uint32_t,
                          [VOX_INT32] = store_double_as_int32_t,
                          [VOX_FLOAT32] = store_double_as_float,
                          [VOX_FLOAT64] = store_double_as_double},
                .holds_nan = holds_nan_double,
                .weighted_sum = weighted_sum_double,
                .sum_band = sum_band_double,
                .fft = &VOX_FFT_KERNEL_TABLES[1]},
    .sums = {lift_sums, merge_sums, mean_of_sums, std_of_sums, 1},
    .moments = {lift_moments, merge_moments, mean_of_moments, std_of_moments, VOX_MOMENTS_GAIN},
    .exchange = exchange_sums,
    .merge_spreads = merge_spreads,
    .score = score_row,
    .add_steps = add_steps,
    .summarise_strip = summarise_strip,
    .multiply_strips = multiply_strips,
    .add_bits = add_bits,
    .median = &VOX_MEDIAN_KERNEL_TABLE,
    .track = {&VOX_SEARCH_STAGE, &VOX_SURVEY_STAGE, &VOX_FIT_STAGE}};
