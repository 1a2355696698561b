#include "lowering/analysis/LinearForm.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/FormEvaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

LinearForm LinearForm::atom(Value value) {
  LinearForm form;
  form.terms.push_back({value, 1});
  return form;
}

int64_t LinearForm::coefficientOf(Value atom) const {
  for (const Term &term : terms)
    if (term.atom == atom)
      return term.coefficient;
  return 0;
}

LinearForm LinearForm::substitute(Value atom,
                                  const LinearForm &replacement) const {
  return *this + (replacement - LinearForm::atom(atom)) * coefficientOf(atom);
}

LinearForm &LinearForm::operator+=(const LinearForm &other) {
  constant += other.constant;
  for (const Term &term : other.terms) {
    auto *same = llvm::find_if(
        terms, [&](const Term &mine) { return mine.atom == term.atom; });
    if (same == terms.end())
      terms.push_back(term);
    else
      same->coefficient += term.coefficient;
  }
  llvm::erase_if(terms, [](const Term &term) { return !term.coefficient; });
  return *this;
}

LinearForm LinearForm::operator+(const LinearForm &other) const {
  LinearForm sum = *this;
  return sum += other;
}

LinearForm LinearForm::operator-(const LinearForm &other) const {
  return *this + other * -1;
}

LinearForm LinearForm::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  LinearForm product = *this;
  product.constant *= factor;
  for (Term &term : product.terms)
    term.coefficient *= factor;
  return product;
}

bool LinearForm::operator==(const LinearForm &other) const {
  return constant == other.constant && terms.size() == other.terms.size() &&
         llvm::all_of(terms, [&](const Term &term) {
           return other.coefficientOf(term.atom) == term.coefficient;
         });
}

Value LinearForm::build(OpBuilder &builder, Location loc) const {
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value sum;
  auto add = [&](Value value) {
    sum = sum ? arith::AddIOp::create(builder, loc, sum, value) : value;
  };
  Type index = builder.getIndexType();
  for (auto [value, coefficient] : terms) {
    if (value.getType().isInteger(1))
      value = arith::IndexCastUIOp::create(builder, loc, index, value);
    else if (value.getType() != index)
      value = arith::IndexCastOp::create(builder, loc, index, value);
    if (coefficient != 1)
      value = arith::MulIOp::create(builder, loc, value, number(coefficient));
    add(value);
  }
  if (constant != 0 || !sum)
    add(number(constant));
  return sum;
}

/// The largest number in a form. Keeping it small keeps `int64_t` exact.
static int64_t magnitudeOf(const LinearForm &form) {
  int64_t largest = std::abs(form.constant);
  for (const LinearForm::Term &term : form.terms)
    largest = std::max(largest, std::abs(term.coefficient));
  return largest;
}
constexpr int64_t kLargestNumber = int64_t(1) << 44;

static bool isWide(Type type) {
  return type.isIndex() || type.getIntOrFloatBitWidth() >= 64;
}

bool FormEvaluator::fits(const LinearForm &form, Interval allowed) {
  Interval bounds = interval(form);
  if (allowed.contains(bounds))
    return true;
  // Counters fit 32 bits with room to spare, whatever bounds them at run time.
  if (allowed.max >= INT32_MAX && bounds.min >= allowed.min &&
      form.terms.size() == 1 && form.terms[0].coefficient == 1 &&
      form.constant < INT16_MAX && loopOfCounter(form.terms[0].atom))
    return true;
  return at && isWithin(form, allowed, at);
}

std::optional<LinearForm> FormEvaluator::decomposeCast(Operation *op) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  LinearForm source = form(op->getOperand(0));
  bool isUnsigned = isa<arith::ExtUIOp, arith::IndexCastUIOp>(op);
  if (from.isInteger(1))
    return isUnsigned ? source : source * -1;
  if (isWide(from) && isWide(to))
    return source;
  if (from.isIndex() && to.isInteger(32) && source.terms.size() <= 1 &&
      llvm::all_of(
          source.terms,
          [](const LinearForm::Term &term) { return term.coefficient == 1; }) &&
      std::abs(source.constant) < INT16_MAX)
    return source;
  bool widens = isa<arith::ExtSIOp, arith::ExtUIOp>(op) || to.isIndex();
  if (widens && !isUnsigned)
    return source;
  if (fits(source, widens ? Interval{0, Interval::kInfinity} : rangeOfType(to)))
    return source;
  return std::nullopt;
}

std::optional<LinearForm> FormEvaluator::decompose(Operation *op) {
  if (auto subscript = dyn_cast<SubscriptOp>(op))
    return form(subscript.getIndex());
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op))
    return decomposeCast(op);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op))
    return std::nullopt;

  LinearForm left = form(op->getOperand(0)), right = form(op->getOperand(1));
  if (isa<arith::ShLIOp>(op)) {
    if (!right.isConstant() || right.constant < 0 || right.constant > 31)
      return std::nullopt;
    right = int64_t(1) << right.constant;
  }
  LinearForm result;
  if (isa<arith::AddIOp>(op)) {
    result = left + right;
  } else if (isa<arith::SubIOp>(op)) {
    result = left - right;
  } else {
    if (left.isConstant())
      std::swap(left, right);
    int64_t largest = 0;
    if (!right.isConstant() ||
        llvm::MulOverflow(magnitudeOf(left), right.constant, largest))
      return std::nullopt;
    result = left * right.constant;
  }
  Type type = op->getResult(0).getType();
  if (magnitudeOf(result) <= kLargestNumber &&
      (isWide(type) ||
       cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap() ||
       fits(result, rangeOfType(type))))
    return result;
  return std::nullopt;
}

LinearForm FormEvaluator::form(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !value.getType().isIntOrIndex())
    return LinearForm::atom(value);
  APInt number;
  if (matchPattern(value, m_ConstantInt(&number))) {
    if (number.getBitWidth() == 1)
      return number.isOne();
    if (number.abs().ule(kLargestNumber))
      return number.getSExtValue();
    return LinearForm::atom(value);
  }
  if (auto known = forms.find(value); known != forms.end())
    return known->second;
  LinearForm result = decompose(op).value_or(LinearForm::atom(value));
  return forms[value] = result;
}

scf::ForOp stencil::loopOfCounter(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}

LinearForm stencil::linearFormOf(Value value, Operation *at) {
  return FormEvaluator(at).form(value);
}
