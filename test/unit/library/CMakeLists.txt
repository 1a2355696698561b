stencil_library(LibraryTests OBJECT SOURCES LibraryTest.cpp
                LINK CslDialect GTest::gtest)
target_compile_definitions(LibraryTests
  PRIVATE LIBRARY_FOLDER="${PROJECT_SOURCE_DIR}/backend/library/")
add_executable(library-tests)
target_link_libraries(library-tests PRIVATE LibraryTests GTest::gtest_main)
add_test(NAME library COMMAND library-tests)
