add_executable(runtime-tests ArraysTest.cpp RequestTest.cpp)
target_link_libraries(runtime-tests PRIVATE StencilLaunch GTest::gtest_main)
add_test(NAME runtime COMMAND runtime-tests)
