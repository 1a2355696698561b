// Names, members, elements and pointees: reading, assigning and addressing.
#include "simulator/language/Evaluator.h"

#include <cstring>

using namespace cslsim;

static LValue temporary(Value value) {
  return {.type = value.type, .value = std::move(value)};
}

Evaluator::Local *Evaluator::findLocal(StringRef name) {
  for (size_t index = locals.size(); index-- > frame.firstLocal;)
    if (locals[index].name.data() == name.data())
      return &locals[index];
  return nullptr;
}

LValue Evaluator::pointee(const Value &pointer, const Type *type) {
  return {.form = LValue::Memory,
          .type = type,
          .value = pointer,
          .isConst = pointer.type->isConst};
}

LValue Evaluator::placeOf(Global &global) {
  resolve(global);
  if (global.isVariable())
    return pointee(Value::known(types.pointer(global.type, /*isConst=*/false),
                                addressOf(global).bits()),
                   global.type);
  return {.form = LValue::Constant,
          .type = global.type,
          .value = global.value,
          .global = &global};
}

LValue Evaluator::placeOfName(const Node &node) {
  if (node.constant)
    return temporary(*node.constant);
  if (Local *local = findLocal(node.name)) {
    if (local->form == LValue::Memory)
      return pointee(local->value, local->type);
    return {.form = local->form,
            .type = local->type,
            .value = local->form == LValue::Slot ? Value() : local->value,
            .isConst = local->form == LValue::Constant,
            .local = static_cast<size_t>(local - locals.data())};
  }
  auto global = frame.module->globals.find(node.name.begin());
  if (global != frame.module->globals.end())
    return placeOf(global->second);
  const Value *value = compilation.predefined(node.name, node.at);
  if (!value)
    fail(node.at, "'" + node.name + "' is not declared");
  if (node.name != "xdsr" && node.name != "sr")
    node.constant = value;
  return temporary(*value);
}

LValue Evaluator::advance(LValue place, const Value &index, int64_t scale,
                          Location at) {
  auto add = [&](const Value &count, int64_t bytes, uint8_t cycles) {
    place.value = compute({.op = Op::Advance,
                           .cycles = cycles,
                           .immediate = static_cast<int32_t>(bytes)},
                          place.value.type, place.value, count, at);
  };
  if (index.isKnown()) {
    if (index.bits != 0)
      add(index.as(types.i64), scale, 0);
    return place;
  }
  if (place.index.type)
    add(place.index, place.scale, 1);
  place.index = index;
  place.scale = scale;
  return place;
}

LValue Evaluator::partOf(LValue base, int64_t index, Location at) {
  int64_t offset = base.type->partOffset(index);
  base.type = base.type->partType(index);
  if (base.form == LValue::Memory)
    return advance(std::move(base), integer(offset), 1, at);
  if (base.form == LValue::Slot) {
    base.path.push_back(index);
  } else {
    base.value = Value(base.value.part(index));
    base.offset += offset;
  }
  return base;
}

LValue Evaluator::memberOf(LValue base, StringRef name, Location at) {
  if (base.type->is(Kind::Module)) {
    auto &module = read(base, at).object<Module>();
    auto global = module.globals.find(name.begin());
    if (global != module.globals.end())
      return placeOf(global->second);
    const SourceFile &file = *module.file->at.file;
    fail(at, (file.isLibrary ? "the simulator's '" : "'") + file.name +
                 "' has no member '" + name + "'");
  }
  const Type *type = base.type->is(Kind::Type)
                         ? &read(base, at).object<const Type>()
                         : base.type;
  std::optional<unsigned> index = type->findField(name);
  if (!index || name.empty() ||
      type->is(Kind::Enum) != base.type->is(Kind::Type))
    fail(at, "'" + type->name + "' has no member '" + name + "'");
  if (type->is(Kind::Enum))
    return temporary(Value::known(type, type->fields[*index].value));
  return partOf(std::move(base), *index, at);
}

LValue Evaluator::allocateLocal(StringRef name, const Type *type,
                                int64_t alignment, Location at) {
  if (type->chipSize > peMemoryBytes)
    fail(at, "a value of type '" + type->name + "' does not fit a PE");
  Pointer address = builder.add({.name = name.str(),
                                 .type = type,
                                 .alignment = alignment,
                                 .isLocal = true},
                                at);
  code->routine.stackBytes += std::max<int64_t>(type->chipSize, 2);
  return pointee(
      Value::known(types.pointer(type, /*isConst=*/false), address.bits()),
      type);
}

