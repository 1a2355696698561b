stencil_passes(Raise)
stencil_library(StencilRaise
                SOURCES Arrays.cpp Buffers.cpp Carried.cpp CostModel.cpp
                        EdgeRule.cpp GhostLines.cpp GridLoops.cpp
                        HoistIndices.cpp Layout.cpp Raise.cpp Reads.cpp
                        Schedule.cpp Scratch.cpp Series.cpp
                        SplitWrappedStores.cpp Staging.cpp Statement.cpp
                        SweepBuilder.cpp Sweeps.cpp TidySweeps.cpp Tiles.cpp
                        Updates.cpp
                LINK StencilAnalysis StencilDialect StencilTarget)
