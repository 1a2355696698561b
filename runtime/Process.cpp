#include "runtime/Process.h"

#include "runtime/Support.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace stencil::runtime {

/// If the user's program ignores SIGCHLD or reaps every child, waitpid cannot
/// give us the status. So a shell waits for the command, and prints its status
/// last.
constexpr const char *kWaiter = R"("$@"; echo "stencil: status $?" >&2)";
constexpr StringLiteral kStatusMark = "stencil: status ";

Expected<std::unique_ptr<Process>>
Process::start(const std::vector<std::string> &command,
               const std::string &folder, const char *output) {
  // Unlike a pipe, a socket can be written with no risk of SIGPIPE.
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return failure("cannot run '{0}': {1}", command.front(), sys::StrError());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  if (output)
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output,
                                     O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  std::vector<const char *> words = {"/bin/sh", "-c", kWaiter, "sh"};
  for (const std::string &word : command)
    words.push_back(word.c_str());
  words.push_back(nullptr);

  pid_t child = 0;
  int problem = posix_spawn(&child, words.front(), &actions, &attributes,
                            const_cast<char **>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (problem) {
    close(ends[0]);
    return failure("cannot run '{0}': {1}", command.front(),
                   sys::StrError(problem));
  }
  return std::unique_ptr<Process>(
      new Process(sys::path::filename(command.front()).str(), child, ends[0]));
}

Expected<std::string> Process::run(const std::vector<std::string> &command,
                                   const std::string &folder,
                                   const char *output) {
  Expected<std::unique_ptr<Process>> process = start(command, folder, output);
  if (!process)
    return process.takeError();
  if (Error error = (*process)->finish())
    return error;
  return (*process)->log;
}

bool Process::readMore() {
  char bytes[4096];
  ssize_t count =
      sys::RetryAfterSignal(-1, read, socket, &bytes[0], sizeof bytes);
  if (count > 0)
    log.append(bytes, count);
  return count > 0;
}

Error Process::ask(StringRef request, StringRef reply) {
  std::string line = (request + "\n").str();
  sys::RetryAfterSignal(-1, send, socket, line.data(), line.size(),
                        MSG_NOSIGNAL);
  while (!StringRef(log).contains(reply)) {
    if (readMore())
      continue;
    if (Error error = finish())
      return error;
    return failure("{0} ended before it had answered:\n{1}", name,
                   StringRef(log).rtrim());
  }
  log.erase(0, log.find(reply) + reply.size());
  return Error::success();
}

Error Process::finish() {
  if (socket < 0)
    return Error::success();
  shutdown(socket, SHUT_WR);
  while (readMore())
    continue;
  close(std::exchange(socket, -1));
  sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  auto [printed, ending] = StringRef(log).rsplit(kStatusMark);
  int status = 0;
  bool wasKilled = ending.consumeInteger(10, status);
  log = printed.rtrim().str();
  if (wasKilled)
    return failure("{0} was killed:\n{1}", name, log);
  if (status != 0)
    return failure("{0} ended with status {1}:\n{2}", name, status, log);
  return Error::success();
}

} // namespace stencil::runtime
