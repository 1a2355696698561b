stencil_dialect(Csl csl)
stencil_library(CslDialect SOURCES Csl.cpp)
