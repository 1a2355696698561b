#include "frontend/regions/Liveness.h"

#include "frontend/Syntax.h"
#include "frontend/regions/DirectiveSyntax.h"

using namespace clang;

namespace stencil::frontend {

using enum FirstAccess;

/// For code of which only the first `certain` parts are sure to run, and whose
/// other parts may run in any order.
static FirstAccess firstAccessOfBranches(ArrayRef<const Stmt *> parts,
                                         size_t certain,
                                         const VarDecl *variable) {
  FirstAccess access = firstAccess(parts.take_front(certain), variable);
  if (access == None &&
      llvm::any_of(parts.drop_front(certain), [&](const Stmt *part) {
        return firstAccess(part, variable) == MayRead;
      }))
    return MayRead;
  return access;
}

static bool sizesTiles(const OMPExecutableDirective *directive,
                       const VarDecl *variable) {
  const auto *clause = directive->getSingleClause<OMPSizesClause>();
  return clause && llvm::any_of(clause->getSizesRefs(), [&](const Expr *size) {
           return mentions(size, variable);
         });
}

static FirstAccess firstAccessOf(const Stmt *statement,
                                 const VarDecl *variable) {
  if (!mentions(statement, variable))
    return None;
  statement = withoutLabels(statement);
  if (isDirective(statement)) {
    FirstAccess access = firstAccess(partsOf(statement), variable);
    // What is overwritten may be only a copy, which a reduction then adds to
    // the variable.
    if (const auto *openMp = dyn_cast<OMPExecutableDirective>(statement)) {
      if (isReducedBy(openMp, variable) || sizesTiles(openMp, variable))
        return MayRead;
      if (access == Overwrites && hasCopyIn(openMp, variable))
        return None;
    }
    return access;
  }
  if (isa<CompoundStmt>(statement))
    return firstAccess(partsOf(statement), variable);
  if (const auto *loop = dyn_cast<ForStmt>(statement);
      loop && !loop->getConditionVariable())
    return firstAccessOfBranches(
        {loop->getInit(), loop->getCond(), loop->getBody(), loop->getInc()}, 2,
        variable);
  if (isa<IfStmt, WhileStmt, DoStmt>(statement))
    return firstAccessOfBranches(partsOf(statement), 0, variable);
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  if (binary && binary->isCommaOp())
    return firstAccess(partsOf(binary), variable);
  if (binary && binary->getOpcode() == BO_Assign &&
      isa<DeclRefExpr>(binary->getLHS()->IgnoreParens()) &&
      !mentions(binary->getRHS(), variable))
    return Overwrites;
  return MayRead;
}

FirstAccess firstAccess(ArrayRef<const Stmt *> sequence,
                        const VarDecl *variable) {
  bool mayHaveJumped = false;
  for (const Stmt *statement : sequence) {
    FirstAccess access = firstAccessOf(statement, variable);
    if (access == Overwrites && mayHaveJumped)
      return None;
    if (access != None)
      return access;
    mayHaveJumped |=
        statement && (leavesLoop(statement) || continuesLoop(statement));
  }
  return None;
}

static bool findPath(const Stmt *from, const Stmt *to,
                     SmallVectorImpl<const Stmt *> &path) {
  path.push_back(from);
  if (from == to || llvm::any_of(partsOf(from), [&](const Stmt *part) {
        return findPath(part, to, path);
      }))
    return true;
  path.pop_back();
  return false;
}

SmallVector<const Stmt *> pathTo(const Stmt *inner, const Stmt *outer) {
  SmallVector<const Stmt *> path;
  findPath(outer, inner, path);
  return path;
}

bool isReadAfter(ArrayRef<const Stmt *> path, const Stmt *last,
                 const VarDecl *variable) {
  bool mayHaveJumped = false;
  for (const Stmt *enclosing : llvm::drop_begin(llvm::reverse(path))) {
    SmallVector<const Stmt *> parts = partsOf(enclosing);
    if (isLoop(enclosing)) {
      if (firstAccessOfBranches(parts, 0, variable) == MayRead)
        return true;
    } else if (isa<CompoundStmt>(enclosing)) {
      ArrayRef<const Stmt *> rest(llvm::find(parts, last) + 1, parts.end());
      FirstAccess access = firstAccess(rest, variable);
      if (access == MayRead)
        return true;
      if (access == Overwrites && !mayHaveJumped)
        return false;
      mayHaveJumped |=
          llvm::any_of(rest, leavesLoop) || llvm::any_of(rest, continuesLoop);
    } else if (const auto *openMp = dyn_cast<OMPExecutableDirective>(enclosing);
               isa<Expr>(enclosing) ||
               (openMp && isReducedBy(openMp, variable))) {
      return true;
    }
    last = enclosing;
  }
  return false;
}

} // namespace stencil::frontend
