// Shifts buffers so that the two sources of an operation lie in different
// banks.
#ifndef STENCIL_LOWERING_LOWER_BANKS_H
#define STENCIL_LOWERING_LOWER_BANKS_H

#include "lowering/model/MemoryUse.h"

namespace stencil {

/// For each argument and allocation, the words from a whole row of banks at
/// which it should start. Every skew is less than kBankWords.
llvm::DenseMap<mlir::Value, int64_t> chooseSkews(mlir::func::FuncOp function,
                                                 Chip chip);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_BANKS_H
