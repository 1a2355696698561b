// Decides which statements the host runs, as the import goes along.
//
// Where the importer meets something that only the host can do, it throws a
// HostNeed. The innermost statement that the host can run takes the blame, and
// the import starts again. Statements round it that hold no sweep, and that
// would gain nothing on the device, then follow it to the host.
#ifndef STENCIL_FRONTEND_HOST_HOSTSITES_H
#define STENCIL_FRONTEND_HOST_HOSTSITES_H

#include "frontend/host/Escapes.h"
#include "frontend/host/HostSite.h"

#include <deque>

namespace stencil::frontend {

class EffectFinder;

/// The key of the object that a variable is.
std::string keyOf(const clang::Decl *variable);

class HostSites {
public:
  explicit HostSites(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), tree(parts.tree),
        storage(parts.storage), expressions(parts.expressions), parts(parts),
        escapes(parts) {}

  struct Mark {
    size_t sites, depth;
    Moment moment;
    mlir::Block *block;
    /// The last op before it; null at the start of the block.
    mlir::Operation *before;
  };
  /// Device statements that follow a stop, and could join it.
  struct Gap {
    const HostSite *stop = nullptr;
    SmallVector<const Stmt *> statements;
  };

  Mark mark();
  bool isHosts(const Stmt *statement) const;
  /// Imports a statement for the device, and learns if that will not do.
  bool attempt(const Stmt *statement, function_ref<bool()> onDevice);
  /// Takes the host statements at the front. Gives a `return` that ends them.
  const Stmt *importRun(ArrayRef<const Stmt *> &statements);
  /// Gives the host what lies between two stops, if that holds no sweep.
  void bridge(Gap &gap, const Stmt *statement, const Mark &start);
  /// A condition, a number or an effect, from the host if need be.
  Value condition(const Expr *test);
  Value number(const Expr *expression);
  void discard(const Expr *expression);
  /// Whether this is an assert. It is checked in control code.
  bool importAssertion(const Expr *test, const Stmt *onFailure);

  void noteDeclaration(const clang::Decl *declaration);
  /// Ends the lives of what the host has declared since the mark.
  void closeScope(const Mark &start);

  /// Inlines a call whose callee may hold host statements.
  class Callee {
  public:
    Callee(HostSites &sites, const clang::CallExpr *call, Frame &frame,
           ArrayRef<const Expr *> arguments);
    void bind(const clang::ParmVarDecl *parameter, const Expr *argument);
    /// These enclose the body.
    void enter();
    void leave();

  private:
    HostSites &sites;
    Frame &frame;
    SteeredCall *call = nullptr;
    size_t depth;
  };

  /// These throw if only the host holds it.
  void checkOwner(const clang::ValueDecl *variable);
  void checkOwner(const Object &object);
  /// The object, or one that it is part of, if only the host holds that.
  const Object *heldPartOf(const Object &object) const;
  /// Starts again with this object, and all names for it, left to the host.
  [[noreturn]] void handOver(const Object &object);
  [[noreturn]] void handOver(const clang::VarDecl *variable);
  /// Whether code without source could get at one of the host's objects.
  bool mayBeReached(const Object &object,
                    ArrayRef<const clang::VarDecl *> untraced = {}) {
    return escapes.covers(object, untraced);
  }
  Escapes &getEscapes() { return escapes; }
  /// Forgets which statements are the host's.
  [[noreturn]] void startAfresh();

  /// Puts the real ops in place, and writes the host's side of them.
  void finish(Captures &captures);

private:
  bool isActive() const;
  bool canEnterHere() const;
  bool canRun(const Stmt *statement) const;
  [[noreturn]] void learn(ArrayRef<const Stmt *> statements,
                          const HostNeed &reason);
  void reconsider(const Stmt *statement, const Mark &start);
  bool holdsSweep(const Mark &start) const;
  bool hasSweep() const;
  bool movesPointers(const Mark &start) const;
  const HostSite *certainStopSince(const Mark &start) const;
  Value attemptValue(const Expr *expression, QualType type,
                     function_ref<Value()> onDevice);

  HostSite &open(HostSite::Kind kind, ArrayRef<const Stmt *> code,
                 const HostNeed &reason);
  void complete(HostSite &site, function_ref<void(EffectFinder &)> find);
  void supply(HostSite &site, const Stmt *statement);
  void declareIn(HostSite &site, const clang::DeclStmt *group);
  void nameLocals(const Stmt *code, const HostSite *site,
                  SmallVector<NamedLocal> &names);
  Object &pointerTo(const Address &address);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  ObjectStorage &storage;
  ExpressionImporter &expressions;
  const ImportParts &parts;

  Escapes escapes;
  std::deque<HostSite> sites;
  std::deque<SteeredCall> calls;
  std::vector<PathStep> path;
};

/// The arguments and operands that a statement is sure to evaluate.
SmallVector<const Expr *> operandsOf(const Stmt *statement);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTSITES_H
