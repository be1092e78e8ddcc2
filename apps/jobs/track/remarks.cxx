#include "remarks.h"

#include "frame_order.h"
#include "io/common/errors.h"
#include "parameters.h"

namespace voxfilt {
namespace {

std::string Milliseconds(double ms) { return Fixed(ms, 1) + " ms"; }

} // namespace

void AnnounceTracking(const TrackRequest &request, const ImageReader &reference,
                      const vox_track_params &params, size_t point_count) {
  const Arguments &arguments = request.arguments;
  const Log &log = request.log;
  const ImageHeader &header = reference.Header();
  const bool field = arguments.Has("field"), strain = WantsStrain(arguments);
  const size_t axes = TrackedAxes(header);
  const auto per_axis = [axes](const auto &values) { return std::vector<double>(values, values + axes); };
  const vox_view layout = header.VolumeLayout();
  const std::vector<double> spacing = per_axis(layout.spacing);
  const std::string name = Quoted(request.files.front()) + ": ", doubt = reference.CalibrationDoubt();
  if (!doubt.empty() && arguments.UseMillimetres())
    log.Warn(name + doubt + "; state it with --spacing, or give lengths in voxels");
  else if (!doubt.empty() && ((field && spacing != std::vector<double>(axes, 1)) ||
                              (strain && spacing != std::vector<double>(axes, spacing[0]))))
    log.Warn(Text(name, doubt, "; strains and fields follow its spacing of ", Join(spacing, " x ")));
  if (const std::string warning = CheckFrameOrder(request.files); !warning.empty())
    log.Warn(warning);
  log.Detail(Text(name, point_count, " points in ", Join(per_axis(layout.extent), " x "), " ",
                  vox_type_name(header.type), ", radius ", Join(per_axis(params.radius.along), ","),
                  params.method == VOX_TRACK_CPCORR || params.any_motion != 0
                      ? ""
                      : ", search " + Join(per_axis(params.search.along), ","),
                  " voxels", params.any_motion != 0 ? ", any motion" : ""));
}

void TellTimes(const TrackRequest &request, const TrackTimes &ms, const FrameSeries &series,
               const Recorder::Totals &written) {
  const Log &log = request.log;
  const double series_ms = ms.track + ms.wait_for_frames + ms.wait_for_output;
  log.Detail(Text("start ", Milliseconds(ms.start), ", then ", written.frames,
                  written.frames == 1 ? " frame in " : " frames in ", Milliseconds(series_ms), ": tracking ",
                  Milliseconds(ms.track), ", waiting for frames ", Milliseconds(ms.wait_for_frames),
                  ", waiting for the output ", Milliseconds(ms.wait_for_output)));
  log.Detail(Text("input, alongside: reading ", Milliseconds(series.ReadMs()), " over ", series.ReaderCount(),
                  " threads; on one thread, loading ", Milliseconds(ms.load), " and waiting for reads ",
                  Milliseconds(ms.wait_for_reads)));
  log.Detail(Text("output, alongside: ",
                  WantsStrain(request.arguments) ? "strain " + Milliseconds(written.strain_ms) + ", " : "",
                  "formatting ", Milliseconds(written.format_ms), ", writing ",
                  Milliseconds(written.write_ms),
                  request.arguments.Has("field") || request.arguments.Has("strain-field")
                      ? ", fields " + Milliseconds(ms.field)
                      : ""));
}

} // namespace voxfilt
