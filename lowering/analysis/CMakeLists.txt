stencil_library(StencilAnalysis
  SOURCES Aliases.cpp ArrayGroups.cpp BufferUses.cpp Combiners.cpp
          Dependence.cpp Footprint.cpp IntegerSystem.cpp Interval.cpp
          LinearForm.cpp Trips.cpp VectorOps.cpp View.cpp
  LINK CslStencilDialect StencilDialect)
