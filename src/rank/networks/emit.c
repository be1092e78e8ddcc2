/* The build's generator: writes the compiled networks as C loops for the CPU, and as templates for CUDA. */
#include <stdio.h>
#include <stdlib.h>

#include "rank/networks/compiled.h"
#include "rank/networks/walk.h"

static void print_operand(FILE *file, int32_t operand) {
  fprintf(file, "%c%d", operand < 0 ? 'v' : 's', operand < 0 ? ~operand : operand);
}

static void print_body(FILE *file, const vox_network *network, const vox_dialect *language) {
  for (int slot = VOX_UNREAD_SLOT + 1; slot < network->slots; ++slot)
    fprintf(file, "    Key s%d;\n", slot);
  if (!vox_walk_network(network, language, file))
    fputs("#error the generator ran out of memory\n", file);
}

static void print_call(FILE *file, int32_t slot, const char *function, const vox_exchange *step) {
  if (slot == VOX_UNREAD_SLOT)
    return;
  fprintf(file, "    s%d = %s(", slot, function);
  print_operand(file, step->a);
  fputs(", ", file);
  print_operand(file, step->b);
  fputs(");\n", file);
}

static void load_for_cpu(void *file, const vox_network_shape *shape, int32_t operand) {
  (void)shape;
  fprintf(file, "    const Key v%d = (keys + inputs[%d])[lane];\n", ~operand, ~operand);
}

static void load_for_strip(void *file, const vox_network_shape *shape, int32_t operand) {
  int place[3];
  vox_input_place(shape, operand, place);
  fprintf(file, "    const Key v%d = FOR_KEY(encode)(rows[%d][columns[%d] + lane], code);\n", ~operand,
          place[1], place[0]);
}

static void exchange_for_cpu(void *file, const vox_network *network, int index) {
  const vox_exchange *step = &network->steps[index];
  print_call(file, step->low, "FOR_KEY(lower)", step);
  print_call(file, step->high, "FOR_KEY(higher)", step);
}

static void store_for_cpu(void *file, const vox_network_shape *shape, int output, int32_t slot) {
  (void)shape;
  fprintf(file, "    m%d[lane] = s%d;\n", output, slot);
}

static void store_for_strip(void *file, const vox_network_shape *shape, int output, int32_t slot) {
  (void)shape;
  fprintf(file, "    m%d[lane] = FOR_KEY(decode)(s%d, code);\n", output, slot);
}

/* The planes of medians are separate arguments, so that the compiler knows that they do not overlap. */
static void print_cpu_network(FILE *file, const vox_network *network, int index) {
  const int outputs = vox_network_outputs(&network->shape);
  fprintf(file, "static inline void FOR_KEY(lanes%d)(", index);
  for (int output = 0; output < outputs; ++output)
    fprintf(file, "Key *restrict m%d, ", output);
  fputs("const Key *restrict keys, const int64_t *restrict inputs, int64_t count) {\n"
        "  for (int64_t lane = 0; lane < count / LANES * LANES; ++lane) {\n",
        file);
  print_body(file, network, &(vox_dialect){load_for_cpu, exchange_for_cpu, store_for_cpu});
  fprintf(
      file,
      "  }\n}\n\nstatic void FOR_KEY(network%d)"
      "(void *medians, vox_planes planes, const void *keys, const int64_t *inputs) {\n  FOR_KEY(lanes%d)(",
      index, index);
  for (int output = 0; output < outputs; ++output)
    fprintf(file, "(Key *)medians + %d * planes.pitch, ", output);
  fputs("keys, inputs, planes.length);\n}\n\n", file);
}

/* It reads and writes pixels, not keys. */
static void print_strip_network(FILE *file, const vox_network *network) {
  fputs("VOX_ALWAYS_INLINE void FOR_KEY(strip_lanes)(Bits *restrict m0, Bits *restrict m1,\n"
        "    const Bits *const *rows, const int64_t *columns, int64_t count, vox_key_code code) {\n"
        "  VOX_ROLLED\n"
        "  for (int64_t lane = 0; lane < count; ++lane) {\n",
        file);
  print_body(file, network, &(vox_dialect){load_for_strip, exchange_for_cpu, store_for_strip});
  fputs("  }\n}\n\n", file);
}

