// Parses its input as the clauses of `#pragma stencil`, and imports the region.
#include "frontend/Frontend.h"
#include "frontend/program/WholeProgram.h"

#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"

// The names are those that the tests bind.
static constexpr llvm::StringLiteral kBefore = R"(
#define NX 12
constexpr int NY = 9;
struct Grid { int nx, size[3]; float *data; };
void f(float *a, int n, int nx, unsigned ny, long nz, Grid p, Grid *wave) {
#pragma stencil )";
static constexpr llvm::StringLiteral kAfter = R"(
  for (int i = 0; i < n; ++i)
    a[i * nx + ny + nz] = p.data[i * p.nx + wave->size[1]];
})";

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef clauses(data, size);
  // Further lines would only exercise Clang.
  if (clauses.find_first_of("\r\n") != llvm::StringRef::npos)
    return -1;
  // Unlike IgnoringDiagConsumer, this one counts errors.
  clang::DiagnosticConsumer quiet;
  std::string source = (kBefore + clauses + kAfter).str();
  std::unique_ptr<clang::ASTUnit> unit =
      clang::tooling::buildASTFromCodeWithArgs(
          source, {"-nostdinc"}, "input.cpp", "fuzz-pragma",
          std::make_shared<clang::PCHContainerOperations>(),
          clang::tooling::getClangStripDependencyFileAdjuster(), {}, &quiet);
  if (!unit || quiet.getNumErrors() > 0)
    return 0;
  static mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  clang::ASTContext &ast = unit->getASTContext();
  stencil::WholeProgram program;
  program.add({&ast, "input.cpp"});
  stencil::FrontendOptions options{.program = &program, .bindAtLaunch = true};
  for (const stencil::SourceRegion &region : stencil::findRegions(ast, options))
    for (const stencil::Instance &instance : region.instances)
      stencil::importKernel(ast, region, instance, options, context);
  return 0;
}
