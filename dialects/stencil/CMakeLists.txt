stencil_dialect(Stencil stencil)
stencil_library(StencilDialect SOURCES Stencil.cpp)
