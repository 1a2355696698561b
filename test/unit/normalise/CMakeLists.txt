stencil_library(NormaliseExecution SOURCES Execution.cpp
                LINK StencilLowering MLIRExecutionEngineShared)

# As libraries, the sources share the precompiled header.
stencil_library(NormaliseTests OBJECT SOURCES Mem2RegTest.cpp
                LINK NormaliseExecution GTest::gtest_main)
add_executable(normalise-tests)
target_link_libraries(normalise-tests PRIVATE NormaliseTests)
add_test(NAME normalise COMMAND normalise-tests)

# The lit tests under test/normalise/executed run this.
stencil_library(CheckNormalise OBJECT SOURCES CheckNormalise.cpp
                LINK NormaliseExecution)
add_executable(check-normalise)
target_link_libraries(check-normalise PRIVATE CheckNormalise)
