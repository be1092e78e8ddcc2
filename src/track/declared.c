#include "core/declared/shared.h"
#include "track/results/local_fit.h"
#include "voxfilt/strain.h"

static const vox_result *const no_results[] = {NULL};

static const vox_parameter mask = {
    .name = "mask",
    .kind = VOX_KIND_IMAGE,
    .help =
        "The specimen in the reference: only voxels above 0 count, for the grid, subsets, strains and fields",
    .lies_on = "image"};

static const vox_parameter radius = {
    .name = "radius",
    .kind = VOX_KIND_WHOLE_LENGTHS,
    .help = "A subset is 2 radius + 1 voxels wide; 15 in 2D, 10 in 3D and 5 for cpcorr by default"};

static const vox_parameter search = {.name = "search",
                                     .kind = VOX_KIND_WHOLE_LENGTHS,
                                     .help = "Look only this far either side of the guess. By default "
                                             "refined finds any motion; otherwise it is 15 in 2D and 5 in 3D",
                                     .excludes = {"method", "cpcorr"}};

static const vox_parameter methods = {
    .name = "method",
    .kind = VOX_KIND_CHOICE,
    .traits = VOX_TRAIT_ADVANCED,
    .help = "A subset that deforms, a quadratic fit to the peak, or MATLAB's rules",
    .default_text = "refined",
    .choices = VOX_CHOICES({"refined", VOX_TRACK_REFINED}, {"quadratic", VOX_TRACK_QUADRATIC},
                           {"cpcorr", VOX_TRACK_CPCORR})};

static const vox_parameter order = {.name = "order",
                                    .kind = VOX_KIND_CHOICE,
                                    .traits = VOX_TRAIT_ADVANCED,
                                    .help = "The subset is affine, or in 2D may also bend",
                                    .default_text = "1",
                                    .choices = VOX_CHOICES({"1", 1}, {"2", 2}),
                                    .needs = {{"method", "refined"}}};

static const vox_parameter round_step = {.name = "round",
                                         .kind = VOX_KIND_NUMBER,
                                         .traits = VOX_TRAIT_ADVANCED,
                                         .help = "cpcorr rounds to this step, from 0.001 to 1",
                                         .default_text = "0.1",
                                         .least = 0.001,
                                         .most = 1,
                                         .needs = {{"method", "cpcorr"}}};

static const vox_parameter min_score = {
    .name = "min-score",
    .kind = VOX_KIND_NUMBER,
    .help = "A match under this score is weak; 0.7, or 0.5 for cpcorr, by default",
    .least = -1,
    .most = 1};

static const vox_parameter passes = {.name = "passes",
                                     .kind = VOX_KIND_COUNT,
                                     .help = "Search in this many passes, each of which doubles the reach. "
                                             "By default refined needs none, and the others take 1",
                                     .least = 1,
                                     .most = VOX_MAX_PASSES};

static const vox_parameter references = {
    .name = "reference",
    .kind = VOX_KIND_CHOICE,
    .help = "What each frame is compared with; displacements always count from the first image",
    .default_text = "fixed",
    .choices = VOX_CHOICES({"fixed", VOX_REFERENCE_FIXED}, {"previous", VOX_REFERENCE_PREVIOUS})};

/* Whether vox_tracker_details is then called. */
static const vox_parameter details = {.name = "details",
                                      .kind = VOX_KIND_FLAG,
                                      .help =
                                          "Also give each point's displacement gradient and standard error",
                                      .needs = {{"method", "refined"}}};

static void read_tracking(const vox_settled *arguments, void *params) {
  vox_track_params *track = params;
  track->mask = vox_argument_of(arguments, "mask")->image;
  track->radius = vox_argument_of(arguments, "radius")->lengths;
  track->search = vox_argument_of(arguments, "search")->lengths;
  track->method = (vox_track_method)vox_integer_of(arguments, "method");
  track->order = vox_integer_of(arguments, "order");
  track->round_step = vox_argument_of(arguments, "round")->number;
  track->min_score = vox_argument_of(arguments, "min-score")->number;
  track->passes = vox_integer_of(arguments, "passes");
  track->reference = (vox_track_reference)vox_integer_of(arguments, "reference");
  track->given = (vox_is_given(arguments, "radius") ? VOX_GIVEN_RADIUS : 0) |
                 (vox_is_given(arguments, "search") ? VOX_GIVEN_SEARCH : 0) |
                 (vox_is_given(arguments, "min-score") ? VOX_GIVEN_MIN_SCORE : 0);
}

VOX_DECLARE_SETTINGS(track) = {
    {.name = "track",
     .title = "Tracking",
     .summary = "Follows points through a series of images, to a fraction of a voxel",
     .parameters = VOX_PARAMETERS(&mask, &radius, &search, &methods, &order, &round_step, &min_score, &passes,
                                  &references, &details),
     .results = no_results},
    sizeof(vox_track_params),
    read_tracking,
    NULL};

static const vox_parameter forms = {.name = "strain-form",
                                    .kind = VOX_KIND_CHOICE,
                                    .traits = VOX_TRAIT_ADVANCED,
                                    .help = "The measure of strain",
                                    .default_text = "biot",
                                    .choices =
                                        VOX_CHOICES({"biot", VOX_STRAIN_BIOT}, {"green", VOX_STRAIN_GREEN},
                                                    {"infinitesimal", VOX_STRAIN_INFINITESIMAL})};

static const vox_parameter neighbours = {
    .name = "strain-neighbours",
    .kind = VOX_KIND_COUNT,
    .traits = VOX_TRAIT_ADVANCED,
    .help = "How many points each strain is fitted to; 21 in 2D and 27 in 3D by default",
    .least = 1,
    .most = VOX_MOST_FITTED_POINTS};

static void read_strain(const vox_settled *arguments, void *params) {
  vox_strain_params *strain = params;
  strain->form = (vox_strain_form)vox_integer_of(arguments, "strain-form");
  strain->neighbours = vox_integer_of(arguments, "strain-neighbours");
}

VOX_DECLARE_SETTINGS(strain) = {{.name = "strain",
                                 .summary = "Each tracked point's strain",
                                 .parameters = VOX_PARAMETERS(&forms, &neighbours),
                                 .results = no_results},
                                sizeof(vox_strain_params),
                                read_strain,
                                NULL};

const char *vox_track_method_name(vox_track_method method) {
  return vox_choice_name(methods.choices, (int)method);
}

const char *vox_track_reference_name(vox_track_reference reference) {
  return vox_choice_name(references.choices, (int)reference);
}

const char *vox_strain_form_name(vox_strain_form form) { return vox_choice_name(forms.choices, (int)form); }
