// csl_stencil.apply and csl_stencil.access, in the syntax that xDSL gives them.
#include "dialects/csl_stencil/CslStencil.h"

#include "dialects/stencil/AccessSyntax.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace csl_stencil;

/// The arguments that receive_chunk takes before the operands passed to it.
constexpr unsigned kChunkArguments = 3;

/// A contiguous buffer or a tensor, as `like` is, of another shape.
static Type reshaped(ShapedType like, ArrayRef<int64_t> shape) {
  if (isa<TensorType>(like))
    return RankedTensorType::get(shape, like.getElementType());
  return MemRefType::get(shape, like.getElementType());
}

static void printTyped(OpAsmPrinter &printer, ValueRange values) {
  printer << "(";
  llvm::interleaveComma(values, printer, [&](Value value) {
    printer << value << " : " << value.getType();
  });
  printer << ")";
}

static ParseResult parseTyped(OpAsmParser &parser,
                              SmallVectorImpl<Value> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    return failure(parser.parseOperand(operand) ||
                   parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, values));
  });
}

void ApplyOp::print(OpAsmPrinter &printer) {
  printTyped(printer,
             getOperands().drop_back(getDest().size() + getWeights().size()));
  if (getDest().empty()) {
    printer << " -> (" << getResultTypes() << ")";
  } else {
    printer << " outs ";
    printTyped(printer, getDest());
  }
  if (!getWeights().empty()) {
    printer << " weights";
    printTyped(printer, getWeights());
  }

  NamedAttrList properties(
      cast<DictionaryAttr>((*this)->getPropertiesAsAttribute()));
  properties.erase(getBoundsAttrName());
  properties.erase(getOperandSegmentSizeAttr());
  printer << " <" << properties.getDictionary(getContext()) << ">";
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " (";
  printer.printRegion(getReceiveChunk());
  printer << ", ";
  printer.printRegion(getDoneExchange());
  printer << ")";
  if (getBounds()) {
    printer << " to ";
    printer.printStrippedAttrOrType(*getBounds());
  }
}

ParseResult ApplyOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<Value> arguments, dest, weights;
  if (parseTyped(parser, arguments))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("outs"))
          ? parseTyped(parser, dest)
          : parser.parseArrowTypeList(state.types))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("weights")) &&
      parseTyped(parser, weights))
    return failure();

  Region *chunk = state.addRegion(), *done = state.addRegion();
  if (parser.parseLess() || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseGreater() ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseLParen() || parser.parseRegion(*chunk) ||
      parser.parseComma() || parser.parseRegion(*done) || parser.parseRParen())
    return failure();
  stencil::BoundsAttr bounds;
  if (succeeded(parser.parseOptionalKeyword("to")) &&
      parser.parseCustomAttributeWithFallback(
          bounds, Type(), getBoundsAttrName(state.name), state.attributes))
    return failure();

  // The syntax lists both regions' operands together; the first region's
  // arguments say where they part.
  int forChunk =
      int(chunk->empty() ? 0 : chunk->getNumArguments()) - int(kChunkArguments);
  int forDone = int(arguments.size()) - 2 - forChunk;
  if (forChunk < 0 || forDone < 0)
    return parser.emitError(parser.getNameLoc(),
                            "has too few operands or region arguments");
  state.addOperands(arguments);
  state.addOperands(dest);
  state.addOperands(weights);
  state.attributes.set(
      getOperandSegmentSizeAttr(),
      parser.getBuilder().getDenseI32ArrayAttr(
          {1, 1, forChunk, forDone, int(dest.size()), int(weights.size())}));
  return success();
}

LogicalResult ApplyOp::verifyRegions() {
  ShapedType accumulator = getAccumulator().getType();
  if (!accumulator.hasStaticShape() || accumulator.getRank() == 0)
    return emitOpError("needs an accumulator of static shape");
  if (!getRes().empty() && !getDest().empty())
    return emitOpError("cannot have both results and destinations");
  if (!getWeights().empty() &&
      (getCoeffs() || getWeights().size() != getSwaps().size()))
    return emitOpError("needs one weight for each neighbour, or coeffs");

  SmallVector<Type> chunk{
      reshaped(accumulator, {std::ssize(getSwaps()), getChunkSize()}),
      IndexType::get(getContext()), accumulator};
  llvm::append_range(chunk, getArgsRchunk().getTypes());
  if (!llvm::equal(getReceiveChunk().getArgumentTypes(), chunk))
    return emitOpError("expects receive_chunk to take ") << TypeRange(chunk);

  SmallVector<Type> done{getField().getType(), accumulator};
  llvm::append_range(done, getArgsDexchng().getTypes());
  if (!llvm::equal(getDoneExchange().getArgumentTypes(), done))
    return emitOpError("expects done_exchange to take ") << TypeRange(done);
  return success();
}

