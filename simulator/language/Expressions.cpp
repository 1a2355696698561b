// The dispatch over all nodes, literals and type expressions.
#include "simulator/language/Builtins.h"

using namespace cslsim;
using llvm::SaveAndRestore;

Value Evaluator::evaluate(const Node &node, const Type *hint) {
  if (node.constant)
    return *node.constant;
  if (node.kind == NodeKind::Name) {
    const Local *local = findLocal(node.name);
    if (local && local->value.isKnown() && local->form != LValue::Memory)
      return local->value;
  }
  if (++depth > nestingLimit)
    fail(node.at,
         "evaluation nests more than " + Twine(nestingLimit) + " levels deep");
  Value value = dispatch(node, hint);
  --depth;
  return value;
}

Value Evaluator::dispatch(const Node &node, const Type *hint) {
  switch (node.kind) {
  case NodeKind::Integer:
    return *(node.constant = compilation.keep(integer(node.bits)));
  case NodeKind::Float:
    return *(node.constant = compilation.keep(
                 Value::known(types.get(Kind::ComptimeFloat), node.bits)));
  case NodeKind::String:
    return *(node.constant = compilation.keep(compilation.string(node.name)));
  case NodeKind::Name:
  case NodeKind::Index:
  case NodeKind::Member:
  case NodeKind::Dereference:
    return read(evaluatePlace(node), node.at);
  case NodeKind::AddressOf:
    return addressOf(evaluatePlace(node[0]), node.at);
  case NodeKind::BuiltinCall:
    return evaluateBuiltin(node);
  case NodeKind::Call:
    return evaluateCall(node);
  case NodeKind::Negate:
  case NodeKind::Not:
  case NodeKind::Complement:
    return evaluateUnary(node);
  case NodeKind::Binary: {
    Value left = evaluate(node[0]);
    // In `n + (if (c) 1 else 0)` the literals take the type of `n`.
    Value right = evaluate(node[1], left.type);
    return applyOperator(node.op, std::move(left), std::move(right), node.at);
  }
  case NodeKind::And:
  case NodeKind::Or:
    return evaluateLogical(node);
  case NodeKind::Assign:
  case NodeKind::Update:
    return evaluateAssignment(node);
  case NodeKind::Literal:
    return evaluateLiteral(node, hint);
  case NodeKind::TensorAccess:
    return evaluateTensorAccess(node);
  case NodeKind::ArrayType:
  case NodeKind::PointerType:
  case NodeKind::FunctionType:
  case NodeKind::StructType:
    return typeValue(evaluateTypeSyntax(node));
  case NodeKind::EnumType:
    return typeValue(evaluateEnum(node));
  case NodeKind::If:
    return evaluateIf(node, hint);
  case NodeKind::Switch:
    return evaluateSwitch(node, hint);
  case NodeKind::While:
    return evaluateWhile(node);
  case NodeKind::For:
    return evaluateFor(node);
  case NodeKind::Block:
    return evaluateBlock(node, hint);
  case NodeKind::Break:
  case NodeKind::Continue:
  case NodeKind::Return:
    return evaluateJump(node);
  case NodeKind::Comptime:
    return evaluateComptime(node[0], hint);
  case NodeKind::Variable:
    return declare(node);
  default:
    llvm_unreachable("not an expression");
  }
}

Value Evaluator::evaluateComptime(const Node &node, const Type *hint) {
  SaveAndRestore<Emitter *> comptime(code, nullptr);
  return evaluate(node, hint);
}

Value Evaluator::evaluateKnown(const Node &node, const Type *type) {
  Value value = type ? evaluateAs(node, type) : evaluate(node);
  if (!value.isKnown())
    fail(node.at, "this value must be known at compile time");
  return value;
}

int64_t Evaluator::evaluateInteger(const Node &node) {
  return evaluateKnown(node, types.get(Kind::ComptimeInt)).integer();
}

StringRef Evaluator::evaluateString(const Node &node) {
  return evaluateKnown(node, types.get(Kind::String)).string();
}

const Type *Evaluator::evaluateType(const Node &node) {
  Value value = evaluateComptime(node);
  if (!value.is(Kind::Type))
    fail(node.at,
         "expected a type, got a value of type '" + value.type->name + "'");
  return &value.object<const Type>();
}

const Type *Evaluator::typeOf(const Node &node) {
  if (node.kind == NodeKind::Name)
    return placeOfName(node).type;
  compilation.spendStep(node.at);
  CompiledFunction discarded;
  Emitter emitter(discarded, nullptr);
  SaveAndRestore emitting(code, &emitter);
  SaveAndRestore<Target *> noJumps(frame.target, nullptr);
  return evaluate(node).type;
}

