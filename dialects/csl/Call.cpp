// csl.call, which is checked against the declaration of its routine.
#include "dialects/csl/Routine.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace csl;

void CallOp::build(OpBuilder &builder, OperationState &state,
                   const Routine &routine, ValueRange arguments) {
  build(builder, state,
        routine.result ? scalarTypeOf(*routine.result, builder.getContext())
                       : Type(),
        routine.name, arguments);
}

const Routine &CallOp::getRoutine() { return *findRoutine(getCallee()); }

Value CallOp::getArgument(StringRef parameter) {
  return getArguments()[getRoutine().positionOf(parameter)];
}

bool CallOp::suspends() {
  ArrayRef<Parameter> parameters = getRoutine().parameters;
  return getArguments().size() < parameters.size() &&
         parameters.back().kind == ValueKind::Continuation;
}

void CallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getResult())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

Speculation::Speculatability CallOp::getSpeculatability() {
  return getResult() ? Speculation::Speculatable : Speculation::NotSpeculatable;
}

static bool isVectorOf(Value value, Type element) {
  if (auto dsd = value.getDefiningOp<DsdOp>())
    return dsd.isMem1d() && dsd.getBase().getType().getElementType() == element;
  auto view = dyn_cast<MemRefType>(value.getType());
  if (!view)
    return isa<DsdType>(value.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  return view.getRank() == 1 && view.getElementType() == element &&
         succeeded(view.getStridesAndOffset(strides, offset)) &&
         llvm::isInt<8>(strides[0]);
}

static bool isTableOf(Value value, Type element) {
  auto table = dyn_cast<MemRefType>(value.getType());
  return table && table.getRank() == 1 && table.getLayout().isIdentity() &&
         table.getElementType() == element;
}

static bool isConstantBelow(Value value, uint64_t end) {
  APInt number;
  return value.getType().isIndex() &&
         matchPattern(value, m_ConstantInt(&number)) && number.ult(end);
}

static bool fits(Value value, ValueKind kind) {
  using enum ValueKind;
  Builder builder(value.getContext());
  Type type = value.getType();
  switch (kind) {
  case Heading:
    return isConstantBelow(value, std::size(kHeadingNames));
  case U16:
    // A count that is too large is left to the memory check, whose error is
    // more helpful.
    return isConstantBelow(value, INT64_MAX);
  case I16Vector:
    return isVectorOf(value, builder.getI16Type());
  case F32Vector:
    return isVectorOf(value, builder.getF32Type());
  case Elements:
    return isa<MemRefType, DsdType>(type);
  case I16Table:
    return isTableOf(value, builder.getI16Type());
  case F32Table:
    return isTableOf(value, builder.getF32Type());
  case Callback:
    return type == builder.getFunctionType(builder.getI16Type(), {});
  case Continuation:
    return type == builder.getFunctionType({}, {});
  default:
    return type == scalarTypeOf(kind, value.getContext());
  }
}

LogicalResult CallOp::verify() {
  const Routine *routine = findRoutine(getCallee());
  if (!routine)
    return emitOpError("calls '") << getCallee() << "', which is not declared";
  ArrayRef<Parameter> parameters = routine->parameters;
  auto endsWith = [&](ValueKind kind) {
    return !parameters.empty() && parameters.back().kind == kind;
  };
  if (suspends())
    parameters = parameters.drop_back();
  if (!getCallback().empty()) {
    if (!endsWith(ValueKind::Callback) ||
        getCallback().getNumArguments() != 1 ||
        !getCallback().getArgument(0).getType().isInteger(16))
      return emitOpError("has a callback that its routine does not take");
    parameters = parameters.drop_back();
  }
  if (parameters.size() != getArguments().size())
    return emitOpError("needs ") << parameters.size() << " arguments";

  for (auto [parameter, argument] :
       llvm::zip_equal(parameters, getArguments())) {
    if (!fits(argument, parameter.kind))
      return emitOpError("cannot pass this as '")
             << parameter.name << ": " << spellingOf(parameter.kind) << "'";
    if ((parameter.isComptime || parameter.needs) &&
        !matchPattern(argument, m_Constant()) &&
        !argument.getDefiningOp<DsrOp>())
      return emitOpError("needs a constant for '") << parameter.name << "'";
  }
  Type wanted =
      routine->result ? scalarTypeOf(*routine->result, getContext()) : Type();
  if (wanted != (getResult() ? getResult().getType() : Type()))
    return emitOpError("must give ")
           << (wanted ? spellingOf(*routine->result) : "nothing");
  return success();
}
