// Owns the objects. It makes each on first use, and decides whether the
// elements of an array are objects too, or lie in buffers.
#ifndef STENCIL_FRONTEND_IMPORT_OBJECTTREE_H
#define STENCIL_FRONTEND_IMPORT_OBJECTTREE_H

#include "frontend/import/ImportParts.h"

#include <deque>

namespace stencil::frontend {

/// The longest array of numbers whose elements may be separate variables.
constexpr int64_t kMaxSeparateScalars = 16;
/// The longest array of anything that cannot lie in a buffer.
constexpr int64_t kMaxSeparateObjects = 64;

class ObjectTree {
public:
  explicit ObjectTree(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), facts(parts.facts),
        context(parts.context), ir(parts.ir), extents(parts.extents),
        host(parts.host), choices(parts.choices) {}

  Object &makeObject(QualType type, std::string key, std::string name);
  /// `origin` is the node that makes it, by which later attempts know it.
  Object &makeLocal(QualType type, const void *origin, StringRef name = "");
  Object &memberObject(Object &record, const Member &member);
  /// Gives its type to an object that its own file sees only as `void` or as a
  /// declared struct.
  void complete(Object &object, QualType type);
  Object &elementObject(Object &array, int64_t position);
  Object &containerPart(Object &container, intptr_t part);
  Object &pointeeOf(Object &pointer);
  void allocateBuffers(Object &array, Value count);
  Address addressOf(Object &object);
  /// Starts again with buffers for the arrays that `pointer` points into.
  [[noreturn]] void needBuffer(const Address &pointer, QualType element = {});
  /// Starts again with buffers, unless it points into one.
  Address inBuffer(const Address &pointer);
  /// Retries with a real reference in place of this object, if it is a
  /// snapshot.
  void identify(const Object &object);
  bool needsIdentity(const void *origin) const;

  /// In the order of their ids, which count from 1.
  std::deque<Object> &all() { return objects; }

private:
  Object &makeChild(Object &parent, intptr_t link, QualType type,
                    const Twine &suffix);
  void openArray(Object &array);

  clang::ASTContext &ast;
  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  HostView &host;
  LaunchChoices &choices;

  std::deque<Object> objects;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_OBJECTTREE_H
