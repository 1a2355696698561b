// The options that the tool and the plugin share.
#ifndef STENCIL_TOOLS_DRIVER_SETTINGS_H
#define STENCIL_TOOLS_DRIVER_SETTINGS_H

#include "lowering/Pipeline.h"
#include "report/Report.h"

#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stencil {

struct Settings {
  Options lowering;
  /// The options that made `lowering`, to be given again at a launch.
  std::vector<std::string> loweringFlags;
  std::map<std::string, int64_t> bindings;
  /// Those whose value is a function or another array.
  std::map<std::string, std::string> namedBindings;
  std::vector<std::string> functions;
  bool bindAtLaunch = false;
  bool remarks = false;
  std::optional<Stage> emit;
  std::optional<report::Format> report;
  std::string outputFolder;

  /// Takes one option without its dashes, such as `target=wse2`.
  llvm::Error apply(llvm::StringRef option);
  /// Refuses options that contradict each other.
  llvm::Error validate() const;
};

bool optionTakesValue(llvm::StringRef name);
void printOptionHelp(llvm::raw_ostream &stream);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_SETTINGS_H
