#include "itk_reader.h"

#include "io/common/errors.h"

#include "itkMetaImageIO.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iostream>
#include <mutex>
#include <regex>

namespace voxfilt {
namespace {

using Component = itk::IOComponentEnum;

constexpr std::array<std::pair<vox_type, Component>, 8> component_types = {
    {{VOX_UINT8, Component::UCHAR},
     {VOX_INT8, Component::CHAR},
     {VOX_UINT16, Component::USHORT},
     {VOX_INT16, Component::SHORT},
     {VOX_UINT32, Component::UINT},
     {VOX_INT32, Component::INT},
     {VOX_FLOAT32, Component::FLOAT},
     {VOX_FLOAT64, Component::DOUBLE}}};

// Keeps what each thread writes to std::cerr.
class Complaints : public std::streambuf {
public:
  Complaints() : original_(std::cerr.rdbuf(this)) { itk::Object::GlobalWarningDisplayOff(); }
  ~Complaints() override { std::cerr.rdbuf(original_); }

  static std::string &OfThisThread() {
    thread_local std::string text;
    return text;
  }

private:
  int_type overflow(int_type letter) override {
    OfThisThread() += traits_type::to_char_type(letter);
    return traits_type::not_eof(letter);
  }
  std::streambuf *original_;
};

bool Complained(const char *about) { return Complaints::OfThisThread().find(about) != std::string::npos; }

// The innermost cause, without the class, address and function names that lead up to it.
std::string Cause(const itk::ExceptionObject &error) {
  if (Complained("not read completely"))
    return "the file is shorter than its header says";
  const std::string &complaints = Complaints::OfThisThread();
  std::string text =
      complaints.empty() ? error.GetDescription() : complaints.substr(0, complaints.find('\n'));
  text.erase(text.find_last_not_of(" \n") + 1);
  text = text.substr(text.rfind('\n') + 1, 500);
  static const std::regex lead(R"(^(ITK ERROR: |itk::ERROR: |\w+\(0x\w+\): |\w+: )+)");
  return std::regex_replace(text, lead, "");
}

template <typename Work>
void CallItk(Work work) {
  const std::unique_lock lock = LockMetaIO();
  Complaints::OfThisThread().clear();
  try {
    work();
  } catch (const itk::ExceptionObject &error) {
    throw std::runtime_error(Cause(error));
  } catch (const std::bad_alloc &) {
    throw std::runtime_error("it asks for more memory than there is");
  }
}

itk::ImageIOBase::Pointer NewImageIO() {
  // ITK makes its factories and other singletons on first use, with no lock of its own.
  static std::mutex singletons;
  const std::lock_guard lock(singletons);
  static const Complaints capture;
  return itk::MetaImageIO::New().GetPointer();
}

void SelectWholeImage(itk::ImageIOBase &io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
    region.SetSize(axis, io.GetDimensions(axis));
  io.SetIORegion(region);
}

void SetType(const itk::ImageIOBase &io, ImageSource &source) {
  const Component stored = io.GetComponentType();
  for (const auto &[type, component] : component_types)
    if (component == stored) {
      source.header.type = type;
      return;
    }
  if (stored == Component::UNKNOWNCOMPONENTTYPE || io.GetComponentSize() != sizeof(int64_t))
    RefusePixelType(itk::ImageIOBase::GetComponentTypeAsString(stored));
  source.header.type = VOX_FLOAT64;
  source.carried =
      stored == Component::LONG || stored == Component::LONGLONG ? Carried::Int64 : Carried::Uint64;
}

ImageHeader HeaderOf(const itk::ImageIOBase &io) {
  ImageHeader header;
  header.channels = io.GetNumberOfComponents();
  for (unsigned index = 0; index < io.GetNumberOfDimensions(); ++index) {
    Axis axis{static_cast<int64_t>(io.GetDimensions(index)), io.GetSpacing(index), io.GetOrigin(index),
              io.GetDirection(index)};
    if (axis.spacing == 0 || !std::isfinite(axis.spacing))
      throw std::runtime_error(Text("its header gives axis ", index + 1, " a spacing of ", axis.spacing));
    // As in itk::ImageFileReader, a negative spacing turns the axis round.
    if (axis.spacing < 0)
      for (double &cosine : axis.direction)
        cosine = -cosine;
    axis.spacing = std::abs(axis.spacing);
    header.axes.push_back(axis);
  }
  return header;
}

// MetaIO reports success when a compressed stream is damaged or ends early. A mark at the end of the
// buffer, the same in either byte order, shows whether the voxels reached it.
void ReadVoxels(itk::ImageIOBase &io, std::byte *data, size_t size) {
  constexpr std::array<uint64_t, 2> mark = {0xA5A5A5A5A5A5A5A5, 0x3C3C3C3C3C3C3C3C};
  std::byte *const tail = size >= sizeof mark ? data + size - sizeof mark : nullptr;
  if (tail != nullptr)
    std::memcpy(tail, mark.data(), sizeof mark);
  Explained("its voxels are missing, truncated or damaged", [&] { CallItk([&] { io.Read(data); }); });
  if (Complained("Uncompress failed") ||
      (tail != nullptr && std::memcmp(tail, mark.data(), sizeof mark) == 0))
    RefuseShortFile();
}

RowReader RowsOf(const itk::ImageIOBase::Pointer &io, const ImageHeader &header) {
  return [io, header](int64_t first, int64_t count, std::byte *to) {
    const int64_t height = header.Size(1);
    const std::array<int64_t, 3> size = {header.Size(0), std::min(count, height),
                                         std::max<int64_t>(count / height, 1)};
    itk::ImageIORegion region(io->GetNumberOfDimensions());
    first *= header.Size(0);
    for (unsigned axis = 0; axis < header.axes.size(); ++axis) {
      region.SetIndex(axis, first % header.Size(axis));
      region.SetSize(axis, static_cast<itk::SizeValueType>(axis < size.size() ? size[axis] : 1));
      first /= header.Size(axis);
    }
    io->SetIORegion(region);
    ReadVoxels(*io, to, static_cast<size_t>(count) * header.RowBytes());
  };
}

} // namespace

std::unique_lock<std::mutex> LockMetaIO() {
  static std::mutex parser;
  return std::unique_lock(parser);
}

ImageSource OpenWithItk(const std::filesystem::path &path) {
  const itk::ImageIOBase::Pointer io = NewImageIO();
  io->SetFileName(path.string());
  Explained("it is damaged, or not MetaImage", [&] {
    CallItk([&] { io->ReadImageInformation(); });
    if (io->GetNumberOfDimensions() == 0 || io->GetImageSizeInPixels() == 0)
      throw std::runtime_error("it gives no size");
  });
  ImageSource source;
  source.header = HeaderOf(*io);
  SetType(*io, source);
  source.read = [io, size = source.header.ByteCount()](std::byte *data, const Workers &) {
    SelectWholeImage(*io);
    ReadVoxels(*io, data, size);
  };
  if (io->CanStreamRead())
    source.open_rows = [io, header = source.header] { return RowsOf(io, header); };
  return source;
}

} // namespace voxfilt
