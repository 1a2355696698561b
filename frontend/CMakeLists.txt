# An object library, since nothing refers to the pragmas' registry entries.
stencil_library(StencilFrontend CLANG OBJECT
  SOURCES
    Refusal.cpp Syntax.cpp Types.cpp
    host/AliasFollower.cpp host/CallEffects.cpp host/ConstantTables.cpp
    host/DeadCode.cpp host/EffectFinder.cpp host/Escapes.cpp host/HostLinks.cpp
    host/HostPlace.cpp host/HostSites.cpp host/HostView.cpp host/KnownCalls.cpp
    host/LaunchChoices.cpp host/ListEntries.cpp
    host/ExpressionEffects.cpp host/StatementEffects.cpp regions/FirstThread.cpp
    host/Messages.cpp host/OtherNames.cpp host/PointerStarts.cpp
    host/Recorders.cpp
    host/Signature.cpp host/SignatureArguments.cpp host/SiteBuilding.cpp
    host/SiteFinishing.cpp host/SiteTraffic.cpp host/SizeFinder.cpp
    host/Skeleton.cpp host/SliceBuilder.cpp host/SourceText.cpp
    import/AccessRecord.cpp import/Aggregates.cpp import/Arithmetic.cpp
    import/Attributes.cpp import/CallImporter.cpp import/ComplexImporter.cpp
    import/CountedLoop.cpp import/DirectiveChecks.cpp
    import/ExpressionImporter.cpp import/Extents.cpp import/ImportContext.cpp
    import/Importer.cpp import/InitialiserImporter.cpp import/KernelBuilder.cpp
    import/Language.cpp import/LoopImporter.cpp import/LoopSyntax.cpp
    import/ObjectStorage.cpp import/ObjectTree.cpp import/Objects.cpp
    import/OpenMpImporter.cpp import/OperatorExpressions.cpp import/Pointers.cpp
    import/StatementImporter.cpp import/Switches.cpp import/VariableImporter.cpp
    import/JoinedTeam.cpp
    program/OtherFiles.cpp program/WholeProgram.cpp program/SameType.cpp
    regions/DirectiveSyntax.cpp regions/Instantiations.cpp regions/Liveness.cpp
    regions/Markers.cpp regions/RegionFinder.cpp regions/UseCollector.cpp
    regions/Uses.cpp
    stdlib/Algorithms.cpp stdlib/Bytes.cpp stdlib/Containers.cpp stdlib/Heap.cpp
    stdlib/MathFunctions.cpp stdlib/Ownership.cpp stdlib/StandardCode.cpp
    stdlib/StandardLibrary.cpp
  LINK StencilDialect)
