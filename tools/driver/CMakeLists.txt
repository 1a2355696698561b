stencil_library(StencilDriver CLANG
                SOURCES Compile.cpp DiagnosticBridge.cpp Edits.cpp HostSource.cpp
                        Includes.cpp Output.cpp Settings.cpp Staging.cpp
                        Translation.cpp Directives.cpp CompileCommand.cpp
                        LaunchBinding.cpp ParsedFile.cpp SourceSet.cpp TeamText.cpp
                        NeighbourTables.cpp BlockLists.cpp BlockRuns.cpp
                        HostTables.cpp
                        checks/BuildChecks.cpp checks/MacroChecks.cpp
                        checks/OpenMpChecks.cpp checks/Reach.cpp
                LINK StencilLaunchText StencilLowering StencilReport
                     StencilBackend)
set(clang ${LLVM_TOOLS_BINARY_DIR}/clang)
execute_process(COMMAND ${clang} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
configure_file(Installation.h.in Installation.h)
