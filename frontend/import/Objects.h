// The importer's model of storage.
//
// Plain data that is indexed lives in buffers. All else is a tree of objects
// that exists only while importing: a struct, a view or a closure has an object
// for each member, and only the scalars and pointers at its leaves reach the
// IR.
#ifndef STENCIL_FRONTEND_IMPORT_OBJECTS_H
#define STENCIL_FRONTEND_IMPORT_OBJECTS_H

#include "frontend/Types.h"
#include "frontend/host/HostPlace.h"

#include "mlir/IR/Value.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <map>
#include <optional>
#include <string>

namespace stencil::frontend {

struct Object;

/// The value of a pointer, or where an lvalue is. It is one of some objects, a
/// position in buffers, a function, or null.
struct Address {
  llvm::SmallVector<Object *, 1> objects;
  /// With several objects, the `id` of the one that is meant.
  mlir::Value selector;

  /// One for each strand.
  llvm::SmallVector<mlir::Value, 1> buffers;
  /// The positions in the tables of row pointers that were passed.
  llvm::SmallVector<mlir::Value, 0> rows;
  mlir::Value offset;
  /// The arrays that the buffers may be.
  llvm::SmallVector<Object *, 2> arrays;

  const clang::FunctionDecl *function = nullptr;
  bool mayBeNull = false;

  bool inBuffer() const { return !buffers.empty(); }
  bool isNull() const { return objects.empty() && !inBuffer() && !function; }
};

/// What an expression gives: a scalar, or else an address. That of a glvalue or
/// of an aggregate is where it is.
struct Operand {
  Operand() = default;
  Operand(mlir::Value scalar) : scalar(scalar) {}
  Operand(Address address) : address(std::move(address)) {}

  mlir::Value scalar;
  Address address;
};

/// A point in the order in which code is imported.
struct Moment {
  size_t reads = 0, writes = 0, widenings = 0;
  /// The id of the next object.
  size_t firstId = 0;
};

/// How an aggregate gets the value of another.
enum class CopyKind { CopyInit, CopyAssign, MoveInit, MoveAssign };

struct Object {
  /// The children of a container, and the one of a host's pointer.
  enum : intptr_t { kData, kSize, kPointee = 0 };

  struct Snapshot {
    llvm::SmallPtrSet<const Object *, 4> sources;
    Moment taken;
  };

  Shape shape;
  /// Null for the array that a host's pointer points into.
  clang::QualType type;
  unsigned id;
  /// The id of the outermost object that holds it; 0 for those of the host.
  unsigned birth = 0;
  /// Stays the same from one attempt to the next.
  std::string key;
  std::string name;
  clang::SourceLocation firstUse;
  /// The block at whose start its storage is allocated.
  mlir::Block *home = nullptr;

  Object *parent = nullptr;
  /// Its position in an array or a container, or its member's declaration.
  intptr_t link = 0;
  /// Made on first use.
  std::map<intptr_t, Object *> children;

  /// Set if the object exists before the region starts.
  std::optional<HostPlace> host;
  /// The host's variable that it is reached from; null for `this`.
  const clang::VarDecl *variable = nullptr;
  /// Whether a pointer or a reference lies between that variable and it.
  bool isIndirect = false;
  /// For an element of a host's list, the test that the list is long enough.
  std::string guard;
  /// Set if its value is known, in which case the host is not asked.
  const clang::APValue *constant = nullptr;
  /// The variable that holds it, if that is known without being const.
  const clang::VarDecl *table = nullptr;
  /// Whether it has been given what it holds when the region starts.
  bool isOpen = false;
  bool isRead = false;
  bool isWritten = false;

  /// The value of a scalar or a pointer that is never assigned.
  std::optional<Operand> fixed;
  /// Otherwise, its slots.
  llvm::SmallVector<mlir::Value, 2> slots;
  /// Everything that a pointer in slots may point at.
  Address targets;
  /// Its latest store, and the block that holds that.
  Address latest;
  mlir::Block *latestIn = nullptr;
  /// The value that a host's scalar is taken to have, and checked for.
  std::optional<int64_t> assumed;
  /// Set for a copy that stands in for a reference. It is good until one of
  /// its sources is written.
  std::optional<Snapshot> snapshot;
  /// The constant offset that a pointer had while it knew only one array.
  std::optional<int64_t> firstOffset;
  /// Whether it is a pointer into a vector whose elements were then exchanged.
  bool isOutdated = false;

  /// An array's elements are its children, unless it has buffers.
  clang::QualType element;
  std::optional<int64_t> extent;
  llvm::SmallVector<mlir::Value, 1> buffers;
  /// Whether the original code may free it, and go on with another in its
  /// place.
  bool mayMove = false;

  /// Where a container gave up its elements, until it gets others.
  mlir::Block *emptiedIn = nullptr;
  /// Whether they were copied out, rather than taken with their buffer.
  bool keepsBuffer = false;
  /// Whether a loop that it outlives did that.
  bool isEmptiedInLoop = false;
  /// The slot that says whether it is empty, where only the run can tell.
  mlir::Value emptyFlag;

  /// The host's test that no pointer on the way to it is null; empty if there
  /// is none. The region may never reach it, and the launch must not then
  /// crash.
  std::string reachability() const;
  /// `expression`, or `otherwise` where the host cannot reach this object.
  std::string ifReachable(llvm::StringRef expression,
                          llvm::StringRef otherwise = "0") const;

  bool isHosts() const { return host.has_value(); }
  bool isElement() const { return parent && parent->shape == Shape::Array; }
  bool isInContainer() const {
    return parent && parent->shape == Shape::Container;
  }
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_OBJECTS_H
