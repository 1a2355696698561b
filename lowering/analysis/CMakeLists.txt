stencil_library(StencilAnalysis
  SOURCES
    Aliases.cpp
    ArrayGroups.cpp
    BufferNames.cpp
    BufferUses.cpp
    ColumnReads.cpp
    Coverage.cpp
    Dependence.cpp
    ElementUpdate.cpp
    FloatRange.cpp
    Footprint.cpp
    FormulaWriter.cpp
    GridShape.cpp
    HostStatements.cpp
    IntegerSystem.cpp
    Interval.cpp
    LinalgTiles.cpp LinearForm.cpp
    LoopRoles.cpp
    Parity.cpp
    PointLists.cpp
    Quotient.cpp
    PipelinePlan.cpp
    Slices.cpp
    ReadPlan.cpp Trips.cpp
    Tabulator.cpp
    Updates.cpp
    VectorOps.cpp
    View.cpp
  LINK CslStencilDialect StencilDialect)
