// How the importer sees C and C++ types.
#ifndef STENCIL_FRONTEND_TYPES_H
#define STENCIL_FRONTEND_TYPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "clang/AST/ASTContext.h"

#include <optional>

namespace stencil::frontend {

enum class Shape {
  Scalar,
  /// Also a reference, or an iterator of a standard container.
  Pointer,
  /// Also std::array, and a complex number.
  Array,
  /// A standard class that is a pointer to elements, perhaps with their count.
  Container,
  Record,
  /// Outside the subset. It may be copied as a member, but not used.
  Opaque
};

enum class ContainerKind { None, Vector, Span, List, UniquePtr, SharedPtr };

Shape shapeOf(clang::QualType type);
ContainerKind containerKindOf(clang::QualType type);
/// Of C's kind, with parts of `float` or `double`.
bool isComplex(clang::QualType type);
bool isIterator(clang::QualType type);
/// Whether a container frees its elements.
bool isOwner(clang::QualType type);
bool hasSize(clang::QualType container);
bool isSigned(clang::QualType type);

/// What a pointer, an array or a container leads to.
clang::QualType elementOf(clang::QualType type);
/// The length of an array, if it is a constant.
std::optional<int64_t> extentOf(clang::QualType array);
/// The length of a span, if its type gives it.
std::optional<uint64_t> staticLengthOf(clang::QualType container);

/// An element of a constant array; null if it has no value.
const clang::APValue *constantElement(const clang::APValue &array,
                                      int64_t position,
                                      const clang::ASTContext &ast);

/// A base class or a field of a record.
struct Member {
  /// The FieldDecl, or the base's CXXRecordDecl.
  const clang::NamedDecl *declaration;
  clang::QualType type;
  int64_t byteOffset;
};
llvm::SmallVector<Member> membersOf(clang::QualType record);
Member memberOf(clang::QualType record, const clang::Decl *declaration);

/// The part of a type that lies in one buffer.
struct Strand {
  clang::QualType scalar;
  /// In a struct of mixed types, how many scalars lie together, and where.
  int64_t run = 1;
  int64_t byteOffset = 0;
  std::string suffix;
};

/// How plain data lies in buffers. A type made of one kind of scalar has one
/// strand, and offsets count scalars. A struct of mixed types has a strand for
/// each member, and offsets count structs. Any other type has none.
llvm::SmallVector<Strand> strandsOf(clang::QualType type);
inline bool isPlain(clang::QualType type) { return !strandsOf(type).empty(); }

/// The type at the bottom of nested arrays.
clang::QualType innermostOf(clang::QualType type);

/// An array seen as a buffer: tables of pointers, then plain data.
struct TableShape {
  llvm::SmallVector<clang::QualType> levels;
  clang::QualType data;
};
std::optional<TableShape> tableShapeOf(clang::QualType element);

mlir::Type convertScalar(clang::QualType type, const clang::ASTContext &ast,
                         mlir::MLIRContext *context);
/// The `stencil.host_type` of a scalar.
std::string hostTypeOf(clang::QualType type, const clang::ASTContext &ast);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_TYPES_H