static bool print_for_cpu(FILE *file) {
  for (int i = 0; i <= VOX_CPU_NETWORKS; ++i) {
    vox_network *network =
        vox_median_network(i < VOX_CPU_NETWORKS ? &vox_cpu_networks[i] : &vox_strip_network);
    if (!network)
      return false;
    if (i < VOX_CPU_NETWORKS)
      print_cpu_network(file, network, i);
    else
      print_strip_network(file, network);
    free(network);
  }
  fputs("static const vox_network_fn FOR_KEY(networks)[] = {", file);
  for (int i = 0; i < VOX_CPU_NETWORKS; ++i)
    fprintf(file, "FOR_KEY(network%d), ", i);
  fputs("};\n", file);
  return true;
}

static void load_for_cuda(void *file, const vox_network_shape *shape, int32_t operand) {
  int place[3];
  vox_input_place(shape, operand, place);
  fprintf(file, "    const Key v%d = cell.load(%d, %d, %d);\n", ~operand, place[0], place[1], place[2]);
}

static void exchange_for_cuda(void *file, const vox_network *network, int index) {
  const vox_exchange *step = &network->steps[index];
  print_call(file, step->low, "cell.lower", step);
  if (!vox_step_adds(network, index)) {
    print_call(file, step->high, "cell.higher", step);
    return;
  }
  fprintf(file, "    s%d = cell.other(s%d, ", step->high, step->low);
  print_operand(file, step->a);
  fputs(", ", file);
  print_operand(file, step->b);
  fputs(");\n", file);
}

static void store_for_cuda(void *file, const vox_network_shape *shape, int output, int32_t slot) {
  const int *tile = shape->tile;
  fprintf(file, "    cell.store(%d, %d, %d, s%d);\n", output % tile[0], output / tile[0] % tile[1],
          output / tile[0] / tile[1], slot);
}

static bool print_for_cuda(FILE *file) {
  fputs("template <int Index>\nstruct CompiledNetwork;\n\n", file);
  for (int i = 0; i <= VOX_CUDA_NETWORKS; ++i) {
    vox_network *network =
        vox_median_network(i < VOX_CUDA_NETWORKS ? &vox_cuda_networks[i] : &vox_strip_network);
    if (!network)
      return false;
    const int *window = network->shape.window, *tile = network->shape.tile;
    fprintf(file,
            "template <>\nstruct CompiledNetwork<%d> {\n"
            "  static constexpr int kSlots = %d;\n"
            "  static constexpr __host__ __device__ vox_network_shape shape() {\n"
            "    return {{%d, %d, %d}, {%d, %d, %d}};\n  }\n"
            "  template <typename Cell>\n  static __device__ __forceinline__ void run(const Cell &cell) {\n"
            "    using Key = typename Cell::Key;\n",
            i, network->slots, window[0], window[1], window[2], tile[0], tile[1], tile[2]);
    print_body(file, network, &(vox_dialect){load_for_cuda, exchange_for_cuda, store_for_cuda});
    fputs("  }\n};\n\n", file);
    free(network);
  }
  return true;
}

static bool write_file(const char *path, bool (*print)(FILE *)) {
  FILE *file = fopen(path, "w");
  const bool printed = file && print(file) && !ferror(file);
  if (file && fclose(file) == 0 && printed)
    return true;
  perror(path);
  return false;
}

int main(int count, char **arguments) {
  if (count != 3) {
    fputs("usage: voxfilt_emit_networks CPU_FILE CUDA_FILE\n", stderr);
    return 2;
  }
  return write_file(arguments[1], print_for_cpu) && write_file(arguments[2], print_for_cuda) ? 0 : 1;
}
