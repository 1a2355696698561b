#include "frontend/host/HostLinks.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/Pointers.h"
#include "frontend/program/OtherFiles.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

struct HostLinks::Exchange {
  SmallVector<Value> values;
  SmallVector<StringRef> types;
  llvm::SetVector<Value> reads, writes;
  /// Absent if a whole array is touched.
  std::optional<int64_t> elements = 0;
  /// C for each phase of a statement.
  std::string sets, before, after;
};

static StringRef typeInC(StringRef hostType) {
  return llvm::StringSwitch<StringRef>(hostType)
      .Cases({"bool", "u8"}, "unsigned char")
      .Case("i8", "signed char")
      .Case("i16", "short")
      .Case("u16", "unsigned short")
      .Case("i32", "int")
      .Case("u32", "unsigned")
      .Case("f16", "_Float16")
      .Case("f32", "float")
      .Case("f64", "__stencil_real")
      .Default("long long");
}

static int64_t bytesOf(QualType type, const ASTContext &ast) {
  return ast.getTypeSizeInChars(type).getQuantity();
}

unsigned HostLinks::placeOf(const Object &object) {
  auto [found, isNew] = places.try_emplace(&object, places.size());
  unsigned place = found->second;
  if (!isNew)
    return place;
  if (!object.host) {
    captures.steering.push_back(formatv(
        "__stencil_reserve({0}, {1});", place,
        bytesOf(object.type->isReferenceType() ? ast.VoidPtrTy : object.type,
                ast)));
    return place;
  }
  if (object.variable && !object.isIndirect &&
      object.variable->getStorageClass() == SC_Register)
    context.refuse("a host statement shares the register variable '" +
                       object.name + "' with the device",
                   "remove 'register'");
  captures.steering.push_back(formatv(
      "__stencil_bind({0}, {1});", place,
      object.ifReachable(object.type.isNull() ? object.host->start()
                                              : object.host->address())));
  return place;
}

std::string HostLinks::addressOf(const Object &object) {
  const Object *parent = object.parent;
  if (!parent ||
      (object.host && !object.isElement() && !object.isInContainer()))
    return formatv("__stencil_place({0})", placeOf(object));
  int64_t offset = 0;
  if (parent->shape == Shape::Record) {
    for (const Member &member : membersOf(parent->type))
      if (reinterpret_cast<intptr_t>(member.declaration) == object.link)
        offset = member.byteOffset;
  } else if (object.link) {
    // A span is its pointer, and then its length.
    offset = object.link *
             bytesOf(object.isElement() ? object.type : ast.VoidPtrTy, ast);
  }
  return offset
             ? formatv("__stencil_offset({0}, {1})", addressOf(*parent), offset)
             : addressOf(*parent);
}

std::string HostLinks::addressOf(const FunctionDecl *function) {
  auto [found, isNew] = places.try_emplace(function, places.size());
  if (isNew)
    captures.steering.push_back(formatv(
        "__stencil_bind({0}, {1});", found->second, files.addressOf(function)));
  return formatv("__stencil_place({0})", found->second);
}

std::string HostLinks::pass(Exchange &exchange, Value value,
                            StringRef hostType) {
  size_t position = 0;
  while (position < exchange.values.size() &&
         (exchange.values[position] != value ||
          exchange.types[position] != hostType))
    ++position;
  if (position == exchange.values.size()) {
    exchange.values.push_back(value);
    exchange.types.push_back(ir.getStringAttr(hostType));
  }
  return formatv("__stencil_{0}_value(__stencil_call, {1})",
                 hostType == "buffer"        ? "buffer"
                 : hostType.starts_with("f") ? "real"
                                             : "integer",
                 position);
}

std::string HostLinks::passIndex(Exchange &exchange, Value value) {
  std::optional<int64_t> known = constantOf(value);
  return known ? formatv("{0}LL", *known) : pass(exchange, value, "offset");
}

