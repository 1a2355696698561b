# The CSL libraries become string literals, so the library needs no files.
file(GLOB_RECURSE libraries CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/library library/*.csl)
set(embedded "")
foreach(library IN LISTS libraries)
  file(READ library/${library} text)
  string(REGEX REPLACE "\\.csl$" "" name ${library})
  string(APPEND embedded "{\"${name}\", R\"csl(${text})csl\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               library/${library})
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/Libraries.new "${embedded}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/Libraries.new
     ${CMAKE_CURRENT_BINARY_DIR}/Libraries.inc ONLY_IF_DIFFERENT)

file(GLOB sources CONFIGURE_DEPENDS *.cpp image/*.cpp language/*.cpp
     machine/*.cpp)
add_library(CslSimulator STATIC ${sources})
target_link_libraries(CslSimulator PUBLIC LLVM)
# Results must not depend on whether this machine fuses a multiply and an add.
target_compile_options(CslSimulator PRIVATE -ffp-contract=off)
if(NOT CMAKE_BUILD_TYPE)
  target_compile_options(CslSimulator PRIVATE -O2)
endif()
target_precompile_headers(CslSimulator PRIVATE
    <llvm/ADT/DenseMap.h> <llvm/ADT/SmallPtrSet.h> <llvm/ADT/StringExtras.h>
    <llvm/ADT/StringMap.h> <llvm/Support/Error.h>
    <llvm/Support/FormatVariadic.h> <llvm/Support/StringSaver.h> <cmath> <deque>
    <map> <queue> <random> <set> <unordered_map>)
