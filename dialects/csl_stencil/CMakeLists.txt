stencil_dialect(CslStencil csl_stencil)
stencil_library(CslStencilDialect SOURCES Apply.cpp CslStencil.cpp Transfer.cpp
                LINK StencilDialect)
