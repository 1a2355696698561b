#include "runtime/Cache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace stencil::runtime {

/// The file in each entry that holds the digests of its key and its other
/// files.
constexpr const char *kSealName = "seal";

static Expected<std::string> cacheRoot() {
  SmallString<128> root;
  if (!sys::path::cache_directory(root) || sys::fs::make_absolute(root))
    return failure("there is no folder for the cache; set XDG_CACHE_HOME");
  return (root + "/stencil-translate").str();
}

static int openFolder(const std::string &path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

ScratchFolder::ScratchFolder(std::string path)
    : folder(std::move(path)), descriptor(openFolder(folder)) {
  flock(descriptor, LOCK_EX);
}

ScratchFolder::~ScratchFolder() {
  std::ignore = sys::fs::remove_directories(folder);
  close(descriptor);
}

static void removeAbandoned(const std::string &root, StringRef prefix) {
  std::error_code code;
  for (sys::fs::directory_iterator entry(root, code), end;
       !code && entry != end; entry.increment(code)) {
    if (!StringRef(entry->path()).starts_with(prefix))
      continue;
    int descriptor = openFolder(entry->path());
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
      std::ignore = sys::fs::remove_directories(entry->path());
    close(descriptor);
  }
}

Expected<std::unique_ptr<ScratchFolder>> ScratchFolder::make() {
  Expected<std::string> root = cacheRoot();
  if (!root)
    return root.takeError();
  // The name includes the machine's. Machines that share a home folder may not
  // see each other's locks, and must not remove each other's scratch folders.
  char machine[256] = "";
  gethostname(machine, sizeof machine - 1);
  std::string path = formatv("{0}/scratch-{1}+", *root, machine);

  std::error_code code = sys::fs::create_directories(*root);
  // Hold the cache's lock until the new folder has its own, or another process
  // could take that folder for an abandoned one.
  int rootLock = openFolder(*root);
  scope_exit unlock([&] { close(rootLock); });
  if (flock(rootLock, LOCK_EX) == 0)
    removeAbandoned(*root, path);
  path += "XXXXXX";
  if (!code && !mkdtemp(path.data()))
    code = errnoAsErrorCode();
  if (code)
    return failure("cannot write the cache in '{0}': {1}; set XDG_CACHE_HOME "
                   "to a folder that can be written",
                   *root, code.message());
  return std::unique_ptr<ScratchFolder>(new ScratchFolder(path));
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
    else if (!sys::fs::is_regular_file(entry->path()))
      return failure("'{0}' is not a file", entry->path());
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
  Expected<std::string> root = cacheRoot();
  if (!root)
    return root.takeError();
  std::string keyDigest = digestOf(key), folder = *root + "/" + keyDigest;
  if (std::optional<Files> files = readIntact(folder, keyDigest))
    return std::move(*files);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);

  Expected<std::unique_ptr<ScratchFolder>> scratch = ScratchFolder::make();
  if (!scratch)
    return scratch.takeError();
  // Build the entry in a subfolder: the scratch folder itself is private and
  // locked, and an entry must be neither.
  std::string partial = (*scratch)->path() + "/entry";
  if (std::error_code code = sys::fs::create_directory(partial))
    return failure("cannot write '{0}': {1}", partial, code.message());
  if (Error error = produce(partial))
    return error;
  Expected<Files> files = readTree(partial);
  if (!files)
    return files;
  if (Error error =
          writeFile(partial + "/" + kSealName, keyDigest + digestOf(*files)))
    return error;
  // Another process may have finished the same entry first.
  std::error_code code = sys::fs::rename(partial, folder);
  if (code && code != std::errc::directory_not_empty &&
      code != std::errc::file_exists)
    return failure("cannot write '{0}': {1}", folder, code.message());
  return files;
}

} // namespace stencil::runtime
