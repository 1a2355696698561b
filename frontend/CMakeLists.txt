# An object library, since nothing refers to the pragmas' registry entries.
stencil_library(StencilFrontend CLANG OBJECT
  SOURCES
    Algorithms.cpp Aliases.cpp Arithmetic.cpp Bytes.cpp Calls.cpp Complex.cpp
    Containers.cpp Copies.cpp CountedLoops.cpp Diagnostics.cpp Expressions.cpp
    Heap.cpp Host.cpp Importer.cpp Initialisers.cpp Instantiations.cpp
    Library.cpp Loops.cpp Markers.cpp Math.cpp Objects.cpp Ownership.cpp
    Pointers.cpp Regions.cpp Signature.cpp Sizes.cpp StandardCode.cpp
    Attributes.cpp Directives.cpp Language.cpp Liveness.cpp OpenMP.cpp Switches.cpp
    Statements.cpp Syntax.cpp Types.cpp Uses.cpp Variables.cpp
  LINK StencilDialect)
