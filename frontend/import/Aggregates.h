// Copies, moves, swaps and clears whole objects and runs of elements, member by
// member. None of the program's own code runs here.
#ifndef STENCIL_FRONTEND_IMPORT_AGGREGATES_H
#define STENCIL_FRONTEND_IMPORT_AGGREGATES_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

/// Whether a copy or a move of this type runs none of the user's code.
bool isMemberwise(QualType type);
/// Whether the importer itself can make an `element` of a `value`.
bool isConvertible(QualType value, QualType element);

class Aggregates {
public:
  explicit Aggregates(const ImportParts &parts)
      : context(parts.context), ir(parts.ir), extents(parts.extents),
        tree(parts.tree), pointers(parts.pointers), storage(parts.storage),
        library(parts.library) {}

  /// Calls `body` on each of `count` elements from each of the pointers.
  void forEachElement(ArrayRef<Address> starts, QualType type, Value count,
                      function_ref<void(ArrayRef<Address>)> body);
  void transfer(const Address &to, const Address &from, QualType type,
                CopyKind how);
  /// `byCopying` says that C++ would swap the two by copies, not by moves.
  void exchange(const Address &left, const Address &right, QualType type,
                bool byCopying = false);
  void zero(const Address &place, QualType type);
  void fillWithZeros(const Address &first, QualType element, Value count);
  /// These run none of the elements' own code. A move's ranges may overlap.
  void copyElements(const Address &to, QualType toType, const Address &from,
                    QualType fromType, Value count);
  void moveElements(const Address &to, const Address &from, QualType type,
                    Value count);

private:
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  StandardLibrary &library;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_AGGREGATES_H
