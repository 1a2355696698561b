#include "dialects/stencil/Pointwise.h"

#include "dialects/stencil/AccessSyntax.h"

using namespace mlir;
using namespace stencil;

#define GET_OP_CLASSES
#include "dialects/stencil/PointwiseOps.cpp.inc"

void StencilDialect::addPointwiseOperations() {
  addOperations<
#define GET_OP_LIST
#include "dialects/stencil/PointwiseOps.cpp.inc"
      >();
}

std::optional<Box> Box::of(Type type) {
  if (auto field = dyn_cast<FieldType>(type))
    return Box{field.getRank(), field.getBounds(), field.getElementType()};
  if (auto temp = dyn_cast<TempType>(type))
    return Box{temp.getRank(), temp.getBounds(), temp.getElementType()};
  return std::nullopt;
}

static LogicalResult verifyAlike(Operation *op, Value first, Value second) {
  Box a = *Box::of(first.getType()), b = *Box::of(second.getType());
  if (a.rank != b.rank || a.element != b.element)
    return op->emitOpError("cannot change the rank or the element type");
  return success();
}

static LogicalResult verifyInside(Operation *op, BoundsAttr points,
                                  Value holder) {
  Box box = *Box::of(holder.getType());
  if (points && (points.getRank() != box.rank ||
                 (box.bounds && !box.bounds.contains(points))))
    return op->emitOpError("reaches outside ") << holder.getType();
  return success();
}

LogicalResult CastOp::verify() {
  BoundsAttr known = getField().getType().getBounds();
  if (known && known != getType().getBounds())
    return emitOpError("cannot change bounds that are known");
  return verifyAlike(*this, getField(), getResult());
}

LogicalResult LoadOp::verify() {
  if (failed(verifyAlike(*this, getField(), getResult())))
    return failure();
  return verifyInside(*this, getType().getBounds(), getField());
}

LogicalResult StoreOp::verify() {
  return success(succeeded(verifyAlike(*this, getTemp(), getField())) &&
                 succeeded(verifyInside(*this, getBounds(), getField())) &&
                 succeeded(verifyInside(*this, getBounds(), getTemp())));
}

unsigned ApplyOp::getRank() {
  return getResults().empty()
             ? getBoundsAttr().getRank()
             : cast<TempType>(getResult(0).getType()).getRank();
}

SmallVector<Type> ApplyOp::getElementTypes() {
  ValueRange boxes =
      getResults().empty() ? ValueRange(getOutputs()) : getResults();
  return llvm::map_to_vector(boxes.getTypes(),
                             [](Type type) { return Box::of(type)->element; });
}

void ApplyOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &input : getInputsMutable())
    if (isa<FieldType>(input.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &input);
  for (OpOperand &output : getOutputsMutable())
    effects.emplace_back(MemoryEffects::Write::get(), &output);
}

void ApplyOp::print(OpAsmPrinter &printer) {
  printer << "(";
  llvm::interleaveComma(
      getBody()->getArguments(), printer, [&](BlockArgument argument) {
        printer << argument << " = " << getInputs()[argument.getArgNumber()]
                << " : " << argument.getType();
      });
  if (getOutputs().empty()) {
    printer << ") -> (" << getResultTypes();
  } else {
    printer << ") outs (";
    llvm::interleaveComma(getOutputs(), printer, [&](Value output) {
      printer << output << " : " << output.getType();
    });
  }
  printer << ")";
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(), {"bounds", getOperandSegmentSizeAttr()});
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  if (getBoundsAttr()) {
    printer << " to ";
    printer.printStrippedAttrOrType(getBoundsAttr());
  }
}

ParseResult ApplyOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  auto parseOperand = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    return failure(parser.parseOperand(operand) ||
                   parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, state.operands));
  };
  auto parseInput = [&]() -> ParseResult {
    if (parser.parseArgument(arguments.emplace_back()) || parser.parseEqual() ||
        parseOperand())
      return failure();
    arguments.back().type = state.operands.back().getType();
    return success();
  };
  auto parseOutputs = [&]() -> ParseResult {
    if (failed(parser.parseOptionalKeyword("outs")))
      return parser.parseArrowTypeList(state.types);
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                          parseOperand);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseInput) ||
      parseOutputs() ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion(), arguments,
                         /*enableNameShadowing=*/true))
    return failure();

  Properties &properties = state.getOrAddProperties<Properties>();
  properties.operandSegmentSizes = {
      int32_t(arguments.size()),
      int32_t(state.operands.size() - arguments.size())};
  if (failed(parser.parseOptionalKeyword("to")))
    return success();
  return parser.parseCustomAttributeWithFallback(properties.bounds);
}

