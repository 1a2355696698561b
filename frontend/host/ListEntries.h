// A long list of structs that describe blocks of the grid. Such structs may
// hold pointers, so they cannot lie in a buffer. But if the loop needs only
// their numbers, it is imported once, with an array for each member. Otherwise
// the import starts again, and LaunchChoices unrolls the loop.
#ifndef STENCIL_FRONTEND_HOST_LISTENTRIES_H
#define STENCIL_FRONTEND_HOST_LISTENTRIES_H

#include "frontend/import/ImportParts.h"

#include <list>

namespace stencil::frontend {

class ListEntries {
public:
  explicit ListEntries(const ImportParts &parts)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), tree(parts.tree), storage(parts.storage),
        host(parts.host) {}

  /// A loop that counts up by 1.
  struct Header {
    const Stmt *statement;
    /// Null in a range loop.
    const Object *counter;
    Value position;
    /// The counter's first value, and the host's expression for its end.
    int64_t first;
    std::string end;
  };
  /// Imports the body of a loop, which may turn out to run over such a list.
  void importLoop(const Header &header, function_ref<void()> body);
  bool canBeEntry(const Object &element) const;
  /// The entry at `position` past `first`, if that follows such a loop.
  std::optional<Address> entryAt(const Object &first, Value position);
  /// Gives a member of an entry its value. False for any other object.
  bool open(Object &object);
  /// Starts again with the loop unrolled, if `object` is part of an entry or is
  /// what one points at.
  void needRealObject(const Object &object);
  /// Notes that one pointer may hold either of these.
  void noteMerge(const Address &one, const Address &other);
  /// If `index` is a member of an entry: the host's test that some entry has
  /// `value` there. Otherwise empty.
  std::string holdsText(Value index, int64_t value);
  /// Describes the arrays of members, once the signature has been made.
  void finish(Captures &captures) const;

private:
  struct Loop;
  struct Entry {
    Loop *loop;
    const Object *first;
    /// From the loop's counter.
    int64_t offset;
  };
  struct Loop {
    Header header;
    std::map<std::pair<const Object *, int64_t>, Object *> entries{};
    /// The stand-ins for its entries' pointers.
    llvm::SetVector<Object *> standIns{};
    /// The member that each of its loads reads.
    llvm::DenseMap<Value, const Object *> members{};
  };

  const Entry *entryOf(const Object &object) const;
  /// The host's `char *` to this member of the list's first entry.
  std::string addressOf(const Object &member) const;
  Object &makeArray(const Object &member, QualType element,
                    const std::string &address);
  bool needsUnrolling(const Loop &loop, Moment start) const;
  [[noreturn]] void unroll(const Loop &loop);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  ObjectStorage &storage;
  HostView &host;

  /// Those that enclose the code, from the outermost.
  std::list<Loop> loops;
  llvm::DenseMap<const Object *, Entry> entries;
  llvm::StringMap<Object *> arrays;
  /// The size of an entry, by the launch's expression for a member's array.
  llvm::StringMap<int64_t> entryBytes;
  /// The stand-ins that share a pointer with a real array.
  llvm::DenseSet<const Object *> merged;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_LISTENTRIES_H
