stencil_library(StencilAnalysis
                SOURCES Aliases.cpp Dependence.cpp IntegerSystem.cpp
                        LinearForm.cpp Interval.cpp
                LINK StencilDialect)
