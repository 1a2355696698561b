// Finds the marked regions of a C or C++ file and imports them as MLIR.
//
// Linking StencilFrontend registers the pragmas and the attribute with Clang.
// Errors are reported through the ASTContext's diagnostics.
#ifndef STENCIL_FRONTEND_FRONTEND_H
#define STENCIL_FRONTEND_FRONTEND_H

#include "dialects/stencil/Captures.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace stencil {

class WholeProgram;

struct FrontendOptions {
  /// Holds the file of the region, and those that it may call into.
  WholeProgram *program;
  /// Functions to treat as if they were marked [[stencil::kernel]].
  std::vector<std::string> functions;
  /// Sizes fixed by name: "nx" matches a variable or any member of that name.
  std::vector<std::pair<std::string, int64_t>> bindings;
  /// Function pointers that are fixed, each with the name of its function.
  std::map<std::string, std::string> namedBindings;
  /// Leaves as arguments the sizes that could only be guessed.
  bool bindAtLaunch = false;
};

/// One `expression = constant` of a bind clause.
struct Binding {
  const clang::Expr *expression;
  int64_t value;
};

/// A region in one instantiation of its function. It becomes one kernel.
struct Instance {
  /// An ASCII identifier, unique in the translation unit.
  std::string name;
  /// A constant expression for `if constexpr` at the region's start that holds
  /// in this instantiation alone. Empty outside templates.
  std::string condition;
  /// Whether `condition` holds only when Clang compiles the host source.
  bool needsClang = false;
  const clang::FunctionDecl *function = nullptr;
  std::vector<const clang::Stmt *> statements;
  std::vector<Binding> bindings;
};

/// A marked piece of source text. Its ranges are of characters in one file,
/// which may be a header.
struct SourceRegion {
  enum class Kind { Pragma, Function, Scop };
  Kind kind;
  /// The pragma, or the function's name.
  clang::SourceLocation location;
  /// The statements that a launch stands in for. For a function they are the
  /// text between its braces.
  clang::CharSourceRange body;
  /// The pragmas and attributes that mark the region. None overlaps `body`, so
  /// there is none if one macro holds both the pragma and the loop.
  std::vector<clang::CharSourceRange> markers;
  /// Empty for a template that is never instantiated.
  std::vector<Instance> instances;
};

/// The regions of a parsed translation unit, in source order.
std::vector<SourceRegion> findRegions(clang::ASTContext &ast,
                                      const FrontendOptions &options);

/// Whether a name on the command line means this function.
bool isNamed(const clang::FunctionDecl *function, llvm::StringRef name);

struct ImportedKernel {
  /// What ties the launch to the program's other files.
  struct Links {
    /// The definitions that were taken from them.
    llvm::SetVector<const clang::FunctionDecl *> functions;
    /// Text for the top of the region's file.
    std::set<std::string> declarations;
    /// Text for the top of any file, and for its end.
    std::vector<std::pair<const clang::ASTContext *, std::string>> openings,
        definitions;
  };

  /// A variable of which each thread of a team may have its own.
  struct TeamVariable {
    std::string name;
    /// Expressions.
    std::string address, bytes;
    bool isInput, isOutput;
  };

  /// Its locations are FileLineColLocs as Clang would print them, in
  /// CallSiteLocs where inlined. Each is wrapped in an OpaqueLoc that
  /// `sourceLocationOf` reads.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Captures captures;
  Links links;
  /// Set if all threads of a team reach the region, and it is launched once.
  std::optional<std::vector<TeamVariable>> team;
};

/// Imports one instance, or reports why it cannot.
std::optional<ImportedKernel> importKernel(clang::ASTContext &ast,
                                           const SourceRegion &region,
                                           const Instance &instance,
                                           const FrontendOptions &options,
                                           mlir::MLIRContext &context);

/// The place, with its macro expansions, that the importer made `location`
/// from; of a call site, the callee's. Invalid for any other location.
clang::SourceLocation sourceLocationOf(mlir::Location location);

} // namespace stencil

#endif // STENCIL_FRONTEND_FRONTEND_H
