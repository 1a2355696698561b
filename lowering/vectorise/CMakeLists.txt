stencil_passes(Vectorise)
stencil_library(StencilVectorise
  SOURCES Accumulators.cpp Band.cpp BandWriter.cpp ComposeViews.cpp
          Contractions.cpp Lanes.cpp LinalgToLoops.cpp LoopsToLinalg.cpp
          Payload.cpp ScalarLanes.cpp ShortLoops.cpp Strips.cpp TileStrips.cpp
          VectorArithmetic.cpp VectorPlan.cpp VectorWriter.cpp Vectorise.cpp
  LINK StencilAnalysis StencilModel StencilTarget)
