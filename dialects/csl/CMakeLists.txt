stencil_dialect(Csl csl)
stencil_library(CslDialect
  SOURCES Call.cpp Csl.cpp Resources.cpp Routine.cpp library/Exchanges.cpp
          library/Rounds.cpp library/Transfers.cpp
  LINK StencilTarget)