/// A pointer that has no counterpart on the host is passed as the address of
/// zeros. No statement dereferences it.
std::string HostLinks::passPointer(Exchange &exchange, const Address &pointer) {
  if (pointer.function)
    return isa<CXXMethodDecl>(pointer.function) ? "__stencil_blank()"
                                                : addressOf(pointer.function);
  if (pointer.isNull())
    return "0";
  if (pointer.mayBeNull)
    context.refuse("a host statement uses a pointer that the region may set to "
                   "null",
                   "test a separate flag instead");
  if (!pointer.inBuffer()) {
    std::string text;
    for (const Object *object : llvm::drop_end(pointer.objects))
      text += formatv(
          "{0} == {1} ? {2} : ", pass(exchange, pointer.selector, "i32"),
          object->id, addressOf(*object));
    return "(" + text + addressOf(*pointer.objects.back()) + ")";
  }
  const Object &array = *pointer.arrays[0];
  if (!llvm::all_of(pointer.arrays, std::mem_fn(&Object::isHosts))) {
    if (array.constant)
      context.refuse(
          "a host statement gets a pointer into the constant table '" +
              array.name + "'",
          "name the table in the statement, or remove its 'const'");
    return "__stencil_blank()";
  }
  TableShape table = *tableShapeOf(array.element);
  SmallVector<Strand> strands = strandsOf(table.data);
  if (strands.size() != pointer.buffers.size() ||
      (pointer.rows.size() < table.levels.size() &&
       !table.levels[pointer.rows.size()]->isPointerType()))
    context.refuse("a host statement gets a pointer into '" + array.name +
                       "', whose parts the device keeps apart",
                   "pass the whole of '" + array.name + "' and an index");
  std::string text = pass(exchange, pointer.buffers[0], "buffer");
  for (Value row : pointer.rows)
    text = formatv("((void **){0})[{1}]", text, passIndex(exchange, row));
  QualType unit = pointer.rows.size() < table.levels.size() ? ast.VoidPtrTy
                  : strands.size() == 1 ? strands[0].scalar
                                        : innermostOf(table.data);
  return formatv("__stencil_offset({0}, {1} * {2})", text,
                 passIndex(exchange, pointer.offset), bytesOf(unit, ast));
}

void HostLinks::share(Exchange &exchange, const HostSite &site,
                      Object &object) {
  std::optional<Operand> value = object.fixed;
  for (const auto &[counter, now] : site.pinned)
    if (counter == &object)
      value = now;
  if (!value && object.slots.empty() && !object.targets.mayBeNull)
    return;
  if (!value) {
    SmallVector<Value> parts = llvm::map_to_vector(
        object.slots, [&](Value slot) { return ir.loadSlot(slot); });
    value = object.shape == Shape::Scalar
                ? Operand(parts[0])
                : pointers.unpack(object.targets, parts);
  }
  const Object *owner = object.isInContainer() && isOwner(object.parent->type)
                            ? object.parent
                            : nullptr;
  if (object.shape == Shape::Scalar) {
    std::string type = hostTypeOf(object.type, ast);
    if (!owner)
      exchange.sets +=
          formatv("__STENCIL_SET({0}, {1}, {2}) ", typeInC(type),
                  addressOf(object), pass(exchange, value->scalar, type));
    return;
  }
  std::string pointer = passPointer(exchange, value->address);
  if (!owner) {
    exchange.sets +=
        formatv("__STENCIL_SET(void *, {0}, {1}) ", addressOf(object), pointer);
    return;
  }
  if (!llvm::all_of(value->address.arrays, std::mem_fn(&Object::isHosts)))
    context.refuse("a host statement may see '" + owner->name +
                       "', which trades places with a vector of the region's",
                   "declare both vectors before the region");
  exchange.sets +=
      formatv("__stencil_trade({0}, {1}); ", placeOf(*owner), pointer);
  // It may take its elements from any container that they started in.
  SmallVector<const Object *> known = {&object};
  for (const Object *target : llvm::concat<Object *const>(
           object.targets.arrays, object.targets.objects))
    known.push_back((target->isElement() ? target->parent : target)->parent);
  for (const Object *data : known)
    if (data && data->isInContainer() && owners.insert(data).second) {
      unsigned place = placeOf(*data->parent);
      captures.steering.push_back(
          formatv("__stencil_container({0}, {1}, {2});", place,
                  bytesOf(data->parent->type, ast),
                  data->ifReachable(data->host->start())));
    }
}

