add_subdirectory(analysis)
add_subdirectory(model)
add_subdirectory(normalise)
add_subdirectory(raise)
add_subdirectory(interop)
add_subdirectory(distribute)
add_subdirectory(emulate)
add_subdirectory(vectorise)
add_subdirectory(lower)

stencil_library(StencilLowering SOURCES PassRunner.cpp Pipeline.cpp Registration.cpp
                LINK StencilNormalise StencilRaise StencilInterop
                     StencilDistribute StencilEmulate StencilVectorise
                     StencilLower)
