#include "lowering/analysis/FormulaWriter.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/FloatPredicates.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;
using namespace stencil;

/// The operator or function of C that `op` is; empty if it is none.
static StringRef spellingOf(Operation *op) {
  static const llvm::StringMap<StringRef> renamed = {
      {"addf", "+"},
      {"addi", "+"},
      {"subf", "-"},
      {"subi", "-"},
      {"mulf", "*"},
      {"muli", "*"},
      {"divf", "/"},
      {"divsi", "/"},
      {"divui", "/"},
      {"remsi", "%"},
      {"remui", "%"},
      {"andi", "&"},
      {"ori", "|"},
      {"xori", "^"},
      {"shli", "<<"},
      {"shrsi", ">>"},
      {"shrui", ">>"},
      {"select", "?:"},
      {"extf", "convert"},
      {"truncf", "convert"},
      {"trunci", "convert"},
      {"extsi", "convert"},
      {"extui", "convert"},
      {"sitofp", "convert"},
      {"uitofp", "convert"},
      {"fptosi", "convert"},
      {"fptoui", "convert"},
      {"absf", "fabs"},
      {"powf", "pow"},
      {"remf", "fmod"},
      {"index_cast", "convert"},
      {"index_castui", "convert"},
      {"maxnumf", "fmax"},
      {"minnumf", "fmin"}};
  static constexpr StringLiteral kSame[] = {
      "acos",  "acosh",    "asin", "asinh", "atan",  "atan2", "atanh", "cbrt",
      "ceil",  "copysign", "cos",  "cosh",  "erf",   "erfc",  "exp",   "exp2",
      "expm1", "floor",    "fma",  "log",   "log10", "log1p", "log2",  "round",
      "sin",   "sinh",     "sqrt", "tan",   "tanh",  "trunc"};
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return "";
  StringRef name = op->getName().stripDialect();
  return llvm::is_contained(kSame, name) ? name : renamed.lookup(name);
}

bool stencil::hasHostType(Type type) {
  return type.isF32() || type.isF64() ||
         (type.isInteger() &&
          llvm::is_contained({1, 8, 16, 32, 64}, type.getIntOrFloatBitWidth()));
}

bool stencil::hasFormula(Operation *op) {
  // C's bool is no integer of one bit.
  auto isBool = [](Type type) { return type.isInteger(1); };
  if (llvm::any_of(op->getOperandTypes(), isBool))
    return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp,
               arith::ExtUIOp, arith::UIToFPOp>(op);
  if (isa<arith::ConstantOp, arith::CmpFOp, arith::CmpIOp, arith::NegFOp,
          arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
          math::AbsIOp>(op))
    return true;
  return !spellingOf(op).empty() && !isBool(op->getResult(0).getType());
}

bool stencil::hasFormula(Value value, const DenseSet<Value> &steady) {
  if (!hasHostType(value.getType()) && !value.getType().isIndex())
    return false;
  Operation *op = value.getDefiningOp();
  if (!op)
    return isa<func::FuncOp>(value.getParentBlock()->getParentOp());
  if (auto load = dyn_cast<memref::LoadOp>(op))
    // A tile has its own indices, and a table takes no double from the grid.
    return steady.contains(load.getMemRef()) &&
           !csl_stencil::tileOf(load.getMemRefType()) &&
           !(load.getMemRefType().getMemorySpace() && value.getType().isF64());
  if (auto load = dyn_cast<LoadOwnedOp>(op))
    return steady.contains(load.getMemref()) && load.getSurely();
  return isa<scf::IfOp, csl_stencil::PositionOp>(op) || hasFormula(op);
}

SmallVector<Value, 3> stencil::formulaTermsOf(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return {};
  if (isa<memref::LoadOp, LoadOwnedOp>(op))
    return op->getOperands().drop_front();
  SmallVector<Value, 3> terms(op->getOperands());
  if (isa<scf::IfOp>(op))
    terms.append(sourcesOf(value));
  return terms;
}

std::string stencil::hostTypeOf(Type type, bool isUnsigned) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (width == 1)
    return "bool";
  return (isa<FloatType>(type) ? "f"
          : isUnsigned         ? "u"
                               : "i") +
         std::to_string(width);
}

SmallVector<Attribute> stencil::entriesOf(func::FuncOp kernel, StringRef name) {
  auto list = kernel->getAttrOfType<ArrayAttr>(name);
  return list ? llvm::to_vector(list) : SmallVector<Attribute>();
}

FormulaWriter::FormulaWriter(func::FuncOp kernel)
    : kernel(kernel), builder(kernel),
      formulas(entriesOf(kernel, attr::kFormulas)) {}

int64_t FormulaWriter::add(StringRef op, StringRef type,
                           ArrayRef<NamedAttribute> others) {
  NamedAttrList members(others);
  members.set("op", builder.getStringAttr(op));
  members.set("type", builder.getStringAttr(type));
  auto [entry, isNew] = places.try_emplace(
      members.getDictionary(builder.getContext()), formulas.size());
  if (isNew)
    formulas.push_back(entry->first);
  return entry->second;
}

