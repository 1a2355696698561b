// Ends an import: settles the kernel's arguments and results, and describes
// them to the host.
#ifndef STENCIL_FRONTEND_HOST_SIGNATURE_H
#define STENCIL_FRONTEND_HOST_SIGNATURE_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class AliasFollower;

class Signature {
public:
  /// `arguments` has the object and the strand of each; completing may add
  /// more.
  Signature(
      const ImportParts &parts, AliasFollower &aliases, Captures &captures,
      const llvm::SmallVectorImpl<std::pair<Object *, unsigned>> &arguments)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), tree(parts.tree),
        pointers(parts.pointers), storage(parts.storage),
        aggregates(parts.aggregates), calls(parts.calls), host(parts.host),
        aliases(aliases), library(parts.library), captures(captures),
        arguments(arguments) {}

  void complete();

private:
  bool outlivesRegion(const Object &object) const;
  /// These give the host's expression for the new value.
  std::string addResult(Value value, Captures::Result result);
  std::string addPointerResult(const Address &address, Captures::Result result);
  std::string addValueResult(const Operand &value, QualType type,
                             Captures::Result result);
  void addReturnedValue();
  bool copyBack(Object &container, const Address &data);
  bool isShared(const Object &object) const;
  std::string ifChanged(const Object &scalar, StringRef result);
  void addWriteBack(Object &object);
  void addOwnerSwaps();
  void describeMovedVectors();
  bool makeLocal(mlir::Value buffer, const Object &array);
  void describeArguments();
  Captures::Argument describeBuffer(const Object &array, unsigned strand);
  std::string startOf(const Object &array);
  void describeVariables();
  std::string save(StringRef address);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  CallImporter &calls;
  HostView &host;
  AliasFollower &aliases;
  StandardLibrary &library;
  Captures &captures;
  const llvm::SmallVectorImpl<std::pair<Object *, unsigned>> &arguments;

  SmallVector<Value> results;
  /// Containers that may have traded elements, with the result that says whose
  /// each now has.
  SmallVector<std::pair<Object *, std::string>> owners;
  llvm::DenseMap<const Object *, std::string> tables;
  /// Shared scalars, as they were read once for the launch.
  llvm::DenseMap<const Object *, std::string> initialValues;
  unsigned savedCount = 0;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SIGNATURE_H
