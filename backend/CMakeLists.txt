add_subdirectory(host)

file(GLOB library RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     library/*.csl)
stencil_embed(${library} host/run.py)
list(TRANSFORM library REPLACE "^library/(.+)$"
     "{\"\\1\",\n#include \"backend/library/\\1.inc\"\n},\n")
list(JOIN library "" entries)
file(CONFIGURE OUTPUT LibraryFiles.inc CONTENT "@entries@" @ONLY)

stencil_library(StencilBackend
  SOURCES Kernel.cpp PrintExpression.cpp PrintLayout.cpp PrintManifest.cpp
          PrintProgram.cpp PrintResources.cpp
  LINK CslDialect)
