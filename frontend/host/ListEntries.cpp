#include "frontend/host/ListEntries.h"

#include "dialects/stencil/Entries.h"
#include "frontend/host/HostLinks.h"
#include "frontend/host/HostView.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"

#include "llvm/ADT/ScopeExit.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// The null pointer that the launch passes for a stand-in: a placeholder array
/// for a pointer member of a list's entries.
constexpr llvm::StringLiteral kNowhere = "((char *)0)";

static int64_t bytesOf(QualType type, const ASTContext &ast) {
  return ast.getTypeSizeInChars(type).getQuantity();
}

void ListEntries::unroll(const Loop &loop) {
  const Object &list = *loop.entries.begin()->first.first->parent;
  // Stale values may be what misled this attempt.
  if (!context.isStale)
    facts.lists[loop.header.statement] = list.extent.value_or(INT64_MAX);
  context.retry();
}

static bool isAnyWritten(const Object &object) {
  return object.isWritten ||
         llvm::any_of(object.children, [](const auto &child) {
           return isAnyWritten(*child.second);
         });
}

bool ListEntries::needsUnrolling(const Loop &loop, Moment start) const {
  bool hasHostStatement = Value(loop.header.position)
                              .getParentBlock()
                              ->walk([](scf::ExecuteRegionOp marker) {
                                return marker->hasAttr(kSiteAttribute)
                                           ? mlir::WalkResult::interrupt()
                                           : mlir::WalkResult::advance();
                              })
                              .wasInterrupted();
  auto isSurelyFollowed = [&](const Object *standIn) {
    if (!merged.contains(standIn))
      return llvm::is_contained(storage.readsSince(start), standIn) ||
             llvm::is_contained(storage.writesSince(start), standIn);
    return llvm::any_of(
        standIn->buffers[0].getUses(), [](mlir::OpOperand &use) {
          auto store = dyn_cast<memref::StoreOp>(use.getOwner());
          return store ? store.getMemRef() == use.get()
                       : isa<memref::LoadOp>(use.getOwner());
        });
  };
  return hasHostStatement || llvm::any_of(loop.standIns, isSurelyFollowed) ||
         llvm::any_of(loop.entries, [](const auto &entry) {
           return isAnyWritten(*entry.second);
         });
}

void ListEntries::importLoop(const Header &header, function_ref<void()> body) {
  Loop &loop = loops.emplace_back(header);
  llvm::scope_exit leave([&] {
    for (const Object *entry : llvm::make_second_range(loop.entries))
      entries.erase(entry);
    loops.pop_back();
  });
  Moment start = storage.now();
  try {
    body();
  } catch (const Refusal &) {
    if (loop.entries.empty())
      throw;
    unroll(loop);
  }
  if (!loop.entries.empty() && needsUnrolling(loop, start))
    unroll(loop);
}

bool ListEntries::canBeEntry(const Object &element) const {
  return element.host && element.shape == Shape::Record &&
         !isPlain(element.type) && !context.isModelling;
}

std::optional<Address> ListEntries::entryAt(const Object &first,
                                            Value position) {
  auto [counted, offset] = splitOffset(position);
  auto read = counted.getDefiningOp<memref::LoadOp>();
  auto loop = llvm::find_if(loops, [&](const Loop &around) {
    const Object *counter = around.header.counter;
    return counter
               ? read && llvm::is_contained(counter->slots, read.getMemRef())
               : counted == around.header.position;
  });
  if (loop == loops.end() || facts.lists.contains(loop->header.statement) ||
      !canBeEntry(first))
    return std::nullopt;

  Object *&entry = loop->entries[{&first, offset}];
  if (!entry) {
    entry = &tree.makeObject(
        first.type, formatv("{0}/entry{1}", first.key, offset),
        first.parent->name + "[" +
            (loop->header.counter ? loop->header.counter->name : "") + "]");
    entry->birth = entry->id;
    entry->home = loop->header.position.getParentBlock();
    entries[entry] = {&*loop, &first, offset};
  }
  return tree.addressOf(*entry);
}

const ListEntries::Entry *ListEntries::entryOf(const Object &object) const {
  if (object.parent)
    return entryOf(*object.parent);
  auto found = entries.find(&object);
  return found == entries.end() ? nullptr : &found->second;
}

static int64_t offsetInEntry(const Object &part, const ASTContext &ast) {
  if (!part.parent)
    return 0;
  return offsetInEntry(*part.parent, ast) +
         (part.isElement()
              ? part.link * bytesOf(part.type, ast)
              : llvm::find_if(membersOf(part.parent->type), [&](const Member
                                                                    &member) {
                  return reinterpret_cast<intptr_t>(member.declaration) ==
                         part.link;
                })->byteOffset);
}