void HostLinks::touch(Exchange &exchange, const HostSlice &slice,
                      bool isAlias) {
  bool isWritten = slice.access != HostAccess::Read;
  for (Value buffer : slice.address.buffers) {
    if (!isAlias)
      (isWritten ? exchange.writes : exchange.reads).insert(buffer);
    if (slice.isMessage)
      continue;
    std::string start = isAlias ? addressOf(*slice.address.arrays[0])
                                : pass(exchange, buffer, "buffer");
    std::string loops;
    HostSlice::Repeat last{ir.index(1), ir.index(0)};
    std::string bytes = "-1";
    SmallVector<std::string> rows;
    if (!slice.bytes) {
      exchange.elements.reset();
    } else {
      int64_t unit = llvm::divideCeil(
          cast<mlir::MemRefType>(buffer.getType()).getElementTypeBitWidth(), 8);
      int64_t elements = constantOf(slice.bytes).value_or(0) / unit;
      std::string offset =
          formatv("{0} * {1}", passIndex(exchange, slice.address.offset), unit);
      for (Value row : slice.address.rows)
        rows.push_back(passIndex(exchange, row));
      for (auto [level, repeat] : llvm::enumerate(slice.repeats)) {
        elements *= constantOf(repeat.count).value_or(0);
        if (level + 1 == slice.repeats.size() && repeat.rowSteps.empty()) {
          last = repeat;
          continue;
        }
        loops += formatv("__STENCIL_REPEAT(__stencil_{0}, {1}) ", level,
                         passIndex(exchange, repeat.count));
        offset += formatv(" + __stencil_{0} * {1}", level,
                          passIndex(exchange, repeat.strideBytes));
        for (auto [row, step] : llvm::zip(rows, repeat.rowSteps))
          row += formatv(" + __stencil_{0} * {1}", level,
                         passIndex(exchange, step));
      }
      start = formatv(rows.empty() ? "__stencil_offset({0}, {1})" : "{0}, {1}",
                      start, offset);
      bytes = passIndex(exchange, slice.bytes);
      if (exchange.elements && !isAlias)
        *exchange.elements += std::max<int64_t>(elements, 0);
    }
    std::string count = passIndex(exchange, last.count);
    std::string arguments =
        formatv("__stencil_call, {0}, {1}, {2}, {3}, {4}", start, bytes, count,
                passIndex(exchange, last.strideBytes), int(isWritten));
    exchange.before += loops;
    if (rows.empty())
      exchange.before += formatv("__stencil_touch({0}); ", arguments);
    else
      exchange.before +=
          formatv("__stencil_touch_row({0}, {1}, {2}); ", arguments,
                  rows.size(), llvm::join(rows, ", "));
  }
}

std::string HostLinks::give(const SiteTraffic &traffic) {
  std::string text;
  for (auto [position, object] : llvm::enumerate(traffic.replies)) {
    std::string type = hostTypeOf(object->type, ast);
    text += formatv(
        "__stencil_give_{0}(__stencil_call, {1}, __STENCIL_GET({2}, {3})); ",
        type.starts_with("f") ? "real" : "integer", position, typeInC(type),
        addressOf(*object));
  }
  return text;
}

