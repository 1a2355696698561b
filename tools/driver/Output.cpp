#include "tools/driver/Output.h"

#include "tools/driver/Staging.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace stencil {

static Error notOurs(const Twine &path) {
  return createStringError("'" + path +
                           "' is in the way, and was not written by "
                           "stencil-translate; move it or choose another "
                           "output folder");
}

static std::string contentsOf(const Twine &path) {
  auto buffer = MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

static Error checkKernelFolder(const std::string &path,
                               const KernelFiles &files) {
  if (fs::is_symlink_file(path) ||
      (fs::exists(path) && !fs::is_directory(path)))
    return notOurs(path);
  bool isOurs =
      StringRef(contentsOf(path + "/kernel.json")).contains("\"cslc\"");
  for (const std::string &name : make_first_range(files)) {
    std::string file = formatv("{0}/{1}", path, name);
    if (isOurs ? fs::is_directory(file) : fs::exists(file))
      return notOurs(file);
  }
  return Error::success();
}

static Error checkHostSource(const std::string &path) {
  uint64_t size = 0;
  if (fs::is_directory(path) ||
      (!fs::file_size(path, size) && size > 0 &&
       !StringRef(contentsOf(path)).starts_with(kHostSourceMark.rtrim())))
    return notOurs(path);
  return Error::success();
}

static Error writeInto(const std::string &folder, const Output &output) {
  Staging staging(folder);
  for (const auto &[name, files] : output.kernels) {
    if (Error error =
            checkKernelFolder(formatv("{0}/{1}", folder, name), files))
      return error;
    if (Error error = staging.addFolder(name, files))
      return error;
  }
  // Last, so that a build which finds a new host source finds new kernels.
  for (const auto &[name, text] : output.hostSources) {
    if (Error error = checkHostSource(formatv("{0}/{1}", folder, name)))
      return error;
    if (Error error = staging.addFile(name, text))
      return error;
  }
  return staging.commit();
}

Error Output::deliver(const Settings &settings) const {
  outs() << printed;
  if (settings.report)
    report::print(reports, *settings.report, outs());
  outs().flush();
  if (std::error_code code = outs().error()) {
    outs().clear_error();
    return cannotWrite("standard output", code);
  }
  const std::string &folder = settings.outputFolder;
  if (folder.empty() || settings.emit)
    return Error::success();
  bool existed = fs::exists(folder);
  if (std::error_code code = fs::create_directories(folder))
    return cannotWrite(folder, code);
  Error error = writeInto(folder, *this);
  if (error && !existed)
    rmdir(folder.c_str());
  return error;
}

} // namespace stencil
