#include "runtime/Support.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;

namespace stencil::runtime {

Expected<std::string> readFile(const Twine &path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return failure("cannot read '{0}': {1}", path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

Error writeFile(const Twine &path, StringRef bytes, sys::fs::OpenFlags flags) {
  std::error_code code;
  raw_fd_ostream stream(path.str(), code, flags);
  if (!code) {
    stream << bytes;
    stream.close();
    code = stream.error();
    stream.clear_error();
  }
  if (code)
    return failure("cannot write '{0}': {1}", path, code.message());
  return Error::success();
}

Expected<Files> readKernelFolder(const Twine &folder) {
  Files files;
  std::error_code code;
  for (sys::fs::directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code)) {
    StringRef name = sys::path::filename(entry->path());
    bool isSource = name.ends_with(".csl") && !name.starts_with(".");
    if (!isSource && name != "kernel.json" && name != "run.py")
      continue;
    if (Error error = readFile(entry->path()).moveInto(files[name.str()]))
      return error;
  }
  if (code)
    return failure("cannot read '{0}': {1}", folder, code.message());
  return files;
}

Error writeFiles(const Twine &folder, const Files &files) {
  for (const auto &[name, text] : files)
    if (Error error = writeFile(folder + "/" + name, text))
      return error;
  return Error::success();
}

Expected<std::string> identifyProgram(const std::string &path) {
  sys::fs::file_status status;
  SmallString<128> realPath;
  std::error_code code = sys::fs::real_path(path, realPath);
  if (!code)
    code = sys::fs::status(realPath, status);
  if (code)
    return failure("cannot find '{0}': {1}", path, code.message());
  return formatv("{0} {1} {2}", realPath, status.getSize(),
                 status.getLastModificationTime().time_since_epoch().count());
}

static std::string digestOf(const Files &files) {
  SHA256 hash;
  for (const auto &[name, text] : files) {
    hash.update(formatv("{0}:{1}:", name, text.size()).str());
    hash.update(text);
  }
  return toHex(hash.final(), /*LowerCase=*/true).substr(0, 32);
}

Expected<std::string>
cachedFolder(const Files &key,
             function_ref<Error(const std::string &)> produce) {
  SmallString<128> root;
  if (!sys::path::cache_directory(root))
    return failure("there is no folder for the cache; set XDG_CACHE_HOME");
  sys::path::append(root, "stencil-translate");
  std::error_code code = sys::fs::make_absolute(root);
  std::string folder = (root + "/" + digestOf(key)).str();
  if (sys::fs::is_directory(folder))
    return folder;

  SmallString<128> partial;
  if (!code)
    code = sys::fs::create_directories(root);
  if (!code)
    code = sys::fs::createUniqueDirectory(root + "/partial", partial);
  if (code)
    return failure("cannot write the cache in '{0}': {1}; set XDG_CACHE_HOME "
                   "to a folder that can be written",
                   root, code.message());
  scope_exit removePartial(
      [&] { std::ignore = sys::fs::remove_directories(partial); });
  if (Error error = produce(std::string(partial)))
    return error;
  // Another process may have finished the same entry first.
  code = sys::fs::rename(partial, folder);
  if (code && !sys::fs::is_directory(folder))
    return failure("cannot write '{0}': {1}", folder, code.message());
  return folder;
}

} // namespace stencil::runtime
