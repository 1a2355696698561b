#include "runtime/Process.h"

#include "runtime/Support.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace stencil::runtime {

Expected<std::unique_ptr<Process>>
Process::start(const std::vector<std::string> &command,
               const std::string &folder) {
  // Unlike a pipe, a socket can be written with no risk of SIGPIPE.
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return failure("cannot run '{0}': {1}", command.front(), sys::StrError());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  pid_t child = 0;
  int problem = posix_spawn(&child, words.front(), &actions, nullptr,
                            words.data(), environ);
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

Error Process::run(const std::vector<std::string> &command,
                   const std::string &folder) {
  Expected<std::unique_ptr<Process>> process = start(command, folder);
  return process ? (*process)->finish() : process.takeError();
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
  int status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, child, &status, 0) < 0)
    return failure("cannot tell how {0} ended: {1}", name, sys::StrError());
  if (WIFSIGNALED(status))
    return failure("{0} was killed by signal {1}:\n{2}", name, WTERMSIG(status),
                   StringRef(log).rtrim());
  if (WEXITSTATUS(status) != 0)
    return failure("{0} ended with status {1}:\n{2}", name, WEXITSTATUS(status),
                   StringRef(log).rtrim());
  return Error::success();
}

} // namespace stencil::runtime
