#include "runtime/Support.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace stencil::runtime {

Expected<std::string> readFile(const Twine &path) {
  // A mapped file would fault if another process cut it short.
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/true,
                                      /*IsVolatile=*/true);
  if (!buffer)
    return failure("cannot read '{0}': {1}", path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

Error writeFile(const Twine &path, StringRef bytes, sys::fs::OpenFlags flags) {
  return writeFile(path, [&](raw_ostream &stream) { stream << bytes; }, flags);
}

Error writeFile(const Twine &path, function_ref<void(raw_ostream &)> print,
                sys::fs::OpenFlags flags) {
  std::error_code code;
  raw_fd_ostream stream(path.str(), code, flags);
  if (!code) {
    print(stream);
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
  for (const auto &[name, text] : files) {
    std::string path = (folder + "/" + name).str();
    if (!name.ends_with('/')) {
      if (Error error = writeFile(path, text))
        return error;
    } else if (std::error_code code = sys::fs::create_directory(path)) {
      return failure("cannot write '{0}': {1}", path, code.message());
    }
  }
  return Error::success();
}

} // namespace stencil::runtime
