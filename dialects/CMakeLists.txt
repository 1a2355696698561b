add_subdirectory(stencil)
add_subdirectory(csl_stencil)
add_subdirectory(csl)

stencil_library(StencilTarget SOURCES Target.cpp)
