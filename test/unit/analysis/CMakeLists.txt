stencil_library(AnalysisTests OBJECT SOURCES AnalysisTest.cpp
                LINK StencilAnalysis GTest::gtest)
add_executable(analysis-tests)
target_link_libraries(analysis-tests PRIVATE AnalysisTests GTest::gtest_main)
add_test(NAME analysis COMMAND analysis-tests)
