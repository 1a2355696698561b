#ifndef STENCIL_DIALECTS_CSL_STENCIL_CSLSTENCIL_H
#define STENCIL_DIALECTS_CSL_STENCIL_CSLSTENCIL_H

#include "dialects/stencil/Stencil.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "dialects/csl_stencil/CslStencilDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/csl_stencil/CslStencilAttrs.h.inc"
#define GET_OP_CLASSES
#include "dialects/csl_stencil/CslStencilOps.h.inc"

#include <array>

namespace csl_stencil {

/// On a distributed function: its width and height in PEs.
constexpr llvm::StringLiteral kFabricAttr = "csl_stencil.fabric";

/// The offset of another PE in x and y.
using Neighbour = std::array<int64_t, stencil::kGridRank>;

llvm::SmallVector<Neighbour> neighboursOf(mlir::ArrayAttr swaps);
mlir::ArrayAttr swapsOf(mlir::MLIRContext *context,
                        llvm::ArrayRef<Neighbour> neighbours);

/// The dimension along which a neighbour's data makes its last hop.
inline unsigned lastHopOf(Neighbour neighbour) { return neighbour[1] ? 1 : 0; }
/// What the adjacent PE calls the data that it passes on as `neighbour`'s.
Neighbour relayOf(Neighbour neighbour);
/// `neighbours` and all the PEs on their way, nearest first.
llvm::SmallVector<Neighbour> withRelays(llvm::ArrayRef<Neighbour> neighbours);

/// Fails at `op` if it lists a neighbour twice.
mlir::LogicalResult verifyDistinct(mlir::Operation *op,
                                   llvm::ArrayRef<Neighbour> neighbours);

/// The farthest neighbour of a stream; the library has a bit for each hop.
constexpr int64_t kLongestArm = 15;

/// Null for a buffer that is not the tile of a distributed array.
inline TileAttr tileOf(mlir::Type type) {
  return mlir::dyn_cast_or_null<TileAttr>(
      mlir::cast<mlir::MemRefType>(type).getMemorySpace());
}

} // namespace csl_stencil

#endif // STENCIL_DIALECTS_CSL_STENCIL_CSLSTENCIL_H
