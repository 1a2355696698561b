// csl_stencil.apply and csl_stencil.access, in the syntax that xDSL gives them.
#include "dialects/csl_stencil/CslStencil.h"

#include "dialects/stencil/AccessSyntax.h"
#include "dialects/stencil/SourceNames.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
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

  SmallVector<Neighbour> swaps = neighboursOf(getSwaps());
  if (failed(verifyDistinct(*this, swaps)))
    return failure();
  for (Attribute entry :
       getCoeffs().value_or(ArrayAttr::get(getContext(), {}))) {
    ArrayRef<int64_t> offset = cast<CoeffAttr>(entry).getOffset().getValues();
    if (!llvm::is_contained(swaps, Neighbour{offset[0], offset[1]}))
      return emitOpError("has a coeff for a PE that is not exchanged");
  }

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

static bool isFreshBuffer(Value value, Block *block) {
  Operation *source = value.getDefiningOp();
  return isa_and_nonnull<memref::AllocOp, tensor::EmptyOp>(source) &&
         source->getNumOperands() == 0 && source->getBlock() == block;
}

/// Whether each use of a fresh `buffer`, or of a view of it, lies before
/// `point`, or else each lies at or after it.
static bool isUsedOnly(bool before, Value buffer, Operation *point) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return isUsedOnly(before, user->getResult(0), point);
    // Any of these might pass the buffer on.
    if (user->hasTrait<OpTrait::IsTerminator>() ||
        isa<memref::DeallocOp>(user) ||
        llvm::any_of(user->getResultTypes(), llvm::IsaPred<MemRefType>))
      return false;
    return point->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(
               point) == before;
  });
}

/// An apply sets its accumulator before it reads it, so it can take over one
/// that an earlier apply has done with, rather than set up its own.
static LogicalResult reuseAccumulator(ApplyOp op, PatternRewriter &rewriter) {
  Value own = op.getAccumulator();
  if (!isFreshBuffer(own, op->getBlock()) ||
      !isUsedOnly(/*before=*/false, own, op))
    return failure();
  for (Operation *at = op->getPrevNode(); at; at = at->getPrevNode()) {
    auto earlier = dyn_cast<ApplyOp>(at);
    if (!earlier)
      continue;
    Value spare = earlier.getAccumulator();
    if (spare.getType() != own.getType() ||
        !isFreshBuffer(spare, op->getBlock()) ||
        !isUsedOnly(/*before=*/true, spare, op))
      continue;
    // A view of the accumulator may have been made before the earlier one was.
    if (own.getDefiningOp()->isBeforeInBlock(spare.getDefiningOp()))
      rewriter.moveOpBefore(spare.getDefiningOp(), own.getDefiningOp());
    spare.setLoc(stencil::withName(spare.getLoc(), "accumulator"));
    rewriter.replaceOp(own.getDefiningOp(), spare);
    return success();
  }
  return failure();
}

static LogicalResult foldWeights(ApplyOp op, PatternRewriter &rewriter) {
  if (op.getWeights().empty())
    return failure();
  MLIRContext *context = op.getContext();
  SmallVector<Attribute> coeffs;
  for (auto [neighbour, weight] :
       llvm::zip_equal(neighboursOf(op.getSwaps()), op.getWeights())) {
    FloatAttr constant;
    if (!matchPattern(weight, m_Constant(&constant)))
      return failure();
    coeffs.push_back(CoeffAttr::get(
        context, stencil::IndexAttr::get(context, neighbour), constant));
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightsMutable().clear();
    op.setCoeffsAttr(rewriter.getArrayAttr(coeffs));
  });
  return success();
}

LogicalResult ApplyOp::canonicalize(ApplyOp op, PatternRewriter &rewriter) {
  return success(succeeded(foldWeights(op, rewriter)) ||
                 succeeded(reuseAccumulator(op, rewriter)));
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
