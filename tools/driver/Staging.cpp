#include "tools/driver/Staging.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace stencil {

constexpr StringLiteral kHiddenPrefix = ".stencil-staging";
/// The suffix of an old entry that has been renamed to make way for the new
/// one.
constexpr const char *kAsideSuffix = ".stencil-old";

Error cannotWrite(const Twine &path, std::error_code code) {
  return createStringError("cannot write '" + path + "': " + code.message());
}

static bool isTaken(const fs::path &path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

static std::vector<fs::path> entriesOf(const fs::path &folder,
                                       std::error_code &code) {
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code))
    entries.push_back(entry->path());
  return entries;
}

static std::error_code move(const fs::path &from, const fs::path &to) {
  return sys::fs::rename(from.native(), to.native());
}

/// For file systems with no atomic exchange, such as NFS. A file is never
/// missing. A folder is missing for a moment, but never mixes old and new
/// files.
static std::error_code exchangeInSteps(const fs::path &staged,
                                       const fs::path &target) {
  fs::path aside = target.native() + kAsideSuffix;
  std::error_code code, ignored;
  if (fs::is_directory(target, ignored))
    code = move(target, aside);
  else
    fs::copy_file(target, aside, code);
  if (!code)
    code = move(staged, target);
  std::ignore = move(aside, isTaken(target) ? staged : target);
  return code;
}

/// Gives each path what the other has, which may be nothing.
static std::error_code exchange(const fs::path &staged,
                                const fs::path &target) {
  if (!isTaken(target))
    return move(staged, target);
  if (!isTaken(staged))
    return move(target, staged);
  if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(),
                RENAME_EXCHANGE) == 0)
    return {};
  return errno == EINVAL ? exchangeInSteps(staged, target) : errnoAsErrorCode();
}

Staging::Staging(fs::path path)
    : folder(std::move(path)),
      lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  // Where there are no locks, a hidden folder may be that of a live run.
  bool isAlone = flock(lock, LOCK_EX) == 0;
  std::error_code ignored;
  for (const fs::path &entry : entriesOf(folder, ignored)) {
    bool isAside = entry.extension() == kAsideSuffix;
    if (isAside && !isTaken(folder / entry.stem()))
      std::ignore = move(entry, folder / entry.stem());
    else if (isAside ||
             (isAlone && entry.filename().native().starts_with(kHiddenPrefix)))
      fs::remove_all(entry, ignored);
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (!hidden.empty())
    fs::remove_all(hidden, ignored);
  if (lock >= 0)
    close(lock);
}

Expected<fs::path> Staging::stage(const std::string &name) {
  if (hidden.empty()) {
    std::string pattern = folder / (kHiddenPrefix + "-XXXXXX").str();
    if (!mkdtemp(pattern.data()))
      return cannotWrite(folder.native(), errnoAsErrorCode());
    hidden = pattern;
  }
  names.push_back(name);
  return hidden / name;
}

static Error writeFile(const fs::path &path, StringRef text,
                       const fs::path &shownPath) {
  std::error_code code;
  raw_fd_ostream stream(path.native(), code);
  if (!code) {
    stream << text;
    stream.close();
    code = stream.error();
    stream.clear_error();
  }
  return code ? cannotWrite(shownPath.native(), code) : Error::success();
}

Error Staging::addFile(const std::string &name, StringRef text) {
  Expected<fs::path> staged = stage(name);
  return staged ? writeFile(*staged, text, folder / name) : staged.takeError();
}

Error Staging::addFolder(const std::string &name,
                         const std::map<std::string, std::string> &files) {
  Expected<fs::path> staged = stage(name);
  if (!staged)
    return staged.takeError();
  fs::path target = folder / name;
  std::error_code code;
  std::vector<fs::path> entries;
  if (!isTaken(target))
    fs::create_directory(*staged, code);
  else if (fs::create_directory(*staged, /*attributes=*/target, code))
    entries = entriesOf(target, code);
  if (code)
    return cannotWrite(target.native(), code);

  // Keep the user's own files by hard links, so that both folders have them if
  // the tool is killed.
  for (const fs::path &entry : entries) {
    if (!files.contains(entry.filename()))
      fs::copy(entry, *staged / entry.filename(),
               fs::copy_options::recursive | fs::copy_options::copy_symlinks |
                   fs::copy_options::create_hard_links,
               code);
    if (code)
      return createStringError("cannot keep '" + entry.native() +
                               "' in its folder: " + code.message() +
                               "; move it, or choose another output folder");
  }
  for (const auto &[file, text] : files)
    if (Error error = writeFile(*staged / file, text, target / file))
      return error;
  return Error::success();
}

Error Staging::commit() {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  scope_exit unblock([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });

  for (auto [done, name] : enumerate(names)) {
    std::error_code code = exchange(hidden / name, folder / name);
    if (!code)
      continue;
    for (const std::string &earlier : ArrayRef(names).take_front(done))
      std::ignore = exchange(hidden / earlier, folder / earlier);
    return cannotWrite((folder / name).native(), code);
  }
  // A file may have been saved in an old folder since it was linked.
  std::error_code ignored;
  for (const std::string &name : names)
    for (const fs::path &entry : entriesOf(hidden / name, ignored))
      if (fs::path kept = folder / name / entry.filename(); !isTaken(kept))
        std::ignore = move(entry, kept);
  return Error::success();
}

} // namespace stencil
