// Keeps the settings of a user's thread and the runtime from affecting each
// other.
#ifndef STENCIL_RUNTIME_CALLERSTATE_H
#define STENCIL_RUNTIME_CALLERSTATE_H

#include <cfenv>
#include <clocale>
#include <csignal>

namespace stencil::runtime {

/// While it lives, no floating-point exception traps. Then the environment is
/// as it was, flags included.
class HeldTraps {
public:
  HeldTraps() { std::feholdexcept(&saved); }
  HeldTraps(const HeldTraps &) = delete;
  ~HeldTraps() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

/// While it lives, the thread rounds to nearest, keeps denormals, traps nothing
/// and has the C locale, and a write past `ulimit -f` is a plain error. Then
/// all of that, and errno, is as it was.
class DefaultSettings {
public:
  DefaultSettings();
  DefaultSettings(const DefaultSettings &) = delete;
  ~DefaultSettings();

private:
  int savedErrno;
  HeldTraps traps;
  locale_t savedLocale;
  sigset_t savedMask;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_CALLERSTATE_H