int64_t FormulaWriter::convert(int64_t term, StringRef type) {
  return cast<DictionaryAttr>(formulas[term]).getAs<StringAttr>("type") == type
             ? term
             : apply("convert", type, term);
}

int64_t FormulaWriter::argument(BlockArgument argument) {
  unsigned number = argument.getArgNumber();
  std::string type = hostTypeOf(argument.getType());
  if (auto place = kernel.getArgAttrOfType<IntegerAttr>(number, attr::kFormula))
    return apply("convert", type, place.getInt());
  auto given = kernel.getArgAttrOfType<StringAttr>(number, attr::kHostType);
  auto name = kernel.getArgAttrOfType<StringAttr>(number, attr::kName);
  return convert(add("argument", given ? given.strref() : type,
                     {{"argument", builder.getI64IntegerAttr(number)},
                      {"name", name ? name : builder.getStringAttr("")}}),
                 type);
}

int64_t FormulaWriter::element(Operation *load, ArrayRef<int64_t> terms) {
  unsigned number = cast<BlockArgument>(load->getOperand(0)).getArgNumber();
  SmallVector<int64_t> index(terms);
  // Such an array is indexed by the slot, which stands for the point.
  if (auto list =
          kernel.getArgAttrOfType<DictionaryAttr>(number, attr::kList)) {
    int64_t &point = index[list.getAs<IntegerAttr>("axis").getInt()];
    point =
        apply("+", "i64", {point, literal(list.getAs<IntegerAttr>("shift"))});
  }
  return convert(
      add("element",
          kernel.getArgAttrOfType<StringAttr>(number, attr::kHostType),
          {{"argument", builder.getI64IntegerAttr(number)},
           {"of", builder.getDenseI64ArrayAttr(index)}}),
      hostTypeOf(load->getResultTypes()[0]));
}

void FormulaWriter::define(Value value, int64_t formula) {
  written[value] = convert(formula, hostTypeOf(value.getType()));
}

bool FormulaWriter::isFloat(int64_t formula) const {
  return cast<DictionaryAttr>(formulas[formula])
      .getAs<StringAttr>("type")
      .strref()
      .starts_with("f");
}

int64_t FormulaWriter::conjunction(int64_t first, int64_t second) {
  return apply("&", "bool", {first, second});
}

int64_t FormulaWriter::disjunction(int64_t first, int64_t second) {
  return apply("|", "bool", {first, second});
}

int64_t FormulaWriter::slotTo(StringRef side) { return add(side, "i32", {}); }

void FormulaWriter::save() {
  kernel->setAttr(attr::kFormulas, list());
  for (Attribute entry : formulas)
    if (auto formula = cast<DictionaryAttr>(entry);
        formula.getAs<StringAttr>("op") == "element")
      if (unsigned array = formula.getAs<IntegerAttr>("argument").getInt();
          !kernel.getArgAttr(array, attr::kHostReads))
        kernel.setArgAttr(array, attr::kHostReads, builder.getUnitAttr());
}

void FormulaWriter::setCounters(Value point,
                                ArrayRef<std::pair<Value, int64_t>> others) {
  written.clear();
  written[point] = add("point", "i64", {});
  for (auto [counter, value] : others)
    written[counter] = literal(builder.getIndexAttr(value));
}

int64_t FormulaWriter::literal(TypedAttr value) {
  std::array<char, 32> digits{};
  if (auto real = dyn_cast<FloatAttr>(value))
    std::to_chars(digits.begin(), digits.end(), real.getValueAsDouble());
  else if (APInt bits = cast<IntegerAttr>(value).getValue();
           bits.getBitWidth() == 1)
    digits[0] = bits.isOne() ? '1' : '0';
  else
    std::to_chars(digits.begin(), digits.end(), bits.getSExtValue());
  return constant(hostTypeOf(value.getType()), digits.data());
}

int64_t FormulaWriter::compare(arith::CmpFPredicate predicate, int64_t x,
                               int64_t y) {
  using enum arith::CmpFPredicate;
  switch (predicate) {
  case AlwaysFalse:
    return constant("bool", "0");
  case OEQ:
    return apply("==", "bool", {x, y});
  case OLT:
    return apply("<", "bool", {x, y});
  case OLE:
    return apply("<=", "bool", {x, y});
  case OGT:
    return compare(OLT, y, x);
  case OGE:
    return compare(OLE, y, x);
  case ONE:
    return apply("|", "bool", {compare(OLT, x, y), compare(OGT, x, y)});
  case ORD:
    return apply("|", "bool", {compare(OLE, x, y), compare(OGT, x, y)});
  default:
    return apply("^", "bool",
                 {compare(oppositeOf(predicate), x, y), constant("bool", "1")});
  }
}

