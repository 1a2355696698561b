stencil_library(StencilModel
  SOURCES
    BranchCost.cpp
    CodeCost.cpp
    ColumnCosts.cpp
    Costs.cpp
    Estimate.cpp
    MemoryUse.cpp
    PairCosts.cpp
    PipelineCost.cpp
    Prediction.cpp
    Routines.cpp
    SweepCost.cpp
    TransferCosts.cpp
    VectorForms.cpp
    Walker.cpp
    Wavefronts.cpp
  LINK CslDialect StencilAnalysis StencilTarget)
