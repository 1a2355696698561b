stencil_passes(Interop)
stencil_library(StencilInterop
                SOURCES AdoptModule.cpp ApplyToLoops.cpp
                        BufferizeTemps.cpp InteropPasses.cpp SweepsToApplies.cpp
                LINK StencilAnalysis StencilDialect)
