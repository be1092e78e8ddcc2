#include "entry.h"

int main(int argc, char **argv) { return voxfilt_slicer_main(MODULE_NAME, argc, argv); }
