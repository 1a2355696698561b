// Shifts buffers so that the two sources of an operation lie in different
// banks.
#ifndef STENCIL_LOWERING_LOWER_BANKS_H
#define STENCIL_LOWERING_LOWER_BANKS_H

#include "dialects/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Banks repeat after this many 32-bit words.
constexpr int64_t kBankWords = 4;

/// For each argument and allocation, the words from a whole row of banks at
/// which it should start. Every skew is less than kBankWords.
llvm::DenseMap<mlir::Value, int64_t> chooseSkews(mlir::func::FuncOp function,
                                                 const TargetFacts &facts);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_BANKS_H