std::string ListEntries::addressOf(const Object &member) const {
  const Object &first = *entryOf(member)->first;
  return formatv(
      "((char *){0})",
      first.ifReachable(
          first.host->atOffset(offsetInEntry(member, ast), ast.CharTy)
              .address()));
}

Object &ListEntries::makeArray(const Object &member, QualType element,
                               const std::string &address) {
  Object *&array = arrays[member.key];
  if (!array) {
    Object &pointer = tree.makeObject(ast.getPointerType(element),
                                      member.key + "/array", member.name);
    pointer.host = HostPlace::named(address, ast);
    array = &tree.pointeeOf(pointer);
    array->element = facts.buffered.lookup(array->key).isNull()
                         ? element
                         : facts.buffered.lookup(array->key);
    array->isOpen = true;
    host.openBuffers(*array);
  } else {
    // This use may lie outside the lists that guarded the first.
    Object &pointer = *array->parent;
    pointer.host = HostPlace::named(address, ast);
    array->host = pointer.host->pointee(pointer.type);
  }
  return *array;
}

bool ListEntries::open(Object &object) {
  const Entry *entry = entryOf(object);
  if (!entry)
    return false;
  if (std::exchange(object.isOpen, true))
    return true;
  Loop &loop = *entry->loop;
  if (object.isInContainer() || object.type.isVolatileQualified() ||
      (object.shape == Shape::Pointer &&
       shapeOf(elementOf(object.type)) != Shape::Scalar))
    unroll(loop);

  mlir::OpBuilder::InsertionGuard guard(ir);
  ir.setInsertionPointToStart(loop.header.position.getParentBlock());
  if (object.shape == Shape::Pointer) {
    Object &standIn = makeArray(object, elementOf(object.type), kNowhere.str());
    loop.standIns.insert(&standIn);
    Address address = tree.addressOf(standIn);
    address.rows.assign(tableShapeOf(standIn.element)->levels.size(),
                        ir.index(0));
    object.fixed = address;
    return true;
  }
  Object &array = makeArray(object, object.type, addressOf(object));
  entryBytes[array.host->start()] = bytesOf(entry->first->type, ast);
  Value value = memref::LoadOp::create(
      ir, array.buffers[0],
      ir.add(loop.header.position, ir.index(entry->offset)));
  loop.members[value] = &object;
  object.fixed = value;
  return true;
}

void ListEntries::needRealObject(const Object &object) {
  if (const Entry *entry = entryOf(object))
    unroll(*entry->loop);
  for (const Loop &loop : loops)
    if (llvm::is_contained(loop.standIns, &object))
      unroll(loop);
}

void ListEntries::noteMerge(const Address &one, const Address &other) {
  auto isStandIn = [](const Object *array) {
    return array->host && array->host->getText() == kNowhere;
  };
  for (auto [mine, theirs] : {std::pair(&one, &other), std::pair(&other, &one)})
    for (const Object *standIn :
         llvm::make_filter_range(mine->arrays, isStandIn)) {
      const auto *real = llvm::find_if_not(theirs->arrays, isStandIn);
      if (real == theirs->arrays.end())
        continue;
      merged.insert(standIn);
      // A stand-in takes the form of the table of rows that it stands beside.
      if (mine->rows.size() != theirs->rows.size() &&
          (*real)->element->isPointerType() &&
          facts.buffered.try_emplace(standIn->key, (*real)->element).second)
        context.retry();
    }
}

std::string ListEntries::holdsText(Value index, int64_t value) {
  for (const Loop &loop : loops)
    if (const Object *member = loop.members.lookup(index)) {
      const Entry &entry = *entryOf(*member);
      return formatv("__stencil_entries_hold({0}, {1}, {2}, {3}, {4} + {5}, "
                     "{6})",
                     addressOf(*member), bytesOf(entry.first->type, ast),
                     bytesOf(member->type, ast),
                     loop.header.first + entry.offset, loop.header.end,
                     entry.offset, value);
    }
  return "";
}

void ListEntries::finish(Captures &captures) const {
  std::string nowhere = HostPlace::named(kNowhere.str(), ast).start();
  for (auto [number, argument] : llvm::enumerate(captures.arguments)) {
    if (int64_t bytes = entryBytes.lookup(argument.expression)) {
      argument.recordBytes = bytes;
      ir.getKernel().setArgAttr(number, attr::kEntryMember, ir.getUnitAttr());
    } else if (argument.expression == nowhere) {
      ir.getKernel().setArgAttr(number, attr::kEntryPointer, ir.getUnitAttr());
    }
  }
}

} // namespace stencil::frontend
