// A trace in the JSON format of Chrome, which Perfetto opens. Each PE is a
// process, and a microsecond stands for a modelled cycle.
#ifndef STENCIL_SIMULATOR_MACHINE_TRACE_H
#define STENCIL_SIMULATOR_MACHINE_TRACE_H

#include "simulator/machine/Pe.h"

#include "llvm/Support/JSON.h"

namespace cslsim {

class Trace {
public:
  explicit Trace(const std::string &file);
  /// A failure here can no longer be reported.
  ~Trace() { std::ignore = finish(); }

  /// Records what a microthread, or else the main thread, did until now.
  void add(const Pe &pe, std::optional<uint8_t> microthread, const Twine &name,
           Location at, Time start);
  /// Fails if the file could not be written.
  void close();

private:
  std::error_code finish();
  void addName(StringRef kind, int64_t process, int64_t thread,
               const std::string &name);

  std::string file;
  std::error_code error;
  llvm::raw_fd_ostream out;
  std::optional<llvm::json::OStream> json;
  llvm::DenseSet<std::pair<int64_t, int64_t>> named;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_MACHINE_TRACE_H
