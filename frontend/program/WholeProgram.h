// The files of one program. Each has a syntax tree of its own, and all share
// one source manager, so a location means the same everywhere.
#ifndef STENCIL_FRONTEND_PROGRAM_WHOLEPROGRAM_H
#define STENCIL_FRONTEND_PROGRAM_WHOLEPROGRAM_H

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"

#include <deque>
#include <functional>

namespace stencil {

class WholeProgram {
public:
  struct File {
    clang::ASTContext *ast;
    std::string path;
    /// Whether it is compiled with our edits.
    bool getsEdits = true;
    /// Starts the name of each symbol that those edits define, and changes
    /// with the file's text.
    std::string prefix;
  };

  void add(File file) { files.push_back({std::move(file)}); }
  /// Called with a name, to add the files that may define it.
  std::function<void(llvm::StringRef)> search;

  const File &fileOf(const clang::Decl *declaration) const;
  /// One declaration from each file that has this function's or variable's
  /// symbol: the definition, if the file has that.
  llvm::SmallVector<const clang::ValueDecl *>
  declarationsOf(const clang::ValueDecl *entity);
  /// The functions that are named other than to be called, once for each file
  /// that does so.
  llvm::SmallVector<const clang::FunctionDecl *> functionsUsedAsValues();

private:
  class Indexer;
  struct Index {
    /// Those with external linkage, by name.
    llvm::StringMap<llvm::SmallSetVector<const clang::ValueDecl *, 1>> entities;
    llvm::SetVector<const clang::FunctionDecl *> values;
  };
  struct IndexedFile : File {
    std::optional<Index> index;
  };
  static const Index &indexOf(IndexedFile &file);

  std::deque<IndexedFile> files;
};

/// What the linker calls a function or a variable.
std::string symbolOf(const clang::ValueDecl *entity);

} // namespace stencil

#endif // STENCIL_FRONTEND_PROGRAM_WHOLEPROGRAM_H
