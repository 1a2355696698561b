// Scalars as the 32-bit words that the host copies.
#ifndef STENCIL_LOWERING_LOWER_WORDS_H
#define STENCIL_LOWERING_LOWER_WORDS_H

#include "lowering/lower/LibraryCalls.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

/// A double takes two words, the low one first.
int64_t wordsOf(mlir::TypeRange types);
llvm::SmallVector<mlir::Value, 2> toWords(LibraryBuilder &builder,
                                          mlir::Value scalar);
/// The scalar that starts at `words[first]`.
mlir::Value loadScalar(LibraryBuilder &builder, mlir::Value words,
                       int64_t first, mlir::Type type);

/// Adds an array that the host can reach under `name`.
mlir::memref::GlobalOp addExportedArray(mlir::Operation *function,
                                        llvm::StringRef name, int64_t count,
                                        unsigned bits = 32);

/// An entry of kernel.json. A null member is written as `null`.
mlir::DictionaryAttr
objectOf(mlir::MLIRContext *context,
         llvm::ArrayRef<std::pair<llvm::StringRef, mlir::Attribute>> members);
/// `members`, and the number of words if that is not 1.
mlir::DictionaryAttr describeScalar(mlir::Type type,
                                    mlir::NamedAttrList members);
/// "file:line:column", or nothing.
std::string positionOf(mlir::Location loc);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_WORDS_H
