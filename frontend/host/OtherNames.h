// Which of the kernel's objects a host statement may touch under another name.
//
// Two objects are apart if neither is reached through a pointer, if their types
// or members differ, or if no address passes between their variables. Any other
// two may be one.
#ifndef STENCIL_FRONTEND_HOST_OTHERNAMES_H
#define STENCIL_FRONTEND_HOST_OTHERNAMES_H

#include "frontend/host/HostEffects.h"
#include "frontend/host/PointerStarts.h"

namespace stencil::frontend {

class Escapes;

/// An array, a number or a pointer of the kernel's.
struct OtherName {
  /// What the run must know of the statement's object, to tell by address
  /// whether the two meet: where it starts, or which bytes are touched. With
  /// `None`, no address can tell.
  enum class Proof { Start, Bytes, None };

  Object *object;
  Proof needs;
};

class OtherNames {
public:
  using Objects = llvm::DenseSet<const Object *>;

  /// The kernel reads or writes `used`, and writes `changed`.
  OtherNames(const ImportParts &parts, const Objects &used,
             const Objects &changed);

  SmallVector<OtherName> of(const Object &touched, HostAccess access);
  /// The arrays that may have been cut from the same memory as one of the
  /// kernel's, so that a subscript can run on into them.
  SmallVector<Object *> beyond(const Object &array, HostAccess access);
  /// For what a value leads to, whose pointers the import has not followed. It
  /// is found from `variable`, or from `this` if that is null.
  SmallVector<OtherName> behind(QualType type, const clang::VarDecl *variable,
                                HostAccess access);
  /// Has the launch check that a container which the host resizes or assigns
  /// holds none of the kernel's arrays.
  void requireOwnElements(const Object &container);

private:
  SmallVector<Object *> candidatesFor(const clang::VarDecl *variable,
                                      HostAccess access);
  bool mayShareOwner(const Object &touched, const Object &kernels);
  PointerStarts::Place placeOf(const Object &pointer);
  bool mayStartInside(const Object &kernels, QualType outer);
  void requireApart(const Object &one, const Object &other,
                    const std::string &test);

  const clang::ASTContext &ast;
  const Uses &uses;
  ObjectTree &tree;
  HostView &host;
  Escapes &escapes;
  const Objects &used, &changed;
  PointerStarts starts;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_OTHERNAMES_H