LValue Evaluator::inMemory(const LValue &place, Location at) {
  if (place.form == LValue::Memory)
    return place;
  const Type *pointer = types.pointer(place.type, /*isConst=*/true);
  if (place.global)
    return pointee(
        Value::known(pointer,
                     addressOf(*place.global).plus(place.offset).bits()),
        place.type);
  Value value = read(place, at);
  if (value.isKnown())
    return pointee(Value::known(pointer, builder.addConstant(value, at).bits()),
                   place.type);
  LValue copy = allocateLocal("a temporary", place.type, 1, at);
  write(copy, value, at);
  return pointee(copy.value.as(pointer), place.type);
}

LValue Evaluator::evaluateIndex(const Node &node) {
  LValue base = evaluatePlace(node[0]);
  const Type *type = base.type;
  llvm::SmallVector<Value, 4> indices;
  for (const Node *index : node.from(1))
    if (!indices.emplace_back(evaluate(*index)).type->isInteger())
      fail(index->at, "a subscript must be an integer, not '" +
                          indices.back().type->name + "'");

  llvm::SmallVector<int64_t, 4> dimensions(type->dimensions.begin(),
                                           type->dimensions.end());
  if (type->isMany || type->isTuple())
    dimensions = {type->count};
  if (dimensions.empty() || (type->isMany && type->element->isComptimeOnly))
    fail(node.at, "cannot subscript a value of type '" + type->name + "'");
  if (dimensions.size() != indices.size())
    fail(node.at,
         formatv("'{0}' needs {1} subscripts", type->name, dimensions.size()));
  if (type->isMany)
    return advance(pointee(read(base, node.at), type->element), indices[0],
                   type->element->size, node.at);

  uint64_t flat = 0;
  for (auto [index, dimension] : llvm::zip(indices, dimensions)) {
    if (index.isKnown() && index.bits >= static_cast<uint64_t>(dimension))
      fail(node.at, formatv("the index {0} is out of bounds for '{1}'",
                            index.integer(), type->name));
    flat = flat * dimension + index.bits;
  }
  if (llvm::all_of(indices, std::mem_fn(&Value::isKnown)))
    return partOf(std::move(base), static_cast<int64_t>(flat), node.at);
  if (type->isTuple())
    fail(node.at, "this subscript must be known at compile time");

  LValue element = inMemory(base, node.at);
  // An access checks the bounds of the whole variable in any case.
  bool isWholeVariable =
      indices.size() == 1 && element.value.isKnown() && !element.index.type &&
      builder.storage(Pointer::from(element.value.bits)).type == type &&
      Pointer::from(element.value.bits).offset == 0;
  element.type = type->element;
  int64_t scale = type->size;
  for (auto [index, dimension] : llvm::zip(indices, dimensions)) {
    if (!index.isKnown() && !isWholeVariable)
      code->emit({.op = Op::CheckIndex,
                  .a = index.where,
                  .immediate = static_cast<int32_t>(dimension)},
                 node.at);
    scale /= std::max<int64_t>(dimension, 1);
    element = advance(std::move(element), index, scale, node.at);
  }
  return element;
}

LValue Evaluator::evaluatePlace(const Node &node) {
  if (node.kind == NodeKind::Name) {
    LValue place = placeOfName(node);
    // A signature can ask only for the type of such a parameter.
    if (place.type->isComptimeOnly && place.value.where != noRegister)
      fail(node.at, "'" + node.name + "' must be a comptime parameter");
    return place;
  }
  llvm::SaveAndRestore nested(depth, depth + 1);
  switch (node.kind) {
  case NodeKind::Index:
    return evaluateIndex(node);
  case NodeKind::Member:
    return memberOf(evaluatePlace(node[0]), node.name, node.at);
  case NodeKind::Dereference: {
    Value pointer = evaluate(node[0]);
    if (!pointer.is(Kind::Pointer) || pointer.type->isMany ||
        pointer.type->element->isComptimeOnly)
      fail(node.at, "cannot dereference type '" + pointer.type->name + "'");
    return pointee(pointer, pointer.type->element);
  }
  default:
    return temporary(evaluate(node));
  }
}

static Instruction accessOf(Op op, const Type *type) {
  return {.op = op,
          .bits = static_cast<uint8_t>(type->size * 8),
          .isSigned = type->isSigned,
          .cycles = 1};
}

