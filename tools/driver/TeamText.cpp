#include "tools/driver/TeamText.h"

#include "frontend/regions/Liveness.h"

#include "clang/AST/StmtOpenMP.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace stencil {

/// The inner team of one lets the leader run the original code by itself.
constexpr const char *kMacros = R"macros(
#define {0} \
  {{ \
    __STENCIL_QUIET \
    const struct __stencil_own __stencil_mine[] = {{ {2}{{0, 0, 0, 0, 0}}; \
    struct __stencil_team *__stencil_all = 0; \
    __STENCIL_LOUD \
    _Pragma("omp single copyprivate(__stencil_all)") \
    __stencil_all = __stencil_make_team(&__stencil_kernel_{3}); \
    __stencil_join(__stencil_all, __stencil_mine); \
    _Pragma("omp barrier") \
    _Pragma("omp master") \
    {{ \
      __stencil_lead(__stencil_all, __stencil_mine); \
      _Pragma("omp parallel num_threads(1)")
#define {1} \
      __stencil_dismiss(__stencil_all); \
    } \
    _Pragma("omp barrier") \
  }
)macros";

void TeamText::add(const Instance &instance, const ImportedKernel &kernel) {
  if (instance.statements.empty())
    return;
  for (const Stmt *enclosing : frontend::pathTo(instance.statements.front(),
                                                instance.function->getBody()))
    if (const auto *directive = dyn_cast<OMPExecutableDirective>(enclosing);
        directive && directive != instance.statements.front())
      if (const auto *clause = directive->getSingleClause<OMPDefaultClause>();
          clause && clause->getDefaultKind() == llvm::omp::OMP_DEFAULT_none &&
          clause->getDefaultKindKwLoc().isFileID())
        strictDefaults.insert(clause->getDefaultKindKwLoc());
  if (!kernel.team)
    return;
  isJoined = true;
  for (const ImportedKernel::TeamVariable &variable : *kernel.team)
    variables.insert(llvm::formatv(
        "{{{0}, {1}, (long long){2}, {3}, {4}}, ", stringLiteral(variable.name),
        variable.address, variable.bytes, int(variable.isInput),
        int(variable.isOutput)));
}

void TeamText::addTo(Edits &edits, const SourceRegion &region,
                     const std::vector<KernelLaunch> &launches) const {
  // The launch names variables that the user's clauses do not list.
  for (SourceLocation word : strictDefaults)
    edits.replaceOnce(
        CharSourceRange::getCharRange(word, word.getLocWithOffset(4)),
        "shared");
  if (!isJoined)
    return;

  const std::string &name = launches.front().name;
  LaunchText text{.enter = "__STENCIL_MEET_" + name,
                  .leave = "__STENCIL_PART_" + name};
  text.definitions = llvm::formatv(kMacros, text.enter, text.leave,
                                   llvm::join(variables, ""), name);
  edits.surround(region, text);
}

} // namespace stencil