Value Evaluator::makeStruct(ArrayRef<std::pair<StringRef, Value>> fields) {
  Type type{.kind = Kind::Struct};
  std::vector<Value> values;
  for (const auto &[name, value] : fields) {
    type.fields.push_back({compilation.names.save(name), value.type});
    values.push_back(value);
  }
  return Value::aggregate(types.intern(std::move(type)), std::move(values));
}

Value Evaluator::makeTuple(std::vector<Value> elements) {
  Type type{.kind = Kind::Struct};
  for (const Value &element : elements)
    type.fields.push_back({.type = element.type});
  return Value::aggregate(types.intern(std::move(type)), std::move(elements));
}

static void checkFieldNames(ArrayRef<const Node *> fields) {
  llvm::SmallPtrSet<const char *, 16> names;
  for (const Node *field : fields) {
    if (field->name.empty() != fields.front()->name.empty())
      fail(field->at, "either all fields have names or none has");
    if (!field->name.empty() && !names.insert(field->name.begin()).second)
      fail(field->at, "the field '" + field->name + "' is given twice");
  }
}

Value Evaluator::evaluateArrayLiteral(const Node &node, const Type *type) {
  ArrayRef<const Node *> fields = node.from(1);
  if (static_cast<int64_t>(fields.size()) != type->count)
    fail(node.at, formatv("'{0}' needs {1} elements, got {2}", type->name,
                          type->count, fields.size()));
  std::vector<Value> values;
  for (const Node *field : fields) {
    if (!field->name.empty())
      fail(field->at, "the elements of an array have no names");
    values.push_back(evaluateAs((*field)[0], type->element));
  }
  return Value::aggregate(type, std::move(values));
}

Value Evaluator::evaluateLiteral(const Node &node, const Type *hint) {
  const Type *named = node.operands[0] ? evaluateType(node[0]) : nullptr;
  if (named && named->is(Kind::Array))
    return evaluateArrayLiteral(node, named);
  if (named && !named->is(Kind::Struct))
    fail(node.at, "'" + named->name + "' is neither an array nor a struct");
  if (named)
    hint = named;

  ArrayRef<const Node *> fields = node.from(1);
  std::vector<Value> values;
  values.reserve(fields.size());
  bool isConstant = !named, hasLastType = node.lastType;
  for (auto [index, field] : llvm::enumerate(fields)) {
    const Type *fieldHint = nullptr;
    if (code && hint && hint->is(Kind::Struct))
      if (std::optional<unsigned> position = hint->findField(field->name))
        fieldHint = hint->partType(*position);
    values.push_back(evaluate((*field)[0], fieldHint));
    if (values.back().is(Kind::NoReturn))
      return values.back();
    isConstant &= (*field)[0].constant != nullptr;
    hasLastType =
        hasLastType && node.lastType->partType(index) == values.back().type;
  }
  if (!hasLastType) {
    checkFieldNames(fields);
    Type type{.kind = Kind::Struct};
    for (auto [field, value] : llvm::zip(fields, values))
      type.fields.push_back({field->name, value.type});
    node.lastType = types.intern(std::move(type), node.at);
  }
  Value literal = Value::aggregate(node.lastType, std::move(values));
  if (isConstant)
    node.constant = compilation.keep(literal);
  if (!named)
    return literal;
  if (std::optional<Value> value = coerceStruct(literal, named, node.at))
    return *value;
  fail(node.at, "the fields of '" + literal.type->name +
                    "' are not those of '" + named->name + "'");
}

