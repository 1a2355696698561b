// The threads of an OpenMP team, for which the first launches a kernel.
#include "runtime/__stencil_launch.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

struct __stencil_team {
  const __stencil_kernel *kernel;
  std::mutex joining;
  /// Each thread's list of variables.
  std::vector<const __stencil_own *> members;
  const __stencil_own *leader = nullptr;
};

/// Visits the leader's variables, each with every other thread's own copy.
template <typename Visit>
static void forEachCopy(const __stencil_team &team, Visit visit) {
  for (const __stencil_own *member : team.members)
    for (const __stencil_own *own = team.leader; own->__name; ++own, ++member)
      if (member->__address != own->__address)
        visit(*own, member->__address);
}

__stencil_team *__stencil_make_team(const __stencil_kernel *kernel) {
  return new __stencil_team{kernel};
}

void __stencil_join(__stencil_team *team, const __stencil_own *variables) {
  std::lock_guard turn(team->joining);
  team->members.push_back(variables);
}

void __stencil_lead(__stencil_team *team, const __stencil_own *variables) {
  team->leader = variables;
  forEachCopy(*team, [&](const __stencil_own &own, const void *copy) {
    if (!own.__is_input || std::memcmp(own.__address, copy, own.__bytes) == 0)
      return;
    std::fprintf(stderr,
                 "%s: error: kernel '%s': '%s' differs between the threads of "
                 "the team, and the region is launched once for all of them; "
                 "share the work with '#pragma omp for' and 'single' alone\n",
                 team->kernel->__location, team->kernel->__name, own.__name);
    std::exit(1);
  });
}

void __stencil_dismiss(__stencil_team *team) {
  forEachCopy(*team, [](const __stencil_own &own, void *copy) {
    if (own.__is_output)
      std::memcpy(copy, own.__address, own.__bytes);
  });
  delete team;
}
