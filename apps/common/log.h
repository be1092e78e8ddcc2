#ifndef VOXFILT_APPS_LOG_H
#define VOXFILT_APPS_LOG_H

#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace voxfilt {

// Warnings and details, on standard error by default.
struct Log {
  bool quiet = false;
  bool verbose = false;
  // Gets whole lines.
  std::function<void(const std::string &)> print = [](const std::string &lines) { std::clog << lines; };

  void Tell(const std::string &text) const {
    if (!quiet)
      print("voxfilt: " + text + '\n');
  }
  void Warn(const std::string &text) const { Tell("warning: " + text); }
  void WarnOfEach(const std::vector<std::string> &texts) const {
    for (const std::string &text : texts)
      Warn(text);
  }
  void Detail(const std::string &text) const {
    if (verbose)
      print("voxfilt: " + text + '\n');
  }
};

} // namespace voxfilt

#endif