Value Evaluator::readConstant(Pointer pointer, const Type *type, Location at) {
  StringRef bytes = builder.contents(pointer);
  if (pointer.offset < 0 || pointer.offset + type->size > std::ssize(bytes))
    fail(at, "this reads outside '" + builder.storage(pointer).name + "'");
  compilation.spendOnScalars(type->leaves, at);
  return buildValue(type, [&](const Type *scalar, int64_t offset) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.begin() + pointer.offset + offset, scalar->size);
    return Value::known(scalar,
                        wrapInteger(bits, scalar->bits, scalar->isSigned));
  });
}

Value Evaluator::read(const LValue &place, Location at) {
  if (place.form == LValue::Slot) {
    const Value *part = &locals[place.local].value;
    for (int64_t index : place.path)
      part = &part->part(index);
    return *part;
  }
  if (place.form != LValue::Memory) {
    if (isComptime() && !place.value.isKnown())
      fail(at, "this value is not known at compile time");
    return place.value;
  }

  Pointer pointer = Pointer::from(place.value.bits);
  const Storage &storage = builder.storage(pointer);
  if (place.value.isKnown() && !place.index.type && storage.isConstant)
    return readConstant(pointer, place.type, at);
  if (isComptime())
    fail(at,
         "the variable '" + storage.name + "' cannot be read at compile time");
  return buildValue(place.type, [&](const Type *type, int64_t offset) {
    LValue scalar = advance(place, integer(offset), 1, at);
    Instruction load = accessOf(Op::Load, type);
    if (scalar.index.type)
      load.cycles = chip.cycles.indexedLoad;
    load.a = code->use(scalar.value, at);
    load.b = scalar.index.type ? scalar.index.where : code->constant(0);
    load.immediate = static_cast<int32_t>(scalar.scale);
    return code->produce(load, type, at);
  });
}

void Evaluator::writeSlot(const LValue &place, const Value &value,
                          Location at) {
  Local &local = locals[place.local];
  if (local.branchDepth != branchDepth)
    fail(at, "a store to the comptime variable '" + local.name +
                 "' depends on run-time control flow");
  if (!value.isKnown())
    fail(at, "a comptime variable needs a value known at compile time");
  Value *part = &local.value;
  for (int64_t index : place.path) {
    if (part->sharesParts())
      compilation.spendOnScalars(part->type->count, at);
    part = &part->mutablePart(index);
  }
  *part = value;
}

void Evaluator::write(const LValue &place, const Value &value, Location at) {
  if (place.isConst)
    fail(at, "cannot assign to a constant");
  if (place.form == LValue::Slot) {
    writeSlot(place, value, at);
    return;
  }
  if (isComptime())
    fail(at, "a run-time variable cannot be assigned at compile time");
  if (place.form == LValue::Variable) {
    code->move(place.value, value, at);
    return;
  }
  if (value.is(Kind::Array) && value.isKnown()) {
    builder.markUsed(value);
    code->emit({.op = Op::Fill,
                .cycles = chip.cycles.operationStart,
                .a = code->use(addressOf(place, at), at),
                .immediate = builder.addBlob(encode(value))},
               at);
    return;
  }
  forEachScalar(value, [&](const Value &part, int64_t offset) {
    LValue scalar = advance(place, integer(offset), 1, at);
    Instruction store = accessOf(Op::Store, part.type);
    if (scalar.index.type)
      store.cycles = chip.cycles.indexedStore;
    store.result = code->use(part, at);
    store.a = code->use(scalar.value, at);
    store.b = scalar.index.type ? scalar.index.where : code->constant(0);
    store.immediate = static_cast<int32_t>(scalar.scale);
    code->emit(store, at);
  });
}

Value Evaluator::addressOf(const LValue &place, Location at) {
  if (place.type->is(Kind::Function))
    return coerce(read(place, at), types.pointer(place.type, /*isConst=*/true),
                  at);
  if (place.form == LValue::Temporary)
    fail(at, "only a variable has an address");
  if (place.form == LValue::Slot)
    fail(at, "a comptime variable has no address");
  LValue memory = inMemory(place, at);
  Value pointer = memory.value.as(types.pointer(place.type, memory.isConst));
  if (!memory.index.type)
    return pointer;
  return compute({.op = Op::Advance,
                  .cycles = 1,
                  .immediate = static_cast<int32_t>(memory.scale)},
                 pointer.type, pointer, memory.index, at);
}

Value Evaluator::evaluateAssignment(const Node &node) {
  LValue place = evaluatePlace(node[0]);
  Value value = evaluate(node[1], place.type);
  if (value.is(Kind::NoReturn))
    return value;
  if (node.kind == NodeKind::Update)
    value =
        applyOperator(node.op, read(place, node.at), std::move(value), node.at);
  write(place, coerce(std::move(value), place.type, node.at), node.at);
  return voidValue();
}
