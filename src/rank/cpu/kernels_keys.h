/* The median's loops for one size of key. Only for kernels.c, which includes this once per size, with
 * Bits the unsigned type, Key the one that the networks compare, and FOR_KEY to tell the copies' names apart.
 */

#define LANES (VOX_NETWORK_SLOT_BYTES / (int64_t)sizeof(Key))

static inline Bits FOR_KEY(flip_negative)(Bits bits, Bits flip) {
  return (Bits)(bits ^ ((Bits)(0 - (bits >> (8 * sizeof bits - 1))) & flip));
}

#ifdef KEY_IS_REAL
static inline Key FOR_KEY(encode)(Bits pixel, vox_key_code code) {
  (void)code;
  const Bits bits = pixel + ((int64_t)pixel < (int64_t)VOX_CROWDED_PIXEL);
  Key key;
  memcpy(&key, &bits, sizeof key);
  return key;
}

static inline Bits FOR_KEY(decode)(Key key, vox_key_code code) {
  (void)code;
  Bits bits;
  memcpy(&bits, &key, sizeof bits);
  return bits - ((int64_t)bits <= (int64_t)VOX_CROWDED_PIXEL);
}
#else
/* A key is signed where that compares faster. */
static const Bits FOR_KEY(sign) = (Key)-1 < 1 ? (Bits)1 << (8 * sizeof(Key) - 1) : 0;

static inline Key FOR_KEY(encode)(Bits pixel, vox_key_code code) {
  return (Key)(FOR_KEY(flip_negative)(pixel, (Bits)code.negative_flip) ^ (Bits)(code.flip ^ FOR_KEY(sign)));
}

static inline Bits FOR_KEY(decode)(Key key, vox_key_code code) {
  return FOR_KEY(flip_negative)((Bits)((Bits)key ^ (Bits)(code.flip ^ FOR_KEY(sign))),
                                (Bits)code.negative_flip);
}
#endif

/* The planes are separate arguments so that the compiler knows that they do not overlap. */
static inline void FOR_KEY(deal)(Key *restrict a, Key *restrict b, Key *restrict c, Key *restrict d,
                                 const Bits *restrict pixels, int planes, int64_t count, vox_key_code code) {
  for (int64_t i = 0; i < count; ++i) {
    a[i] = FOR_KEY(encode)(pixels[planes * i], code);
    if (planes > 1)
      b[i] = FOR_KEY(encode)(pixels[planes * i + 1], code);
    if (planes > 2) {
      c[i] = FOR_KEY(encode)(pixels[planes * i + 2], code);
      d[i] = FOR_KEY(encode)(pixels[planes * i + 3], code);
    }
  }
}

static void FOR_KEY(split)(void *keys, vox_planes planes, const void *pixels, vox_key_code code) {
  Key *first = keys;
  const int64_t pitch = planes.pitch;
  if (planes.count == 1)
    FOR_KEY(deal)(first, NULL, NULL, NULL, pixels, 1, planes.length, code);
  else if (planes.count == 2)
    FOR_KEY(deal)(first, first + pitch, NULL, NULL, pixels, 2, planes.length, code);
  else
    FOR_KEY(deal)(first, first + pitch, first + 2 * pitch, first + 3 * pitch, pixels, 4, planes.length, code);
}

static inline void FOR_KEY(weave)(Bits *restrict pixels, const Key *restrict keys, int count,
                                  vox_planes planes, vox_key_code code) {
  for (int64_t i = 0; i < planes.length; ++i)
    for (int plane = 0; plane < count; ++plane)
      pixels[count * i + plane] = FOR_KEY(decode)(keys[plane * planes.pitch + i], code);
}

static void FOR_KEY(join)(void *pixels, const void *keys, vox_planes planes, vox_key_code code) {
  if (planes.count == 1)
    FOR_KEY(weave)(pixels, keys, 1, planes, code);
  else if (planes.count == 2)
    FOR_KEY(weave)(pixels, keys, 2, planes, code);
  else
    FOR_KEY(weave)(pixels, keys, 4, planes, code);
}

static inline Key FOR_KEY(lower)(Key a, Key b) { return (Key)(a < b ? a : b); }
static inline Key FOR_KEY(higher)(Key a, Key b) { return (Key)(a > b ? a : b); }

static inline void FOR_KEY(exchange)(Key *restrict low, Key *restrict high, const Key *restrict a,
                                     const Key *restrict b) {
  for (int64_t lane = 0; lane < LANES; ++lane) {
    const Key first = a[lane], second = b[lane];
    low[lane] = FOR_KEY(lower)(first, second);
    high[lane] = FOR_KEY(higher)(first, second);
  }
}

static void FOR_KEY(follow)(void *slots, const vox_exchange *steps, int64_t count, int64_t shift) {
  Key *base = slots;
  for (const vox_exchange *step = steps; step < steps + count; ++step) {
    const Key *a = base + step->a + (step->a < 0 ? shift : 0),
              *b = base + step->b + (step->b < 0 ? shift : 0);
    FOR_KEY(exchange)(base + step->low, base + step->high, a, b);
  }
}

