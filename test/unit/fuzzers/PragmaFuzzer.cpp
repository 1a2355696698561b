// Parses its input as the clauses of `#pragma stencil`.
#include "frontend/Frontend.h"

#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef clauses(data, size);
  // Further lines would only exercise Clang.
  if (clauses.find_first_of("\r\n") != llvm::StringRef::npos)
    return -1;
  std::string source = "struct Grid { int nx; };\n"
                       "void f(int n, Grid p) {\n#pragma stencil " +
                       clauses.str() + "\n  for (int i = 0; i < n; ++i) {}\n}";
  clang::IgnoringDiagConsumer quiet;
  std::unique_ptr<clang::ASTUnit> unit =
      clang::tooling::buildASTFromCodeWithArgs(
          source, {}, "input.cpp", "fuzz-pragma",
          std::make_shared<clang::PCHContainerOperations>(),
          clang::tooling::getClangStripDependencyFileAdjuster(), {}, &quiet);
  if (unit && !unit->getDiagnostics().hasErrorOccurred())
    stencil::findRegions(unit->getASTContext(), {});
  return 0;
}
