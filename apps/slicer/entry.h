#ifndef VOXFILT_APPS_SLICER_ENTRY_H
#define VOXFILT_APPS_SLICER_ENTRY_H

#ifdef __cplusplus
extern "C" {
#endif

/* The whole of the module of that name. Returns its exit status. */
int voxfilt_slicer_main(const char *name, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
