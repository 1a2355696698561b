// The host's side of a region: what its objects hold when the region starts,
// what the launch must check, and what it passes and takes back. It owns the
// rest of this folder's state.
#ifndef STENCIL_FRONTEND_HOST_HOSTVIEW_H
#define STENCIL_FRONTEND_HOST_HOSTVIEW_H

#include "frontend/host/AliasFollower.h"
#include "frontend/host/ConstantTables.h"
#include "frontend/host/SizeFinder.h"

namespace stencil::frontend {

class HostView {
public:
  explicit HostView(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), extents(parts.extents),
        tree(parts.tree), pointers(parts.pointers), storage(parts.storage),
        files(parts.files), parts(parts), constants(parts), aliases(parts),
        sizes(parts) {}

  /// A variable or a structured binding from outside the region.
  Address variable(const clang::ValueDecl *declaration);
  /// The `this` of the region's function.
  Address self();
  /// Gives a scalar or a pointer the value that it has when the region starts.
  void open(Object &object);
  /// Gives an array of the host, or a constant one, its buffers.
  void openBuffers(Object &array);
  /// The object whose first value an argument of the kernel is.
  const Object &objectOf(mlir::BlockArgument argument) const {
    return *arguments[argument.getArgNumber()].first;
  }
  /// Runs `body` at the start of the kernel, as the region's own code.
  void inPrologue(function_ref<void()> body);
  /// The launch stops unless this expression of the host has this value.
  void addCheck(std::string name, std::string expression, int64_t expected,
                std::string failure = "");
  /// Notes that the launch relies on how Clang lays out a closure.
  void requireClang() { captures.needsClang = true; }
  /// Notes that the import takes no write to change what was read.
  void assumeDistinct(const Object &read, const Object &written);
  /// Describes the kernel's arguments and results, and hands that over.
  Captures finish();

  /// Nothing unless its value is known.
  std::optional<Address> constantVariable(const clang::VarDecl *variable) {
    return constants.constantVariable(variable);
  }
  Address constantObject(const clang::ValueDecl *declaration,
                         const clang::APValue &value,
                         const clang::VarDecl *table = nullptr) {
    return constants.constantObject(declaration, value, table);
  }
  std::optional<Address> followCapture(Object &closure,
                                       const clang::FieldDecl *field) {
    return aliases.followCapture(closure, field);
  }
  /// Retries if one of these arrays is another under a second name.
  void mergeAliases(ArrayRef<Object *> arrays, bool anyOffset) {
    aliases.mergeAliases(arrays, anyOffset);
  }
  /// Notes in the facts which of the host's scalars the pragma binds.
  void resolveBindings() { sizes.resolveBindings(); }

private:
  Value addArgument(Object &object, mlir::Type type, unsigned strand = 0);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  OtherFiles &files;
  /// For Signature.
  const ImportParts &parts;

  ConstantTables constants;
  AliasFollower aliases;
  SizeFinder sizes;
  Captures captures;
  /// The object and the strand of each argument.
  SmallVector<std::pair<Object *, unsigned>> arguments;
  llvm::DenseMap<const clang::Decl *, Address> hostVariables;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTVIEW_H
