stencil_passes(Raise)
stencil_library(StencilRaise
                SOURCES Arrays.cpp BufferPool.cpp Carried.cpp CarriedState.cpp
                        Distances.cpp NeighbourStores.cpp SplitWorkArrays.cpp
                        TrimPadding.cpp
                        EdgeRule.cpp GhostLines.cpp GridLoops.cpp
                        Histories.cpp HoistIndices.cpp Directions.cpp Mapper.cpp MarkLists.cpp MarkWriteOnly.cpp
                        MergeStepAxes.cpp OwnedPoints.cpp Pieces.cpp PointBody.cpp PointChecks.cpp PointSpans.cpp
                        Raise.cpp Reads.cpp
                        Schedule.cpp Scratch.cpp Series.cpp
                        SplitWrappedStores.cpp SharedValues.cpp Statement.cpp
                        SweepBuilder.cpp Sweeps.cpp TidySweeps.cpp Tiles.cpp Trials.cpp
                        WindowPlan.cpp
                LINK StencilModel)
