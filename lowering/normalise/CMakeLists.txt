stencil_passes(Normalise)

set(LLVM_TARGET_DEFINITIONS PromotableRegions.td)
mlir_tablegen(PromotableRegions.h.inc -gen-op-interface-decls)
mlir_tablegen(PromotableRegions.cpp.inc -gen-op-interface-defs)
add_public_tablegen_target(PromotableRegionsGenerated)

stencil_library(StencilNormalise
  SOURCES
    AxisStrides.cpp
    Bounds.cpp
    CheckCounts.cpp
    CheckHostStatements.cpp
    CheckLimits.cpp
    ClosedForms.cpp
    CountLoops.cpp
    CountWindows.cpp
    DefineValues.cpp
    DoubleFma.cpp
    ExpandReductions.cpp
    ExposeRows.cpp
    FollowData.cpp
    ForwardStores.cpp
    HostFormulas.cpp
    LoopEdits.cpp
    MergeTiles.cpp
    Modes.cpp
    NarrowFloats.cpp
    NarrowIntegers.cpp
    NumberBuffers.cpp
    PlaceChecks.cpp
    Precision.cpp
    PromotableRegions.cpp
    PromoteSlots.cpp
    RecoverAxes.cpp
    Retype.cpp
    ScalariseArrays.cpp
    Simplify.cpp
    Sizes.cpp
    SplitBuffers.cpp
    SplitSelects.cpp
    TileLoops.cpp
    TileScratch.cpp
    UnifyEdges.cpp
    Unroll.cpp
  LINK StencilAnalysis StencilDialect StencilTarget)
add_dependencies(StencilNormalise PromotableRegionsGenerated)
