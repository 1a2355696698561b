#include "frontend/import/JoinedTeam.h"

#include "frontend/import/ImportContext.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/DirectiveSyntax.h"
#include "frontend/regions/Liveness.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

void JoinedTeam::noteSharedOut(const OMPExecutableDirective *directive,
                               Moment start) {
  auto isBroadcast = [&](const Object *object) {
    return directive &&
           llvm::any_of(
               directive->getClausesOfKind<OMPCopyprivateClause>(),
               [&](const OMPCopyprivateClause *clause) {
                 return llvm::any_of(clause->varlist(), [&](const Expr *item) {
                   return variableIn(item)->getName() == object->name ||
                          variableIn(item) == object->variable;
                 });
               });
  };
  for (const Object *object : storage.readsSince(start))
    ++sharedReads[object];
  for (const Object *object : storage.writesSince(start))
    sharedWrites[object] += !isBroadcast(object);
}

/// Whether a pointer that the threads may have in common leads to it.
static bool isBehindPointer(const Object &object) {
  return object.parent && (object.parent->shape == Shape::Pointer ||
                           isBehindPointer(*object.parent));
}

bool JoinedTeam::mayBeThreadsOwn(const Object &object) const {
  const VarDecl *variable = object.variable;
  if (!object.host || !variable || object.isIndirect)
    return !object.host && !object.constant;
  if (variable->getTLSKind() != VarDecl::TLS_None ||
      variable->hasAttr<OMPThreadPrivateDeclAttr>())
    return true;
  SmallVector<const Stmt *> path = pathTo(context.instance.statements.front(),
                                          context.instance.function->getBody());
  for (const Stmt *enclosing : llvm::reverse(path))
    if (const auto *team = dyn_cast<OMPExecutableDirective>(enclosing);
        team && isOpenMPParallelDirective(team->getDirectiveKind()))
      return (variable->hasLocalStorage() &&
              declares(team->getRawStmt(), variable)) ||
             hasCopyIn(team, variable) || isReducedBy(team, variable);
  return variable->hasLocalStorage();
}

/// Only one thread runs a critical or atomic update here. That equals what the
/// whole team would do only if the update adds in the thread's own share of the
/// work.
void JoinedTeam::checkGuarded(Moment start) {
  ArrayRef<Object *> reads = storage.readsSince(start);
  if (llvm::any_of(reads, [&](const Object *read) {
        return !read->host && sharedWrites.lookup(read);
      }))
    return;
  for (const Object *written : storage.writesSince(start))
    if (!mayBeThreadsOwn(*written) && llvm::is_contained(reads, written))
      context.refuse("what this leaves in '" + written->name +
                         "' may depend on the number of threads",
                     "use a reduction clause, or '#pragma omp single'");
}

std::vector<ImportedKernel::TeamVariable> JoinedTeam::describe() {
  llvm::DenseMap<const Object *, int64_t> reads, writes;
  for (const Object *object : storage.readsSince({}))
    ++reads[object];
  for (const Object *object : storage.writesSince({}))
    ++writes[object];
  // If a thread reads its own partial result outside the shared work, the
  // threads would go on with different values.
  bool hasOwnShares = llvm::any_of(sharedWrites, [&](const auto &entry) {
    auto [object, count] = entry;
    return count && reads.lookup(object) > sharedReads.lookup(object) &&
           mayBeThreadsOwn(*object);
  });

  std::vector<ImportedKernel::TeamVariable> variables;
  for (const Object &object : tree.all()) {
    const Object *whole = object.isInContainer() ? object.parent : &object;
    if (!object.host || isBehindPointer(object) ||
        !(reads.contains(&object) || writes.contains(&object)))
      continue;
    llvm::SaveAndRestore at(context.point, object.firstUse);
    if (object.variable && object.variable->getStorageClass() == SC_Register)
      context.refuse(
          "a team's threads cannot exchange the register variable '" +
              object.name + "'",
          "remove 'register'");
    bool isLive = object.isIndirect || uses.isLiveAfter(object.variable);
    bool isOutput =
        isLive && writes.lookup(&object) > sharedWrites.lookup(&object);
    bool pointsAtOwn = llvm::any_of(
        llvm::concat<Object *const>(object.targets.objects,
                                    object.targets.arrays),
        [&](const Object *target) { return mayBeThreadsOwn(*target); });
    if (isOutput && mayBeThreadsOwn(object) &&
        (hasOwnShares || pointsAtOwn || sharedWrites.lookup(&object)))
      context.refuse("each thread would leave the region with another '" +
                         object.name + "'",
                     "declare it inside the loop, or put '#pragma stencil' "
                     "before '#pragma omp parallel'");

    // Scratch space starts with whatever the stack held.
    bool isInput = object.shape != Shape::Array && !object.isElement()
                       ? object.isOpen && object.isRead
                       : !writes.contains(&object) ||
                             (object.variable && object.variable->hasInit());
    std::string bytes =
        whole->type->isVariableArrayType()
            ? "sizeof(" + whole->host->getText() + ")"
        : whole->type->isIncompleteType()
            ? "0"
            : std::to_string(ast.getTypeSizeInChars(whole->type).getQuantity());
    variables.push_back({whole->name,
                         whole->type->isArrayType() ? whole->host->start()
                                                    : whole->host->address(),
                         bytes, isInput, isOutput});
  }
  return variables;
}

} // namespace stencil::frontend
