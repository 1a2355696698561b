stencil_library(StencilAnalysis
                SOURCES Aliases.cpp ArrayGroups.cpp Dependence.cpp
                        IntegerSystem.cpp Interval.cpp LinearForm.cpp Trips.cpp
                LINK StencilDialect)
