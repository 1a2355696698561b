// Preloaded to spoil one change to the file system, counted from 1.
//
//   FAULT="PROGRAM STEP kill"   SIGKILL arrives just before that change
//   FAULT="PROGRAM STEP full"   it fails as on a full disk
//   NO_EXCHANGE=1               renameat2 is refused, as on NFS
//   SAVE_LATE=PATH              that file appears just before a folder is exchanged
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int fails(void) {
  static int steps;
  char program[64], kind[8];
  int step;
  const char *fault = getenv("FAULT");
  if (!fault || sscanf(fault, "%63s %d %7s", program, &step, kind) != 3 ||
      strcmp(program, program_invocation_short_name) != 0 || ++steps != step)
    return 0;
  fputs("fault injected\n", stderr);
  if (strcmp(kind, "kill") == 0)
    raise(SIGKILL);
  errno = ENOSPC;
  return 1;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int mkdir(const char *path, mode_t mode) {
  return fails() ? -1 : REAL(mkdir)(path, mode);
}

int link(const char *from, const char *to) {
  return fails() ? -1 : REAL(link)(from, to);
}

int rename(const char *from, const char *to) {
  return fails() ? -1 : REAL(rename)(from, to);
}

ssize_t write(int file, const void *bytes, size_t count) {
  struct stat status;
  int isFile = file > 2 && fstat(file, &status) == 0 && S_ISREG(status.st_mode);
  return isFile && fails() ? -1 : REAL(write)(file, bytes, count);
}

int unlinkat(int folder, const char *path, int flags) {
  static int calls;
  // The first removal stands for them all.
  return !calls++ && fails() ? -1 : REAL(unlinkat)(folder, path, flags);
}

int renameat2(int fromFolder, const char *from, int toFolder, const char *to,
              unsigned flags) {
  if (getenv("NO_EXCHANGE")) {
    errno = EINVAL;
    return -1;
  }
  if (getenv("SAVE_LATE") && !strchr(strrchr(to, '/'), '.'))
    close(open(getenv("SAVE_LATE"), O_CREAT | O_WRONLY, 0644));
  return fails() ? -1 : REAL(renameat2)(fromFolder, from, toFolder, to, flags);
}
