add_subdirectory(host)

stencil_embed(library/channel.csl library/comms.csl library/cross.csl
              library/ports.csl library/routes.csl host/run.py)
stencil_library(StencilBackend
  SOURCES Kernel.cpp PrintExpression.cpp PrintLayout.cpp PrintManifest.cpp
          PrintProgram.cpp
  LINK CslDialect)
