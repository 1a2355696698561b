stencil_passes(Vectorise)
stencil_library(StencilVectorise
  SOURCES Accumulators.cpp Band.cpp BandWriter.cpp ComposeViews.cpp
          Contractions.cpp IdleScratch.cpp LaneCode.cpp Lanes.cpp LinalgToLoops.cpp
          LoopsToLinalg.cpp Masks.cpp Payload.cpp ScalarLanes.cpp
          ShortLoops.cpp Strips.cpp TileStrips.cpp
          VectorArithmetic.cpp VectorFunctions.cpp VectorPlan.cpp
          VectorWords.cpp VectorWriter.cpp WideIntegers.cpp Vectorise.cpp
  LINK StencilAnalysis StencilModel StencilTarget)