/* A radix sort that takes only as many passes as the spread of the keys needs. */
static void FOR_KEY(sort)(uint32_t *order, uint32_t *spare, void *unsorted, uint32_t count,
                          vox_key_code code) {
  enum { WIDEST_DIGIT = 12 };
  Bits *keys = unsorted, least = (Bits)-1, most = 0;
  for (uint32_t i = 0; i < count; ++i) {
    keys[i] = (Bits)(FOR_KEY(flip_negative)(keys[i], (Bits)code.negative_flip) ^ code.flip);
    least = keys[i] < least ? keys[i] : least;
    most = keys[i] > most ? keys[i] : most;
  }
  int bits = 1;
  while (bits < 64 && (uint64_t)(most - least) >> bits)
    ++bits;
  const int passes = (int)vox_divide_up(bits, WIDEST_DIGIT), width = (int)vox_divide_up(bits, passes);
  const uint32_t digits = 1U << width;
  for (int pass = 0; pass < passes; ++pass) {
    uint32_t *to = (passes - pass) % 2 ? order : spare, next[1 << WIDEST_DIGIT];
    const uint32_t *from = to == order ? spare : order;
    memset(next, 0, digits * sizeof *next);
    for (uint32_t i = 0; i < count; ++i)
      ++next[(Bits)(keys[i] - least) >> pass * width & (digits - 1)];
    for (uint32_t digit = 0, start = 0; digit < digits; ++digit) {
      start += next[digit];
      next[digit] = start - next[digit];
    }
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t index = pass ? from[i] : i;
      to[next[(Bits)(keys[index] - least) >> pass * width & (digits - 1)]++] = index;
    }
  }
}

static void FOR_KEY(look_up)(void *pixels, const void *keys, const uint32_t *indices, int64_t count,
                             vox_key_code code) {
  for (int64_t i = 0; i < count; ++i)
    ((Bits *)pixels)[i] = FOR_KEY(flip_negative)((Bits)(((const Bits *)keys)[indices[i]] ^ code.flip),
                                                 (Bits)code.negative_flip);
}

#include "cpu_networks.inc"

VOX_ALWAYS_INLINE void FOR_KEY(coded_strip)(const vox_strip *strip, int64_t items, vox_key_code code) {
  enum { LINE = VOX_CACHE_LINE / sizeof(Bits) };
  const Bits *const rows[] = {strip->rows[0], strip->rows[1], strip->rows[2], strip->rows[3]};
  Bits *const upper = strip->medians[0], *const lower = strip->medians[1];
  const Bits *const next[] = {strip->next[0], strip->next[1], strip->next[2], strip->next[3]};
  const int64_t count = strip->count, last = count - items - LINE;
  /* The first and last vectors overlap their neighbours, so that the others store whole lines. */
  const int64_t skew = (int64_t)((uintptr_t)upper / sizeof(Bits) % LINE);
  for (int64_t line = 0; line - skew < count - items; line += LINE) {
    const int64_t x = vox_max(items, vox_min(line - skew, last));
    for (int i = 0; i < 4; ++i)
      prefetch(next[i] + x);
    FOR_KEY(strip_lanes)(upper + x, lower + x, rows, (const int64_t[]){x - items, x, x + items}, LINE, code);
  }
  const int64_t ends[2][3] = {{strip->before, 0, items}, {count - 2 * items, count - items, strip->after}};
  for (int i = 0; i < 2; ++i)
    FOR_KEY(strip_lanes)(upper + ends[i][1], lower + ends[i][1], rows, ends[i], items, code);
}

/* A float's signed key needs only one of the flips, and an integer's only the other. */
VOX_ALWAYS_INLINE void FOR_KEY(spaced_strip)(const vox_strip *strip, int64_t items, vox_key_code code) {
  if (sizeof(Bits) > sizeof(float) || (sizeof(Bits) == sizeof(float) && code.negative_flip))
    FOR_KEY(coded_strip)
  (strip, items, (vox_key_code){(uint64_t)1 << (8 * sizeof(Bits) - 1), code.negative_flip});
  else FOR_KEY(coded_strip)(strip, items, (vox_key_code){.flip = code.flip});
}

static void FOR_KEY(strip)(const vox_strip *strip, vox_key_code code) {
  if (strip->items == 1)
    FOR_KEY(spaced_strip)(strip, 1, code);
  else
    FOR_KEY(spaced_strip)(strip, strip->items, code);
}

static const vox_key_kernels FOR_KEY(kernels) = {.split = FOR_KEY(split),
                                                 .join = FOR_KEY(join),
                                                 .networks = FOR_KEY(networks),
                                                 .strip = FOR_KEY(strip),
                                                 .follow = FOR_KEY(follow),
                                                 .sort = FOR_KEY(sort),
                                                 .look_up = FOR_KEY(look_up)};

#undef LANES
#undef Bits
#undef Key
#undef KEY_IS_REAL
#undef FOR_KEY
