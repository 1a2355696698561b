stencil_passes(Distribute)
stencil_library(StencilDistribute
  SOURCES Buffers.cpp Combiners.cpp Distribute.cpp Fetches.cpp
          FoldLinearTerms.cpp Footprint.cpp HoistInvariants.cpp
          NeighbourSums.cpp PlaceExchanges.cpp TransposeTables.cpp
          VectorOps.cpp View.cpp WeightedSum.cpp
  LINK CslStencilDialect StencilAnalysis StencilTarget)