/// Under STENCIL_CHECK this runs before the device has, so only constants can
/// say which elements are touched.
void HostLinks::emitRecord(const HostSite &site,
                           ArrayRef<const SiteTraffic *> copies) {
  std::set<std::string> calls;
  for (const SiteTraffic *traffic : copies)
    for (const HostSlice &slice : traffic->slices) {
      if (slice.access == HostAccess::Read)
        continue;
      const Object &first = *slice.address.arrays[0];
      std::optional<int64_t> offset = constantOf(slice.address.offset),
                             bytes = constantOf(slice.bytes);
      if (offset && bytes && slice.repeats.empty() && copies.size() == 1 &&
          slice.address.rows.empty() && slice.address.arrays.size() == 1) {
        calls.insert(formatv(
            "__stencil_wrote(__stencil_call, __stencil_offset({0}, {1}), {2}, "
            "1, 0); ",
            addressOf(first),
            (*offset + facts.origins.lookup(first.key)) *
                bytesOf(strandsOf(first.element)[0].scalar, ast),
            *bytes));
        continue;
      }
      calls.insert("__stencil_touch_all(__stencil_call); ");
    }
  cases += formatv("  case __STENCIL_RECORD({0}): {1}{2}break;\n", site.id,
                   give(*copies.front()), llvm::join(calls, ""));
}

void HostLinks::emit(const HostSite &site, const SiteTraffic &traffic) {
  mlir::OpBuilder::InsertionGuard guard(ir);
  ir.setInsertionPoint(site.marker);
  llvm::SaveAndRestore atSite(context.point, site.location);
  mlir::Location outside = ir.getLoc();
  ir.setLoc(site.marker->getLoc());

  Exchange exchange;
  for (Object *object : traffic.shared)
    share(exchange, site, *object);
  for (const HostSlice &slice : traffic.slices)
    touch(exchange, slice, /*isAlias=*/false);
  for (const HostSlice &slice : traffic.aliasedParts)
    touch(exchange, slice, /*isAlias=*/true);
  for (auto [object, isWritten] : traffic.aliases)
    exchange.before +=
        formatv("__stencil_touch(__stencil_call, {0}, {1}, 1, 0, {2}); ",
                addressOf(*object),
                hasKnownSize(*object) ? bytesOf(object->type, ast) : -1,
                int(isWritten));
  for (const Object *text : traffic.texts)
    if (texts.insert(text).second)
      captures.variables.push_back(
          {text->name, text->ifReachable(text->host->start()), 1, false});
  for (const Object *object : traffic.watched) {
    std::string name;
    llvm::raw_string_ostream(name).write_escaped(object->name);
    exchange.before +=
        formatv("__stencil_freeze({0}, {1}, \"{2}\"); ", addressOf(*object),
                bytesOf(object->type, ast), name);
  }
  if (site.effects.mayAbort)
    exchange.before += "__stencil_write_back(__stencil_call); ";

  SmallVector<mlir::Type> types;
  SmallVector<StringRef> replies;
  for (const Object *object : traffic.replies) {
    types.push_back(ir.convertType(object->type));
    replies.push_back(ir.getStringAttr(hostTypeOf(object->type, ast)));
  }
  exchange.after = give(traffic);
  exchange.reads.set_subtract(exchange.writes);
  auto op = HostOp::create(
      ir, types, site.id, exchange.values, exchange.reads.getArrayRef(),
      exchange.writes.getArrayRef(), ir.getStrArrayAttr(exchange.types),
      ir.getStrArrayAttr(replies), traffic.isLogged,
      exchange.elements ? ir.getI64IntegerAttr(*exchange.elements) : nullptr);
  for (auto [object, reply] : llvm::zip(traffic.replies, op.getReplies())) {
    storage.loadObject(*object);
    ir.storeSlot(reply, object->slots[0]);
  }
  site.marker->erase();
  ir.setLoc(outside);

  for (auto [phase, text] : {std::pair("VALUES", &exchange.sets),
                             {"BEFORE", &exchange.before},
                             {"AFTER", &exchange.after}})
    if (!text->empty())
      cases += formatv("  case __STENCIL_{0}({1}): {2}break;\n", phase, site.id,
                       *text);
}

void HostLinks::finish() {
  captures.link = formatv(
      "static void __stencil_link_{0}(struct __stencil_launch *__stencil_call, "
      "int __stencil_step) {{\n  (void)__stencil_call;\n  switch "
      "(__stencil_step) {{\n{1}  default: break;\n  }\n}\n",
      context.instance.name, cases);
}

} // namespace stencil::frontend
