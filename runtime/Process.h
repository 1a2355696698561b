// Other programs that the runtime runs: the translator and Cerebras's tools.
#ifndef STENCIL_RUNTIME_PROCESS_H
#define STENCIL_RUNTIME_PROCESS_H

#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <sys/types.h>
#include <vector>

namespace stencil::runtime {

/// A child whose standard streams are all joined to this process.
class Process {
public:
  /// `command` starts with a full path. No shell interprets it. Its standard
  /// output goes to the file `output` in `folder`, if that is given.
  static llvm::Expected<std::unique_ptr<Process>>
  start(const std::vector<std::string> &command, const std::string &folder,
        const char *output = nullptr);
  /// Gives what it printed.
  static llvm::Expected<std::string>
  run(const std::vector<std::string> &command, const std::string &folder,
      const char *output = nullptr);
  ~Process() { llvm::consumeError(finish()); }

  /// Sends a line, and waits until the child prints `reply`.
  llvm::Error ask(llvm::StringRef request, llvm::StringRef reply);
  /// Ends the child's input and waits. A failure carries all that it printed.
  llvm::Error finish();

private:
  Process(std::string name, pid_t child, int socket)
      : name(std::move(name)), child(child), socket(socket) {}
  bool readMore();

  std::string name;
  pid_t child;
  int socket;
  std::string log;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_PROCESS_H
