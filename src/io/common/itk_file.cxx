#include "itk_file.h"

#include "errors.h"
#include "output_file.h"

#include "itkMetaDataObject.h"
#include "itkMetaImageIO.h"
#include "itkNrrdImageIO.h"
#include "itkPNGImageIO.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <iostream>
#include <mutex>
#include <regex>

namespace voxfilt {
namespace {

using Component = itk::IOComponentEnum;
using PixelKind = itk::IOPixelEnum;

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
  static const std::regex lead(R"(^(ITK ERROR: |itk::ERROR: |\[nrrd\] |\w+\(0x\w+\): |\w+: )+)");
  return std::regex_replace(text, lead, "");
}

template <typename Work>
void CallItk(Format format, Work work) {
  const std::unique_lock lock = LockLibrary(format);
  Complaints::OfThisThread().clear();
  try {
    work();
  } catch (const itk::ExceptionObject &error) {
    throw std::runtime_error(Cause(error));
  } catch (const std::bad_alloc &) {
    throw std::runtime_error("it asks for more memory than there is");
  }
}

itk::ImageIOBase::Pointer NewImageIO(Format format) {
  // ITK makes its factories and other singletons on first use, with no lock of its own.
  static std::mutex singletons;
  const std::lock_guard lock(singletons);
  static const Complaints capture;
  switch (format) {
  case Format::Nrrd: return itk::NrrdImageIO::New().GetPointer();
  case Format::MetaImage: return itk::MetaImageIO::New().GetPointer();
  default: return itk::PNGImageIO::New().GetPointer();
  }
}

void SelectWholeImage(itk::ImageIOBase &io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
    region.SetSize(axis, io.GetDimensions(axis));
  io.SetIORegion(region);
}

vox_type TypeOf(const itk::ImageIOBase &io) {
  const PixelKind pixel = io.GetPixelType();
  if (pixel == PixelKind::COMPLEX || pixel == PixelKind::SYMMETRICSECONDRANKTENSOR ||
      pixel == PixelKind::DIFFUSIONTENSOR3D)
    RefusePixelType(pixel == PixelKind::COMPLEX ? "complex" : "tensor");
  for (const auto &[type, component] : component_types)
    if (component == io.GetComponentType())
      return type;
  switch (io.GetComponentType()) {
  case Component::LONG:
  case Component::LONGLONG: RefusePixelType("int64");
  case Component::ULONG:
  case Component::ULONGLONG: RefusePixelType("uint64");
  default: RefusePixelType(itk::ImageIOBase::GetComponentTypeAsString(io.GetComponentType()));
  }
}

ImageHeader HeaderOf(const itk::ImageIOBase &io) {
  ImageHeader header;
  header.type = TypeOf(io);
  header.channels = io.GetNumberOfComponents();
  header.colour = io.GetPixelType() == PixelKind::RGB || io.GetPixelType() == PixelKind::RGBA;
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
void ReadVoxels(itk::ImageIOBase &io, Format format, std::byte *data, size_t size) {
  constexpr std::array<uint64_t, 2> mark = {0xA5A5A5A5A5A5A5A5, 0x3C3C3C3C3C3C3C3C};
  std::byte *const tail = size >= sizeof mark ? data + size - sizeof mark : nullptr;
  if (tail != nullptr)
    std::memcpy(tail, mark.data(), sizeof mark);
  Explained("its voxels are missing, truncated or damaged", [&] { CallItk(format, [&] { io.Read(data); }); });
  if (Complained("Uncompress failed") ||
      (tail != nullptr && std::memcmp(tail, mark.data(), sizeof mark) == 0))
    RefuseShortFile();
}

RowReader RowsOf(const itk::ImageIOBase::Pointer &io, Format format, const ImageHeader &header) {
  return [io, format, header](int64_t first, int64_t count, std::byte *to) {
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
    ReadVoxels(*io, format, to, static_cast<size_t>(count) * header.RowBytes());
  };
}

void DescribePicture(itk::ImageIOBase &io, const ImageHeader &header) {
  io.SetNumberOfDimensions(static_cast<unsigned>(header.axes.size()));
  for (unsigned index = 0; index < header.axes.size(); ++index) {
    const Axis &axis = header.axes[index];
    io.SetDimensions(index, static_cast<itk::SizeValueType>(axis.size));
    io.SetSpacing(index, axis.spacing);
    io.SetOrigin(index, axis.origin);
    io.SetDirection(index, axis.direction);
  }
  for (const auto &[type, component] : component_types)
    if (type == header.type)
      io.SetComponentType(component);
  io.SetPixelType(header.channels == 1   ? PixelKind::SCALAR
                  : header.channels == 2 ? PixelKind::VECTOR
                  : header.channels == 3 ? PixelKind::RGB
                                         : PixelKind::RGBA);
  io.SetNumberOfComponents(static_cast<unsigned>(header.channels));
  SelectWholeImage(io);
}

void ThrowIfStorageFailed() {
  if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO)
    RefuseFailedWrite(errno);
}

} // namespace

// These two libraries keep state in globals: NRRD's stack of errors and MetaIO's parser.
std::unique_lock<std::mutex> LockLibrary(Format format) {
  static std::mutex nrrd, meta;
  switch (format) {
  case Format::Nrrd: return std::unique_lock(nrrd);
  case Format::MetaImage: return std::unique_lock(meta);
  default: return {};
  }
}

ImageSource OpenWithItk(const std::filesystem::path &path, Format format) {
  const itk::ImageIOBase::Pointer io = NewImageIO(format);
  io->SetFileName(path.string());
  Explained(Text("it is damaged, or not ", FormatName(format)), [&] {
    CallItk(format, [&] { io->ReadImageInformation(); });
    // The PNG reader returns quietly from a file that is no PNG.
    if (io->GetNumberOfDimensions() == 0 || io->GetImageSizeInPixels() == 0)
      throw std::runtime_error("it gives no size");
  });
  ImageSource source;
  source.header = HeaderOf(*io);
  // ITK reads a PNG's sCAL chunk, and not its dpi.
  if (format == Format::Png && io->GetSpacing(0) == 1 && io->GetSpacing(1) == 1)
    source.spacing_doubt = "its pixel size is taken to be 1 mm";
  for (size_t axis = 0; axis < std::min<size_t>(source.header.axes.size(), 3); ++axis)
    if (std::string kind;
        itk::ExposeMetaData(io->GetMetaDataDictionary(), Text("NRRD_kinds[", axis, "]"), kind) &&
        kind == "time")
      source.warnings.push_back(
          Text("its ", "xyz"[axis], " axis is time; a length of 0 along it keeps the time points apart"));
  source.read = [io, format, size = source.header.ByteCount()](std::byte *data, const Effort &) {
    SelectWholeImage(*io);
    ReadVoxels(*io, format, data, size);
  };
  if (format == Format::MetaImage && io->CanStreamRead())
    source.open_rows = [io, format, header = source.header] { return RowsOf(io, format, header); };
  return source;
}

// ITK's writer ignores the failure of its last flush; errno keeps it.
void WritePng(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path) {
  const itk::ImageIOBase::Pointer io = NewImageIO(Format::Png);
  io->SetFileName(path.string());
  DescribePicture(*io, header);
  CallItk(Format::Png, [&] {
    errno = 0;
    try {
      io->Write(data);
    } catch (const itk::ExceptionObject &) {
      ThrowIfStorageFailed();
      throw;
    }
    ThrowIfStorageFailed();
  });
}

} // namespace voxfilt
