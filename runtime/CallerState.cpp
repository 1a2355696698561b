#include "runtime/CallerState.h"

#include <cerrno>

namespace stencil::runtime {

static sigset_t fileSizeSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  return signals;
}

DefaultSettings::DefaultSettings() : savedErrno(errno) {
  std::fesetenv(FE_DFL_ENV);
  static const locale_t plainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  savedLocale = uselocale(plainLocale);
  sigset_t blocked = fileSizeSignal();
  pthread_sigmask(SIG_BLOCK, &blocked, &savedMask);
}

DefaultSettings::~DefaultSettings() {
  if (!sigismember(&savedMask, SIGXFSZ)) {
    sigset_t blocked = fileSizeSignal();
    timespec noWait{};
    sigtimedwait(&blocked, nullptr, &noWait);
    pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  }
  uselocale(savedLocale);
  errno = savedErrno;
}

} // namespace stencil::runtime
