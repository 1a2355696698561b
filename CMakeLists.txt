cmake_minimum_required(VERSION 3.25)

include(cmake/Toolchain.cmake)
project(stencil-translate VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Libraries.cmake)

add_subdirectory(simulator)
add_subdirectory(runtime)
add_subdirectory(dialects)
add_subdirectory(frontend)
add_subdirectory(lowering)
add_subdirectory(backend)
add_subdirectory(report)
add_subdirectory(tools)
include(cmake/Package.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