/// Finds the strides by evaluating the subscripts at a few points.
Value Evaluator::evaluateTensorAccess(const Node &node) {
  ArrayRef<const Node *> variables = node[0].operands;
  const Node &element = node[2];
  size_t rank = variables.size();
  if (rank != node[1].operands.size() || rank == 0 || rank > 4)
    fail(node.at, "a tensor access needs 1 to 4 variables, each with a length");

  LValue tensor = evaluatePlace(element[0]);
  Value base = tensor.type->is(Kind::Pointer) ? read(tensor, element.at)
                                              : addressOf(tensor, element.at);
  if (!base.isKnown())
    fail(element.at, "the base of a tensor access must be known at compile "
                     "time; use .base_address");
  std::vector<int64_t> dimensions = base.type->element->dimensions;
  if (base.type->isMany)
    dimensions = {1};
  if (dimensions.size() != element.from(1).size())
    fail(element.at, formatv("'{0}' needs {1} subscripts",
                             base.type->element->name, dimensions.size()));

  using Point = std::array<int64_t, 4>;
  auto flatIndex = [&](const Point &point) {
    compilation.spendStep(node.at);
    Scope scope(*this);
    for (size_t loop = 0; loop < rank; ++loop)
      bindConstant(*variables[loop], integer(point[loop]));
    uint64_t index = 0;
    for (auto [dimension, subscript] : llvm::zip(dimensions, element.from(1))) {
      Value value = evaluateKnown(*subscript);
      if (!value.type->isInteger())
        fail(subscript->at, "a subscript must be an integer");
      // An unsigned subscript may wrap at a point outside the loops.
      index =
          index * dimension +
          wrapInteger(value.bits, value.is(Kind::Int) ? value.type->bits : 32,
                      /*isSigned=*/true);
    }
    return static_cast<int64_t>(static_cast<int32_t>(index));
  };

  std::vector<Value> extents, strides;
  for (const Node *extent : node[1].operands)
    extents.push_back(evaluateKnown(*extent, types.u16));
  int64_t offset = flatIndex({}), reach = 0;
  Point last{};
  for (size_t loop = rank; loop-- > 0;) {
    Point unit{};
    unit[loop] = 1;
    int64_t step = flatIndex(unit) - offset;
    strides.push_back(integer(step - reach));
    last[loop] = std::max<int64_t>(extents[loop].integer() - 1, 0);
    reach += step * last[loop];
    if (flatIndex(last) != offset + reach)
      fail(element.at, "the subscripts of a tensor access must be affine");
  }
  return makeStruct({{"base_address", base},
                     {"offset", coerce(integer(offset), types.i16, element.at)},
                     {"stride", makeTuple(std::move(strides))},
                     {"extent", makeTuple(std::move(extents))}});
}

const Type *Evaluator::evaluateTypeSyntax(const Node &node) {
  auto partType = [&](const Node &part) {
    const Type *type = evaluateType(part);
    if (type->is(Kind::AnyType) || type->is(Kind::AnyOpaque))
      fail(part.at, "an array or a struct cannot hold '" + type->name + "'");
    return type;
  };
  if (node.kind == NodeKind::StructType) {
    checkFieldNames(node.operands);
    Type type{.kind = Kind::Struct, .definition = &node};
    for (const Node *field : node.operands)
      type.fields.push_back({field->name, partType((*field)[0])});
    return types.intern(std::move(type), node.at);
  }
  const Type *element = node.kind == NodeKind::ArrayType
                            ? partType(node[0])
                            : evaluateType(node[0]);
  if (node.kind == NodeKind::FunctionType) {
    Type type{
        .kind = Kind::Function, .isTask = node.isTask, .element = element};
    for (const Node *parameter : node.from(1))
      type.fields.push_back({.type = evaluateType(*parameter)});
    return types.intern(std::move(type), node.at);
  }
  if (node.kind == NodeKind::PointerType) {
    if (element->isComptimeOnly && !element->is(Kind::Function) &&
        !element->is(Kind::AnyOpaque))
      fail(node.at, "there are no pointers to '" + element->name + "'");
    return types.pointer(element, node.isConst, node.isMany);
  }
  if (element->is(Kind::Array))
    fail(node.at, "an array cannot hold arrays; write [m, n]T");
  std::vector<int64_t> dimensions;
  SaveAndRestore<Emitter *> comptime(code, nullptr);
  for (const Node *dimension : node.from(1))
    if (dimensions.emplace_back(evaluateInteger(*dimension)) < 0)
      fail(dimension->at, "a dimension cannot be negative");
  return types.array(element, std::move(dimensions), node.at);
}

const Type *Evaluator::evaluateEnum(const Node &node) {
  Type type{.kind = Kind::Enum,
            .element = evaluateType(node[0]),
            .definition = &node};
  if (!type.element->is(Kind::Int))
    fail(node[0].at, "an enum needs a fixed-width integer type");
  checkFieldNames(node.from(1));
  std::set<int64_t> taken;
  for (const Node *member : node.from(1)) {
    Field &field = type.fields.emplace_back(Field{member->name});
    if (!member->operands[0])
      continue;
    field.value = evaluateKnown((*member)[0], type.element).integer();
    if (!taken.insert(field.value).second)
      fail(member->at, "two members have the value " + Twine(field.value));
  }
  int64_t next = 0;
  for (auto [member, field] : llvm::zip(node.from(1), type.fields)) {
    if (member->operands[0])
      continue;
    while (taken.contains(next))
      ++next;
    field.value = coerce(integer(next++), type.element, member->at).integer();
  }
  return types.intern(std::move(type), node.at);
}
