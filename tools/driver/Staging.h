// Replaces files and whole folders so that a kill or a failed write leaves each
// as it was or as it should be.
#ifndef STENCIL_TOOLS_DRIVER_STAGING_H
#define STENCIL_TOOLS_DRIVER_STAGING_H

#include "llvm/Support/Error.h"

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace stencil {

/// New entries of a folder, which wait in a hidden one until `commit`.
class Staging {
public:
  /// Waits for the folder's lock, and clears up after runs that were killed.
  explicit Staging(std::filesystem::path folder);
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;
  ~Staging();

  llvm::Error addFile(const std::string &name, llvm::StringRef text);
  /// Whatever else the old folder holds is kept.
  llvm::Error addFolder(const std::string &name,
                        const std::map<std::string, std::string> &files);

  /// Puts everything in place or, if that fails, nothing.
  llvm::Error commit();

private:
  llvm::Expected<std::filesystem::path> stage(const std::string &name);

  std::filesystem::path folder, hidden;
  int lock;
  std::vector<std::string> names;
};

llvm::Error cannotWrite(const llvm::Twine &path, std::error_code code);

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_STAGING_H