static bool isFreshBuffer(Value value) {
  return isa_and_nonnull<memref::AllocOp, tensor::EmptyOp>(
             value.getDefiningOp()) &&
         value.getDefiningOp()->getNumOperands() == 0;
}

/// An accumulator's contents matter to one apply alone, so a later apply can
/// take over an earlier one's rather than set up its own.
LogicalResult ApplyOp::canonicalize(ApplyOp op, PatternRewriter &rewriter) {
  Value own = op.getAccumulator();
  if (!isFreshBuffer(own) || !own.hasOneUse())
    return failure();
  for (Operation *at = op->getPrevNode(); at; at = at->getPrevNode()) {
    auto earlier = dyn_cast<ApplyOp>(at);
    if (!earlier)
      continue;
    Value spare = earlier.getAccumulator();
    bool onlyAccumulates = llvm::all_of(spare.getUses(), [&](OpOperand &use) {
      auto user = dyn_cast<ApplyOp>(use.getOwner());
      return user && user->getBlock() == op->getBlock() &&
             &use == &user.getAccumulatorMutable();
    });
    if (spare.getType() != own.getType() || !isFreshBuffer(spare) ||
        !onlyAccumulates)
      continue;
    rewriter.replaceOp(own.getDefiningOp(), spare);
    return success();
  }
  return failure();
}

/// The type of one column of `source`; null if it has none.
static Type columnOf(Type source) {
  if (auto field = dyn_cast<stencil::FieldType>(source))
    return field.getElementType();
  if (auto temp = dyn_cast<stencil::TempType>(source))
    return temp.getElementType();
  auto shaped = dyn_cast<ShapedType>(source);
  if (!shaped || !shaped.hasRank() || shaped.getRank() == 0)
    return nullptr;
  return shaped.getRank() == 1
             ? source
             : reshaped(shaped, shaped.getShape().take_back());
}

void AccessOp::print(OpAsmPrinter &printer) {
  stencil::printAccess(printer, *this, getOffset(), getOffsetMappingAttr(),
                       /*rank=*/0);
}

ParseResult AccessOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  if (stencil::parseAccess(parser, state, properties.offset,
                           properties.offset_mapping))
    return failure();
  Type column = columnOf(state.operands.front().getType());
  if (!column)
    return parser.emitError(parser.getNameLoc(),
                            "expects a field, a temp, a tensor or a memref");
  state.addTypes(column);
  return success();
}

LogicalResult AccessOp::verify() {
  auto apply = (*this)->getParentOfType<ApplyOp>();
  if (!apply &&
      (*this)->getParentOp()->getName().getStringRef() != "stencil.apply")
    return emitOpError("must be inside an apply");
  if (getType() != columnOf(getOp().getType()))
    return emitOpError("must give one column of its operand");

  ArrayRef<int64_t> offset = getOffset().getValues();
  if (getOffsetMapping()) {
    ArrayRef<int64_t> mapping = getOffsetMapping()->getValues();
    if (mapping.size() != offset.size() ||
        llvm::adjacent_find(mapping, std::greater_equal()) != mapping.end() ||
        llvm::any_of(mapping, [](int64_t dim) {
          return dim < 0 || dim >= stencil::kGridRank;
        }))
      return emitOpError("needs a rising grid dimension for each offset");
  }

  if (llvm::count(offset, 0) == std::ssize(offset))
    return success();
  if (!isa<ShapedType>(getOp().getType()))
    return emitOpError("must read a neighbour from a receive buffer");
  bool received = apply && apply.getReceiveChunk().getNumArguments() &&
                  getOp() == apply.getReceiveChunk().getArgument(0);
  if (received && offset.size() >= stencil::kGridRank &&
      !llvm::is_contained(neighboursOf(apply.getSwaps()),
                          Neighbour{offset[0], offset[1]}))
    return emitOpError("reads a neighbour that is not exchanged");
  return success();
}
