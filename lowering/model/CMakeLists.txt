stencil_library(StencilModel
  SOURCES CodeCost.cpp Costs.cpp MemoryUse.cpp Prediction.cpp Routines.cpp
          Walker.cpp
  LINK CslDialect StencilAnalysis StencilTarget)
