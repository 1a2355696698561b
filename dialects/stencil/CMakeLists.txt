stencil_dialect(Stencil stencil)

set(LLVM_TARGET_DEFINITIONS Pointwise.td)
mlir_tablegen(PointwiseOps.h.inc -gen-op-decls)
mlir_tablegen(PointwiseOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(PointwiseGenerated)
add_dependencies(stencil-generated PointwiseGenerated)

stencil_library(StencilDialect
  SOURCES AccessSyntax.cpp Combiners.cpp Levels.cpp Pointwise.cpp SourceNames.cpp
          Stencil.cpp StencilTypes.cpp StencilVerifiers.cpp SweepOrder.cpp)
