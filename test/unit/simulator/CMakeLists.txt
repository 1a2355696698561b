add_executable(simulator-tests SimulatorTest.cpp)
target_link_libraries(simulator-tests PRIVATE CslSimulator GTest::gtest_main)
add_test(NAME simulator COMMAND simulator-tests)
