stencil_library(StencilDriver CLANG
                SOURCES Compile.cpp DiagnosticBridge.cpp Edits.cpp HostSource.cpp
                        Includes.cpp Output.cpp Settings.cpp Staging.cpp
                        TranslateAction.cpp Directives.cpp
                        checks/BuildChecks.cpp checks/MacroChecks.cpp
                        checks/OpenMpChecks.cpp checks/Reach.cpp
                LINK StencilLaunchText StencilLowering StencilReport
                     StencilBackend)
