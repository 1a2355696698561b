#include "tools/driver/Output.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace stencil {
namespace {

/// Files that wait in a hidden folder to be renamed into place.
class Staging {
public:
  explicit Staging(std::string folder) : folder(std::move(folder)) {}
  ~Staging() {
    if (!hidden.empty())
      std::ignore = fs::remove_directories(hidden);
  }

  Error addKernel(const std::string &name, const KernelFiles &files);
  Error addHostSource(const std::string &name, StringRef text);
  Error commit();

private:
  Expected<std::string> stage(const std::string &target);
  Error addFile(const std::string &target, StringRef text);

  std::string folder;
  std::string hidden;
  /// From and to, in order.
  std::vector<std::pair<std::string, std::string>> renames;
};

} // namespace

constexpr StringLiteral kStagingPrefix = ".stencil-staging";
constexpr StringLiteral kManifest = "kernel.json";
/// Stands in while a folder's files are replaced, so that nothing runs a
/// mixture of two translations.
constexpr StringLiteral kInterruptedManifest =
    R"({"format": 0, "cslc": "interrupted: translate again"})";

static Error cannotWrite(const Twine &path, std::error_code code) {
  return createStringError("cannot write '" + path + "': " + code.message());
}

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

static Error writeFile(const std::string &path, StringRef text,
                       const std::string &shownPath) {
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(path, descriptor))
    return cannotWrite(shownPath, code);
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << text;
  stream.close();
  std::error_code code = stream.error();
  stream.clear_error();
  return code ? cannotWrite(shownPath, code) : Error::success();
}

/// A new path in the hidden folder that will be renamed to `target`.
Expected<std::string> Staging::stage(const std::string &target) {
  if (hidden.empty()) {
    std::string pattern = (folder + "/" + kStagingPrefix + "-XXXXXX").str();
    if (!mkdtemp(pattern.data()))
      return cannotWrite(folder, errnoAsErrorCode());
    hidden = pattern;
  }
  std::string path = (hidden + "/" + Twine(renames.size())).str();
  renames.emplace_back(path, target);
  return path;
}

Error Staging::addFile(const std::string &target, StringRef text) {
  if (fs::is_directory(target))
    return notOurs(target);
  Expected<std::string> path = stage(target);
  return path ? writeFile(*path, text, target) : path.takeError();
}

Error Staging::addKernel(const std::string &name, const KernelFiles &files) {
  std::string target = folder + "/" + name;
  if (!fs::exists(target)) {
    Expected<std::string> path = stage(target);
    if (!path)
      return path.takeError();
    if (std::error_code code = fs::create_directory(*path))
      return cannotWrite(target, code);
    for (const auto &[file, text] : files)
      if (Error error = writeFile(formatv("{0}/{1}", *path, file), text,
                                  formatv("{0}/{1}", target, file)))
        return error;
    return Error::success();
  }

  if (!fs::is_directory(target))
    return notOurs(target);
  if (std::error_code code = fs::access(target, fs::AccessMode::Write))
    return cannotWrite(target, code);
  std::string manifest = (target + "/" + kManifest).str();
  bool isOurs = StringRef(contentsOf(manifest)).contains("\"cslc\"");
  std::vector<std::pair<std::string, StringRef>> changes;
  for (const auto &[file, text] : files) {
    std::string path = formatv("{0}/{1}", target, file);
    if (!isOurs && fs::exists(path))
      return notOurs(path);
    if (file != kManifest && contentsOf(path) != text)
      changes.emplace_back(path, text);
  }
  if (!changes.empty())
    changes.emplace(changes.begin(), manifest, kInterruptedManifest);
  changes.emplace_back(manifest, files.at(kManifest.str()));
  for (const auto &[path, text] : changes)
    if (Error error = addFile(path, text))
      return error;
  return Error::success();
}

Error Staging::addHostSource(const std::string &name, StringRef text) {
  std::string target = folder + "/" + name;
  std::string old = contentsOf(target);
  if (!old.empty() && !StringRef(old).starts_with(kHostSourceMark.rtrim()))
    return notOurs(target);
  return addFile(target, text);
}

Error Staging::commit() {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  scope_exit unblock([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
  for (const auto &[from, to] : renames)
    if (std::error_code code = fs::rename(from, to))
      return cannotWrite(to, code);
  return Error::success();
}

/// Only the holder of the folder's lock may call this.
static void removeWhatKilledRunsLeft(const std::string &folder) {
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code))
    if (sys::path::filename(entry->path()).starts_with(kStagingPrefix))
      std::ignore = fs::remove_directories(entry->path());
}

static Error writeInto(const std::string &folder, const Output &output) {
  int lock = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    return cannotWrite(folder, errnoAsErrorCode());
  scope_exit unlock([&] { close(lock); });
  // Some network file systems have no locks; each rename is still atomic.
  if (flock(lock, LOCK_EX) == 0)
    removeWhatKilledRunsLeft(folder);

  Staging staging(folder);
  for (const auto &[name, files] : output.kernels)
    if (Error error = staging.addKernel(name, files))
      return error;
  for (const auto &[name, text] : output.hostSources)
    if (Error error = staging.addHostSource(name, text))
      return error;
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
