/* The loops over ordered keys of one size. Only for kernels_order.c, which includes this once per size, with
 * Bits the unsigned type, Key the one that is compared, and FOR_KEY to tell the copies' names apart. */

#define SIGN ((Bits)((Key)-1 < 1 ? (Bits)1 << (8 * sizeof(Key) - 1) : 0))
#define LOWEST ((Key)SIGN)
#define HIGHEST ((Key)(Bits)~SIGN)
#define LANES (VOX_ORDER_BYTES / (int)sizeof(Key))

static inline Bits FOR_KEY(flip_negative)(Bits bits, Bits flip) {
  return (Bits)(bits ^ ((Bits)(0 - (bits >> (8 * sizeof bits - 1))) & flip));
}

static void FOR_KEY(clear)(void *restrict pixels, const uint8_t *restrict flags, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    ((Bits *)pixels)[i] &= (Bits)(0 - (Bits)flags[i]);
}

static void FOR_KEY(encode)(void *restrict room, const void *restrict from, const uint8_t *restrict flags,
                            int64_t count, vox_ordering ordering) {
  Key *keys = room;
  const Bits *pixels = from, flip = (Bits)(ordering.code.flip ^ SIGN),
             magnitude = (Bits)ordering.code.negative_flip;
  if (ordering.infinity)
    for (int64_t i = 0; i < count; ++i)
      keys[i] = (Key)(pixels[i] & magnitude) > (Key)ordering.infinity
                    ? HIGHEST
                    : (Key)(FOR_KEY(flip_negative)(pixels[i], magnitude) ^ flip);
  else
    for (int64_t i = 0; i < count; ++i)
      keys[i] = (Key)(pixels[i] ^ flip);
  for (int64_t i = 0; i < (flags ? count : 0); ++i)
    keys[i] = (Key)((((Bits)keys[i] ^ SIGN) & (Bits)(0 - (Bits)flags[i])) ^ SIGN);
}

/* In floats the lowest key is no pixel's, and only stands where the result is not wanted. */
static void FOR_KEY(decode)(void *restrict room, const void *restrict from, int64_t count,
                            vox_ordering ordering) {
  Bits *pixels = room;
  const Key *keys = from;
  const Bits flip = (Bits)(ordering.code.flip ^ SIGN),
             nan = (Bits)(ordering.infinity | ordering.infinity >> 1);
  if (ordering.infinity)
    for (int64_t i = 0; i < count; ++i) {
      const Bits pixel =
          FOR_KEY(flip_negative)((Bits)((Bits)keys[i] ^ flip), (Bits)ordering.code.negative_flip);
      pixels[i] = keys[i] == HIGHEST ? nan : keys[i] == LOWEST ? 0 : pixel;
    }
  else
    for (int64_t i = 0; i < count; ++i)
      pixels[i] = (Bits)((Bits)keys[i] ^ flip);
}

static inline Key FOR_KEY(higher)(Key a, Key b) { return (Key)(a > b ? a : b); }

static void FOR_KEY(find_highest)(void *highest, const vox_part *parts, int terms, int64_t count) {
  for (int64_t x = 0; x < count; x += LANES) {
    Key lanes[LANES];
    const Key *first = (const Key *)parts[0].row + x, *last = (const Key *)parts[terms - 1].row + x;
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i)
      lanes[i] = FOR_KEY(higher)(first[i], last[i]);
    for (int k = 1; k < terms - 1; ++k) {
      const Key *row = (const Key *)parts[k].row + x;
      VOX_ROLLED
      for (int i = 0; i < LANES; ++i)
        lanes[i] = FOR_KEY(higher)(lanes[i], row[i]);
    }
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i)
      ((Key *)highest)[x + i] = FOR_KEY(higher)(lanes[i], last[i]);
  }
}

/* Halves the range of values, and draws it in to keys that are there, until one is left. */
static Key FOR_KEY(bisect)(const Key *keys, int32_t count, int32_t rank, Key low, Key high) {
  while (low < high) {
    const Key middle = (Key)((Bits)low + (Bits)((Bits)high - (Bits)low) / 2);
    Key under = LOWEST, over = HIGHEST;
    int32_t not_above = 0;
    for (int32_t i = 0; i < count; ++i) {
      const Bits is_above = (Bits)(0 - (keys[i] > middle)), key = (Bits)((Bits)keys[i] ^ SIGN);
      const Key low_key = (Key)((key & ~is_above) ^ SIGN), high_key = (Key)((key | ~is_above) ^ SIGN);
      not_above += keys[i] <= middle;
      under = FOR_KEY(higher)(under, low_key);
      over = (Key)(high_key < over ? high_key : over);
    }
    if (not_above == rank || not_above == rank + 1)
      return not_above == rank ? over : under;
    if (not_above > rank)
      high = under;
    else
      low = over;
  }
  return low;
}

static bool FOR_KEY(select)(void *pixel, const vox_staged_window *window, vox_ordering ordering) {
  enum { VECTOR = 32 };
  Key *keys = window->room, low = HIGHEST, high = LOWEST;
  const Key *staged = window->keys;
  const uint8_t *flags = window->flags;
  const int32_t *offsets = window->offsets;
  int32_t count = 0;
  for (int32_t i = 0, voxels = window->voxels; i < voxels; ++i) {
    keys[count] = staged[offsets[i]];
    count += flags[offsets[i]];
  }
  if (count == 0)
    return false;
  const int32_t padded = (count + VECTOR - 1) & -VECTOR;
  for (int32_t i = count; i < count + VECTOR; ++i)
    keys[i] = keys[0];
  for (int32_t i = 0; i < padded; ++i) {
    low = (Key)(keys[i] < low ? keys[i] : low);
    high = FOR_KEY(higher)(high, keys[i]);
  }
  for (int32_t i = count; i < count + VECTOR; ++i)
    keys[i] = HIGHEST;
  const bool holds_nan = ordering.infinity && high == HIGHEST;
  const Key key =
      holds_nan ? high : FOR_KEY(bisect)(keys, padded, vox_rank_among(window->percentile, count), low, high);
  FOR_KEY(decode)(pixel, &key, 1, ordering);
  return true;
}

static void FOR_KEY(find_label)(uint8_t *restrict found, const void *restrict labels, int64_t count,
                                uint64_t label) {
  for (int64_t i = 0; i < count; ++i)
    found[i] = ((const Bits *)labels)[i] == (Bits)label;
}

static void FOR_KEY(restore_labels)(void *restrict results, const uint8_t *restrict found,
                                    const void *restrict labels, int64_t count, uint64_t foreground,
                                    uint64_t background, bool keeps_others) {
  const Bits changes_all = keeps_others ? 0 : (Bits)-1;
  for (int64_t i = 0; i < count; ++i) {
    const Bits label = ((const Bits *)labels)[i],
               is_lost = (Bits)(0 - (label == (Bits)foreground)) | changes_all;
    const Bits otherwise = (Bits)((is_lost & (Bits)background) | (~is_lost & label));
    ((Bits *)results)[i] = found[i] ? (Bits)foreground : otherwise;
  }
}

static const vox_ordered_kernels FOR_KEY(kernels) = {
    FOR_KEY(clear),  FOR_KEY(encode),     FOR_KEY(decode),        FOR_KEY(find_highest),
    FOR_KEY(select), FOR_KEY(find_label), FOR_KEY(restore_labels)};

#undef SIGN
#undef LOWEST
#undef HIGHEST
#undef LANES
#undef Bits
#undef Key
#undef FOR_KEY
