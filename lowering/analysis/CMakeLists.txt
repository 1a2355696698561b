stencil_library(StencilAnalysis
  SOURCES
    Aliases.cpp
    ArrayGroups.cpp
    BufferNames.cpp
    BufferUses.cpp
    Dependence.cpp
    Footprint.cpp
    GridShape.cpp
    HostStatements.cpp
    IntegerSystem.cpp
    Interval.cpp
    LinalgTiles.cpp LinearForm.cpp
    LoopRoles.cpp
    Quotient.cpp
    Slices.cpp
    ReadPlan.cpp Trips.cpp
    Updates.cpp
    VectorOps.cpp
    View.cpp
  LINK CslStencilDialect StencilDialect)
