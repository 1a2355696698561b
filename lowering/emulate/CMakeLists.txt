stencil_passes(Emulate)
stencil_library(StencilEmulate
  SOURCES
    EmulateDouble.cpp
    NanWatch.cpp
    PairBuilder.cpp
    PairFunctions.cpp
    PairReductions.cpp
    SplitArrays.cpp
  LINK StencilModel)
