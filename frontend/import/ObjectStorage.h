// Loads and stores, and the record of what they have touched.
#ifndef STENCIL_FRONTEND_IMPORT_OBJECTSTORAGE_H
#define STENCIL_FRONTEND_IMPORT_OBJECTSTORAGE_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

class ObjectStorage {
public:
  explicit ObjectStorage(const ImportParts &parts)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), tree(parts.tree), pointers(parts.pointers),
        host(parts.host), sites(parts.sites) {}

  Address member(const Address &record, QualType type,
                 const clang::Decl *declaration);
  /// What a reference member refers to.
  Address referent(const Address &reference, QualType type);
  Address derived(const Address &base, QualType baseType, QualType type);
  /// Unlike `member`, this gives a reference itself.
  Address memberStorage(const Address &record, QualType type,
                        const Member &part);
  Operand load(const Address &place, QualType type);
  void store(const Address &place, QualType type, const Operand &value);
  /// A store that begins the object's life.
  void initialise(const Address &place, QualType type, const Operand &value);
  Address temporary(QualType type, const void *origin, const Operand &value);
  Operand loadObject(Object &object);
  void storeObject(Object &object, const Operand &value);

  Moment now() const;
  /// The objects and arrays that were read, or written, in order.
  ArrayRef<Object *> readsSince(Moment start) const {
    return ArrayRef(reads).drop_front(start.reads);
  }
  ArrayRef<Object *> writesSince(Moment start) const {
    return ArrayRef(writes).drop_front(start.writes);
  }
  /// These keep accesses out of the record while their result lives.
  auto hideReads() { return llvm::SaveAndRestore(reads, {}); }
  auto hideWrites() { return llvm::SaveAndRestore(writes, {}); }
  /// `value` was chosen from what has been read since `start`.
  Address snapshot(QualType type, const void *origin, Value value,
                   Moment start);
  void markAsSnapshot(Object &copy, Moment start);
  /// Whether the body of a loop, imported since `start`, allowed for all that
  /// its pointers can point at. If not, it must be imported again.
  bool holdsForNextIteration(Moment start);

  /// Retries if the object was taken for a constant table.
  void checkWritable(const Object &object);
  /// A host statement sets this number.
  void noteWrite(Object &object) { writes.push_back(&object); }

private:
  void checkChangeable(const Object &object);
  void checkSnapshot(const Object &copy);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  HostView &host;
  HostSites &sites;

  std::vector<Object *> reads, writes;
  /// The births of pointers that gained a target after they were read.
  std::vector<unsigned> widened;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_OBJECTSTORAGE_H
