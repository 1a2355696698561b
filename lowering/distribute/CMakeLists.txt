stencil_passes(Distribute)
stencil_library(StencilDistribute
  SOURCES
    CountRepeats.cpp
    Distribute.cpp
    ExchangeSums.cpp
    Fetches.cpp
    FoldLinearTerms.cpp
    HoistInvariants.cpp
    NeighbourSums.cpp
    Pipelining.cpp
    PlaceExchanges.cpp
    SplitRecurrences.cpp
    Residues.cpp
    Stations.cpp
    TransposeTables.cpp
    WeightedSum.cpp
  LINK StencilModel)
