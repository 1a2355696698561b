add_subdirectory(stencil)

stencil_library(StencilTarget SOURCES Target.cpp)
