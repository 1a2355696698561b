#include "dialects/stencil/Stencil.h"

#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/StencilVerifiers.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

#include "dialects/stencil/StencilDialect.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/stencil/StencilOps.cpp.inc"

void StencilDialect::initialize() {
  addAttributesAndTypes();
  addPointwiseOperations();
  addOperations<
#define GET_OP_LIST
#include "dialects/stencil/StencilOps.cpp.inc"
      >();
}

void SweepOp::build(OpBuilder &builder, OperationState &state,
                    ArrayRef<int64_t> lower, ArrayRef<int64_t> upper,
                    ValueRange inits, ArrayRef<Combiner> combiners) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.lower = builder.getDenseI64ArrayAttr(lower);
  properties.upper = builder.getDenseI64ArrayAttr(upper);
  properties.combiners = builder.getArrayAttr(
      llvm::map_to_vector(combiners, [&](Combiner combiner) -> Attribute {
        return CombinerAttr::get(builder.getContext(), combiner);
      }));
  state.addOperands(inits);
  state.addTypes(inits.getTypes());

  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.addRegion());
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    body->addArgument(builder.getIndexType(), state.location);
  for (Value init : inits)
    body->addArgument(init.getType(), state.location);
  YieldOp::create(builder, state.location,
                  body->getArguments().drop_front(kGridRank));
}

void SweepOp::print(OpAsmPrinter &printer) {
  printer << " (";
  llvm::interleaveComma(llvm::seq(kGridRank), printer, [&](unsigned dim) {
    printer << getCoordinate(dim) << " = ";
    if (isEverywhere(dim))
      printer << "*";
    else
      printer << getLower()[dim] << " to " << getUpper()[dim];
  });
  printer << ")";
  if (!getInits().empty()) {
    printer << " reduce(";
    llvm::interleaveComma(llvm::seq(getNumResults()), printer, [&](unsigned i) {
      printer << stringifyCombiner(getCombiner(i)) << " "
              << getAccumulators()[i] << " = " << getInits()[i] << " : "
              << getInits()[i].getType();
    });
    printer << ")";
  }
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           {"lower", "upper", "combiners"});
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/!getInits().empty());
}

ParseResult SweepOp::parse(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<int64_t> lower, upper;
  SmallVector<Attribute> combiners;

  auto parseRange = [&]() -> ParseResult {
    arguments.emplace_back().type = builder.getIndexType();
    lower.push_back(kEverywhere);
    upper.push_back(kEverywhere);
    if (parser.parseArgument(arguments.back()) || parser.parseEqual())
      return failure();
    if (succeeded(parser.parseOptionalStar()))
      return success();
    return failure(parser.parseInteger(lower.back()) ||
                   parser.parseKeyword("to") ||
                   parser.parseInteger(upper.back()));
  };
  auto parseReduction = [&]() -> ParseResult {
    FailureOr<Combiner> combiner = FieldParser<Combiner>::parse(parser);
    OpAsmParser::Argument &accumulator = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand init;
    if (failed(combiner) || parser.parseArgument(accumulator) ||
        parser.parseEqual() || parser.parseOperand(init) ||
        parser.parseColonType(accumulator.type))
      return failure();
    combiners.push_back(CombinerAttr::get(builder.getContext(), *combiner));
    state.addTypes(accumulator.type);
    return parser.resolveOperand(init, accumulator.type, state.operands);
  };

  Region *body = state.addRegion();
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseRange) ||
      (succeeded(parser.parseOptionalKeyword("reduce")) &&
       parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                      parseReduction)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*body, arguments))
    return failure();
  ensureTerminator(*body, builder, state.location);

  Properties &properties = state.getOrAddProperties<Properties>();
  properties.lower = builder.getDenseI64ArrayAttr(lower);
  properties.upper = builder.getDenseI64ArrayAttr(upper);
  properties.combiners = builder.getArrayAttr(combiners);
  return success();
}

LogicalResult SweepOp::verifyRegions() {
  if (getLower().size() != kGridRank || getUpper().size() != kGridRank)
    return emitOpError("needs a range for x and for y");
  if ((*this)->getParentOfType<SweepOp>())
    return emitOpError("cannot be nested in another sweep");

  SmallVector<Type> arguments(kGridRank, IndexType::get(getContext()));
  llvm::append_range(arguments, getResultTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), arguments) ||
      !llvm::equal(getInits().getTypes(), getResultTypes()) ||
      !llvm::equal(getBody()->getTerminator()->getOperandTypes(),
                   getResultTypes()) ||
      getCombiners().size() != getNumResults())
    return emitOpError("needs a combiner, an initial value, an accumulator "
                       "and a yielded value for each result");

  for (OpResult result : getResults())
    if (!ruleOf(getCombiner(result.getResultNumber()), result.getType()))
      return emitOpError("has a combiner that does not apply to ")
             << result.getType();

  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (isEverywhere(dim) && !getCoordinate(dim).use_empty())
      return emitOpError("uses a coordinate along which it runs everywhere");
    if (!isEverywhere(dim) &&
        (getLower()[dim] < 0 || getUpper()[dim] < getLower()[dim]))
      return emitOpError("has a negative bound or a reversed range");
  }
  return verifyPoints(*this);
}

LogicalResult ReduceOp::verify() {
  MemRefType array = getMemref().getType();
  if (std::ssize(getIndices()) != array.getRank())
    return emitOpError("needs an index for each axis");
  if (llvm::count(gridOf(array).getAxes(), kReplicated) != kGridRank)
    return emitOpError("needs an array with a copy on every PE");
  const CombinerRule *rule = ruleOf(getCombiner(), array.getElementType());
  if (!rule)
    return emitOpError("has a combiner that does not apply to ")
           << array.getElementType();
  if (getKeepsNan() &&
      (rule->domain != CombinerRule::Floats || rule->keeps == Keeps::Neither))
    return emitOpError("can keep a NaN only in a float minimum or maximum");
  return success();
}

LogicalResult RequireOp::canonicalize(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult HostOp::verify() {
  if (getValueTypes().size() != getValues().size() ||
      getReplyTypes().size() != getNumResults())
    return emitOpError("needs a host type for each value and each result");
  if (getLogged() &&
      (getNumResults() || getNumOperands() != getValues().size()))
    return emitOpError("cannot be logged, since it has results or arrays");
  return success();
}
