#include "runtime/Cache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;

namespace stencil::runtime {

/// In each entry: the digests of its key and of all its other files.
constexpr const char *kSealName = "seal";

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
  BLAKE3 hash;
  for (const auto &[name, text] : files) {
    hash.update(formatv("{0}:{1}:", name, text.size()).str());
    hash.update(text);
  }
  return toHex(hash.final<16>(), /*LowerCase=*/true);
}

static Expected<Files> readTree(const std::string &folder) {
  Files files;
  std::error_code code;
  for (sys::fs::recursive_directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code)) {
    std::string name = entry->path().substr(folder.size() + 1);
    if (sys::fs::is_directory(entry->path()))
      files[name + "/"];
    else if (Error error = readFile(entry->path()).moveInto(files[name]))
      return error;
  }
  if (code)
    return failure("cannot read '{0}': {1}", folder, code.message());
  return files;
}

/// The bytes that are verified are those that are used, so it does not matter
/// what other processes do to the entry meanwhile.
static std::optional<Files> readIntact(const std::string &folder,
                                       const std::string &keyDigest) {
  std::optional<Files> files = expectedToOptional(readTree(folder));
  if (!files)
    return std::nullopt;
  Files::node_type seal = files->extract(kSealName);
  if (!seal || seal.mapped() != keyDigest + digestOf(*files))
    return std::nullopt;
  return files;
}

Expected<Files> cachedFiles(const Files &key,
                            function_ref<Error(const std::string &)> produce) {
  SmallString<128> root;
  if (!sys::path::cache_directory(root))
    return failure("there is no folder for the cache; set XDG_CACHE_HOME");
  sys::path::append(root, "stencil-translate");
  std::error_code code = sys::fs::make_absolute(root), ignored;
  std::string keyDigest = digestOf(key);
  std::string folder = (root + "/" + keyDigest).str();
  if (std::optional<Files> files = readIntact(folder, keyDigest))
    return std::move(*files);
  std::filesystem::remove_all(folder, ignored);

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
  Expected<Files> files = readTree(std::string(partial));
  if (!files)
    return files;
  if (Error error =
          writeFile(partial + "/" + kSealName, keyDigest + digestOf(*files)))
    return error;
  // Another process may have finished the same entry first.
  code = sys::fs::rename(partial, folder);
  if (code && code != std::errc::directory_not_empty &&
      code != std::errc::file_exists)
    return failure("cannot write '{0}': {1}", folder, code.message());
  return files;
}

} // namespace stencil::runtime
