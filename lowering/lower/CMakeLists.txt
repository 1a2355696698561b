stencil_passes(Lower)
stencil_library(StencilLower
  SOURCES AllocateMemory.cpp Band.cpp Banks.cpp HostInterface.cpp
          LegaliseMath.cpp LowerBufferedExchange.cpp LowerExchanges.cpp LowerVectorOps.cpp
          Memory.cpp OutlineTasks.cpp ScalarLanes.cpp SpecialiseRotations.cpp
          VectorArithmetic.cpp VectorCode.cpp Vectorise.cpp
  LINK StencilModel)
