#include "voxfilt/similarity.h"
#define VOX_MOST_DATA_RANGE 1e100
