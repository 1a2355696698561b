stencil_library(StencilModel
  SOURCES CodeCost.cpp ColumnCosts.cpp Costs.cpp Estimate.cpp MemoryUse.cpp PairCosts.cpp
          Prediction.cpp Routines.cpp SweepCost.cpp TransferCosts.cpp Walker.cpp
          PipelineCost.cpp Wavefronts.cpp
  LINK CslDialect StencilAnalysis StencilTarget)
