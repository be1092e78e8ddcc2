/* The loops over ordered keys of one size. Only for kernels_order.c, which includes this once per size, with
 * Bits the unsigned type, Key the one that is compared, and FOR_KEY to tell the copies' names apart. */

#define SIGN ((Bits)((Key)-1 < 1 ? (Bits)1 << (8 * sizeof(Key) - 1) : 0))
#define LOWEST ((Key)SIGN)
#define HIGHEST ((Key)(Bits)~SIGN)
#define FEW 32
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
      keys[i] = (Key)((Key)(pixels[i] & magnitude) > (Key)ordering.infinity
                          ? HIGHEST
                          : (Key)(FOR_KEY(flip_negative)(pixels[i], magnitude) ^ flip));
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
    memcpy((Key *)highest + x, lanes, sizeof lanes);
  }
}

/* The rank-th of a few vectors of keys is the highest that has no more than so many below it. */
static inline Key FOR_KEY(count_below)(const Key *keys, int32_t voxels, int32_t rank) {
  Key below[FEW] = {0}, candidates[FEW], found = LOWEST;
  for (int32_t k = 0; k < voxels; ++k) {
    VOX_ROLLED
    for (int i = 0; i < FEW; ++i)
      below[i] = (Key)(below[i] + (keys[k] < keys[i]));
  }
  VOX_ROLLED
  for (int i = 0; i < FEW; ++i) {
    const Key key = keys[i];
    candidates[i] = (Key)(below[i] <= (Key)rank ? key : LOWEST);
  }
  VOX_ROLLED
  for (int i = 0; i < FEW; ++i)
    found = FOR_KEY(higher)(found, candidates[i]);
  return found;
}

/* Halves the range of values, and draws it in to keys that are there, until one is left. */
static inline Key FOR_KEY(bisect)(const Key *keys, int32_t count, int32_t rank, Key high) {
  for (Key low = LOWEST; low < high;) {
    const Key middle = (Key)((Bits)low + (Bits)((Bits)high - (Bits)low) / 2);
    Key under = LOWEST, over = HIGHEST;
    uint16_t not_above = 0;
    for (int32_t i = 0; i < (count & -FEW); ++i) {
      const Bits is_above = (Bits)(0 - (keys[i] > middle)), key = (Bits)((Bits)keys[i] ^ SIGN);
      const Key low_key = (Key)((key & ~is_above) ^ SIGN), high_key = (Key)((key | ~is_above) ^ SIGN);
      not_above = (uint16_t)(not_above + (keys[i] <= middle));
      under = FOR_KEY(higher)(under, low_key);
      over = (Key)(high_key < over ? high_key : over);
    }
    low = (Key)(not_above <= rank ? over : not_above == rank + 1 ? under : low);
    high = (Key)(not_above > rank ? under : not_above == rank ? over : high);
  }
  return high;
}

/* The voxels that do not count, and the padding, are the lowest. */
static inline void FOR_KEY(gather)(Key *restrict keys, uint8_t *restrict flags,
                                   const vox_staged_windows *windows, int32_t corner) {
  enum { PIECE = 8 };
  const Key *staged_keys = (const Key *)windows->keys + corner;
  const uint8_t *staged_flags = windows->flags + corner;
  for (const vox_staged_run *run = windows->runs, *end = run + windows->run_count; run < end; ++run) {
    const vox_staged_run own = *run;
    int32_t x = 0;
    do {
      memcpy(keys + x, staged_keys + own.offset + x, PIECE * sizeof *keys);
      memcpy(flags + x, staged_flags + own.offset + x, PIECE);
    } while ((x += PIECE) < own.length);
    keys += own.length, flags += own.length;
  }
  memset(flags, 0, FEW);
  for (int i = 0; i < FEW; ++i)
    keys[i] = LOWEST;
}

static uint32_t FOR_KEY(select)(uint64_t *pixels, const vox_staged_windows *windows, vox_ordering ordering) {
  const int32_t voxels = windows->voxels, padded = (voxels + FEW - 1) & -FEW;
  for (int32_t index = 0; index < windows->count; ++index) {
    const int64_t at = index * windows->pitch;
    FOR_KEY(gather)((Key *)windows->key_room + at, windows->flag_room + at, windows, windows->corners[index]);
  }
  uint32_t empty = 0;
  for (int32_t index = 0; index < windows->count; ++index) {
    const Key *keys = (const Key *)windows->key_room + index * windows->pitch;
    const uint8_t *flags = windows->flag_room + index * windows->pitch;
    Key high = LOWEST;
    uint16_t count = 0;
    for (int32_t i = 0; i < padded; ++i) {
      count = (uint16_t)(count + flags[i]);
      high = FOR_KEY(higher)(high, keys[i]);
    }
    const int32_t rank = windows->ranks[count] - count;
    const Key key = (Key)(count == 0 || (ordering.infinity && high == HIGHEST) ? high
                          : voxels <= FEW ? FOR_KEY(count_below)(keys, voxels, voxels + rank)
                                          : FOR_KEY(bisect)(keys, padded, padded + rank, high));
    Bits pixel;
    FOR_KEY(decode)(&pixel, &key, 1, ordering);
    memcpy(&pixels[index], &pixel, sizeof pixel);
    empty |= (uint32_t)(count == 0) << index;
  }
  return empty;
}

static uint64_t FOR_KEY(other_label)(const void *from, int64_t count, uint64_t first, uint64_t second) {
  const Bits *labels = from;
  Bits holds_other = 0;
  for (int64_t i = 0; i < count; ++i)
    holds_other |= (Bits)((labels[i] != (Bits)first) & (labels[i] != (Bits)second));
  while (holds_other && (*labels == (Bits)first || *labels == (Bits)second))
    ++labels;
  return holds_other ? *labels : second;
}

static void FOR_KEY(pack)(uint8_t *restrict bytes, const void *restrict from, const uint8_t *restrict flags,
                          int64_t count, uint64_t label, uint8_t bit) {
  const Bits *pixels = from;
  if (flags)
    for (int64_t i = 0; i < count; ++i)
      bytes[i] |= (uint8_t)(0 - ((pixels[i] == (Bits)label) & flags[i])) & bit;
  else
    for (int64_t i = 0; i < count; ++i)
      bytes[i] |= (uint8_t)(0 - (pixels[i] == (Bits)label)) & bit;
}

static void FOR_KEY(unpack)(void *restrict pixels, const uint8_t *restrict bytes, int64_t count,
                            uint64_t if_set, uint64_t if_clear, uint8_t bit) {
  for (int64_t i = 0; i < count; ++i)
    ((Bits *)pixels)[i] = (uint8_t)(bytes[i] & bit) ? (Bits)if_set : (Bits)if_clear;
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
    FOR_KEY(clear),       FOR_KEY(encode), FOR_KEY(decode), FOR_KEY(find_highest), FOR_KEY(select),
    FOR_KEY(other_label), FOR_KEY(pack),   FOR_KEY(unpack), FOR_KEY(find_label),   FOR_KEY(restore_labels)};

#undef SIGN
#undef LOWEST
#undef HIGHEST
#undef FEW
#undef LANES
#undef Bits
#undef Key
#undef FOR_KEY
