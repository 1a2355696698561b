configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${Python3_EXECUTABLE} ${LLVM_TOOLS_BINARY_DIR}/lit -sv
                          ${CMAKE_CURRENT_BINARY_DIR})

find_package(GTest REQUIRED)
file(GLOB unit_suites CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(suite IN LISTS unit_suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