int64_t FormulaWriter::compare(arith::CmpIPredicate predicate, Value x,
                               Value y) {
  using enum arith::CmpFPredicate;
  // In the order of the integer predicates.
  static constexpr arith::CmpFPredicate kAlike[] = {OEQ, UNE, OLT, OLE, OGT,
                                                    OGE, OLT, OLE, OGT, OGE};
  std::string type =
      hostTypeOf(x.getType(), predicate >= arith::CmpIPredicate::ult);
  int64_t left = convert(written.at(x), type);
  return compare(kAlike[unsigned(predicate)], left,
                 convert(written.at(y), type));
}

int64_t FormulaWriter::choose(arith::CmpIPredicate predicate, Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  return apply("?:", hostTypeOf(x.getType()),
               {compare(predicate, x, y), written.at(x), written.at(y)});
}

int64_t FormulaWriter::roundTowards(bool upward, int64_t wide) {
  using enum arith::CmpFPredicate;
  int64_t near = convert(wide, "f32");
  int64_t isShort = compare(upward ? OLT : OGT, convert(near, "f64"), wide);
  int64_t next = apply("nextafter", "f32",
                       {near, constant("f32", upward ? "inf" : "-inf")});
  return apply("?:", "f32", {isShort, next, near});
}

int64_t FormulaWriter::plain(Operation *op) {
  using namespace arith;
  bool isUnsigned = isa<DivUIOp, RemUIOp, ShRUIOp, ExtUIOp, UIToFPOp, FPToUIOp,
                        IndexCastUIOp>(op);
  auto terms = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return convert(written.at(operand),
                   hostTypeOf(operand.getType(), isUnsigned));
  });
  Type type = op->getResult(0).getType();
  return convert(apply(spellingOf(op), hostTypeOf(type, isUnsigned), terms),
                 hostTypeOf(type));
}

/// The formulas for the terms of `value` must have been written already.
int64_t FormulaWriter::write(Value value) {
  using namespace arith;
  std::string type = hostTypeOf(value.getType());
  auto terms = llvm::map_to_vector(
      formulaTermsOf(value), [&](Value term) { return written.at(term); });
  auto negated = [&] {
    return apply("*", type, {terms[0], constant(type, "-1")});
  };
  return TypeSwitch<Operation *, int64_t>(value.getDefiningOp())
      .Case([&](ConstantOp op) { return literal(op.getValue()); })
      .Case([&](scf::IfOp) { return apply("?:", type, terms); })
      .Case<memref::LoadOp, LoadOwnedOp>(
          [&](Operation *load) { return element(load, terms); })
      .Case([&](csl_stencil::PositionOp op) {
        return add(op.getDim() ? "row" : "column", type, {});
      })
      .Case([&](NegFOp) { return negated(); })
      .Case([&](math::AbsIOp) {
        return apply("?:", type,
                     {apply("<", "bool", {terms[0], constant(type, "0")}),
                      negated(), terms[0]});
      })
      .Case([&](CmpFOp op) {
        return compare(op.getPredicate(), terms[0], terms[1]);
      })
      .Case([&](CmpIOp op) {
        return compare(op.getPredicate(), op.getLhs(), op.getRhs());
      })
      .Case([&](MinSIOp op) { return choose(CmpIPredicate::slt, op); })
      .Case([&](MaxSIOp op) { return choose(CmpIPredicate::sgt, op); })
      .Case([&](MinUIOp op) { return choose(CmpIPredicate::ult, op); })
      .Case([&](MaxUIOp op) { return choose(CmpIPredicate::ugt, op); })
      .Case([&](TruncFOp op) {
        bool upward = op.getRoundingmode() == RoundingMode::upward;
        return upward || op.getRoundingmode() == RoundingMode::downward
                   ? roundTowards(upward, terms[0])
                   : plain(op);
      })
      .Default([&](Operation *op) { return plain(op); });
}

int64_t FormulaWriter::formulaOf(Value value) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value next = pending.back();
    size_t before = pending.size();
    if (written.contains(next)) {
      pending.pop_back();
      continue;
    }
    if (auto given = dyn_cast<BlockArgument>(next))
      written[next] = argument(given);
    else
      llvm::copy_if(formulaTermsOf(next), std::back_inserter(pending),
                    [&](Value term) { return !written.contains(term); });
    if (pending.size() > before)
      continue;
    if (!written.contains(next)) {
      int64_t place = write(next);
      written[next] = place;
    }
    pending.pop_back();
  }
  return written.at(value);
}

int64_t FormulaWriter::formulaOfSum(Value index, int64_t addend) {
  if (index && addend == 0)
    return formulaOf(index);
  int64_t offset = literal(builder.getIndexAttr(addend));
  return index ? apply("+", "i64", {formulaOf(index), offset}) : offset;
}
