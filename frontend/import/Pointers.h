// Arithmetic on pointers, choices between them, and comparisons.
#ifndef STENCIL_FRONTEND_IMPORT_POINTERS_H
#define STENCIL_FRONTEND_IMPORT_POINTERS_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class Pointers {
public:
  explicit Pointers(const ImportParts &parts)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), extents(parts.extents), tree(parts.tree),
        host(parts.host), library(parts.library), choices(parts.choices) {}

  Address decay(const Address &array);
  Address advance(const Address &pointer, QualType pointee, Value count);
  Address subscript(const Address &array, QualType type, Value position);
  Address castPointer(const Address &pointer, QualType from, QualType to);
  Value selectorOf(const Address &address);
  /// The result of `each` for whichever object the address means.
  Operand choose(const Address &address, function_ref<Operand(Object &)> each);
  /// Adds to `targets` what `value` may point at; true if that is more.
  bool widen(Address &targets, const Address &value);
  /// The values that vary between pointers with the same targets.
  SmallVector<Value> pack(const Address &address);
  Address unpack(const Address &targets, ArrayRef<Value> values);
  Value isNonNull(const Address &pointer);
  /// The distance in offsets between two pointers into one array.
  Value distance(const Address &from, const Address &to);
  Value countBetween(const Address &first, const Address &last,
                     QualType element);
  Value compare(clang::BinaryOperatorKind kind, const Address &left,
                const Address &right);

private:
  /// Retries with a short loop unrolled, if `position` is its counter.
  void unrollLoopOf(Value position, const Object &array);
  Address advanceByVariable(const Address &pointer, Value count);
  Operand select(Value condition, const Operand &ifTrue,
                 const Operand &ifFalse);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  HostView &host;
  StandardLibrary &library;
  LaunchChoices &choices;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_POINTERS_H