LogicalResult ApplyOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getInputs().getTypes()))
    return emitOpError("needs an argument of the same type for each input");
  if (getResults().empty() == getOutputs().empty())
    return emitOpError("needs either results or outputs");
  if (!getOutputs().empty() && !getBoundsAttr())
    return emitOpError("needs bounds for its outputs");
  if (getBody()->empty() || !isa<ReturnOp>(getBody()->back()))
    return emitOpError("must end with 'stencil.return'");
  if ((*this)->getParentOfType<ApplyOp>())
    return emitOpError("cannot be nested in another apply");
  for (Value output : getOutputs())
    if (failed(verifyInside(*this, getBoundsAttr(), output)))
      return failure();
  if (!llvm::all_equal(llvm::map_range(getResultTypes(), [](Type type) {
        auto temp = cast<TempType>(type);
        return std::pair(temp.getRank(), temp.getBounds());
      })))
    return emitOpError("needs the same bounds on all results");
  return success();
}

void AccessOp::print(OpAsmPrinter &printer) {
  printAccess(printer, *this, getOffset(), getOffsetMappingAttr(),
              (*this)->getParentOfType<ApplyOp>().getRank());
}

ParseResult AccessOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc source = parser.getCurrentLocation();
  Properties &properties = state.getOrAddProperties<Properties>();
  if (parseAccess(parser, state, properties.offset, properties.offset_mapping))
    return failure();
  std::optional<Box> box = Box::of(state.operands.front().getType());
  if (!box)
    return parser.emitError(source, "expected a temp or a field");
  state.addTypes(box->element);
  return success();
}

/// The rank of the apply round `op`, if `offset` is a usable offset in it.
static FailureOr<unsigned> verifyInApply(Operation *op, IndexAttr offset) {
  auto apply = op->getParentOfType<ApplyOp>();
  if (!apply)
    return op->emitOpError("must be inside 'stencil.apply'");
  if (!llvm::all_of(offset.getValues(), llvm::isInt<32>))
    return op->emitOpError("needs offsets that fit 32 bits");
  return apply.getRank();
}

LogicalResult AccessOp::verify() {
  FailureOr<unsigned> rank = verifyInApply(*this, getOffset());
  if (failed(rank))
    return failure();
  Box source = *Box::of(getSource().getType());
  if (getType() != source.element)
    return emitOpError("must give the element type of its source");
  if (getOffset().getValues().size() != source.rank)
    return emitOpError("needs an offset for each axis of its source");
  if (!getOffsetMappingAttr()) {
    if (source.rank != *rank)
      return emitOpError("needs '_' for each axis that its source lacks");
    return success();
  }
  ArrayRef<int64_t> axes = getOffsetMappingAttr().getValues();
  if (axes.size() != source.rank || axes.front() < 0 || axes.back() >= *rank ||
      llvm::adjacent_find(axes, std::greater_equal<>()) != axes.end())
    return emitOpError("must map its offsets to rising axes of the apply");
  return success();
}

LogicalResult IndexOp::verify() {
  FailureOr<unsigned> rank = verifyInApply(*this, getOffset());
  if (failed(rank))
    return failure();
  if (getOffset().getValues().size() != *rank || getDim().uge(*rank))
    return emitOpError("needs an axis of the apply, and an offset for each");
  return success();
}

LogicalResult ReturnOp::verify() {
  auto elements = llvm::map_range(getOperandTypes(), [](Type type) {
    auto result = dyn_cast<ResultType>(type);
    return result ? result.getElementType() : type;
  });
  if (!llvm::equal(elements, getParentOp().getElementTypes()))
    return emitOpError("needs an element of each result or output");
  return success();
}
