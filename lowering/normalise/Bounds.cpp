#include "lowering/normalise/Bounds.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Sizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace stencil;
using enum arith::CmpIPredicate;

CheckBuilder::CheckBuilder(Operation *op, const LoopRoles &roles)
    : IndexBuilder(op), op(op), nest(roles.nestAround(op)) {
  if (nest)
    setInsertionPoint(nest);
}

Value CheckBuilder::compute(LinearForm form) {
  if (nest)
    for (LinearForm::Term &term : form.terms)
      term.atom = hoist(*this, term.atom, nest);
  return build(form);
}

void CheckBuilder::requireWithin(Value value, Interval allowed,
                                 const Twine &message) {
  Value holds = truth(true);
  if (allowed.min > INT32_MIN)
    holds = compare(sge, value, number(allowed.min));
  if (allowed.max < INT32_MAX)
    holds = both(holds, compare(sle, value, number(allowed.max)));
  require(holds, message);
}

void CheckBuilder::require(Value holds, const Twine &message) {
  for (Operation *inner = op; nest && inner != nest;
       inner = inner->getParentOp()) {
    if (auto loop = dyn_cast<scf::ForOp>(inner->getParentOp());
        loop && isHoistable(loop.getLowerBound(), nest) &&
        isHoistable(loop.getUpperBound(), nest)) {
      Value lower = hoist(*this, loop.getLowerBound(), nest);
      Value isEmpty =
          compare(sge, lower, hoist(*this, loop.getUpperBound(), nest));
      holds = createOrFold<arith::OrIOp>(holds, isEmpty);
    }
    auto guard = dyn_cast<scf::IfOp>(inner->getParentOp());
    if (!guard)
      continue;
    bool isThen = inner->getBlock() == guard.thenBlock();
    for (Value condition : isThen ? conjunctsOf(guard.getCondition())
                                  : SmallVector<Value>{guard.getCondition()}) {
      if (!isHoistable(condition, nest))
        continue;
      Value taken = hoist(*this, condition, nest);
      holds = createOrFold<arith::OrIOp>(holds, isThen ? negate(taken) : taken);
    }
  }
  RequireOp::create(*this, holds, message.str());
}

bool stencil::readsData(ValueRange values) {
  return llvm::any_of(sliceOf(values, Through::Bounds), [](Value value) {
    return value.getDefiningOp<memref::LoadOp>();
  });
}

LogicalResult stencil::refuseUnbounded(Access access, const LinearForm &index,
                                       const LoopRoles &roles) {
  SmallVector<Value> atoms = atomsOf(index);
  SmallVector<BlockArgument> arguments = limitingArguments(access, atoms);
  std::string array = nameOf(access.buffer());
  bool isIndirect = readsData(atoms);
  if (!isIndirect && !arguments.empty())
    return refuseUnfixed(access->getLoc(), "the extent of " + array, arguments);
  InFlightDiagnostic error = emitError(access->getLoc());
  error << "this index of " << array
        << (isIndirect ? " is data-dependent" : " is not affine")
        << ", and nothing shows how far the array reaches";
  error.attachNote() << "clamp the index to the array's bounds, or declare the "
                        "array with its size";
  return error;
}

/// Whether only the running program can tell the values of `form` at `access`.
static bool isRunTime(const LinearForm &form, Access access,
                      const LoopRoles &roles) {
  Operation *nest = roles.nestAround(access.operation());
  Operation *control = nest ? nest : access.operation();
  return !form.isConstant() &&
         (control->getParentOfType<scf::IfOp>() ||
          llvm::any_of(
              sliceOf(atomsOf(form), Through::Everything), [](Value value) {
                return isa<BlockArgument>(value)
                           ? !loopOfCounter(value)
                           : isa<memref::LoadOp, arith::FPToSIOp,
                                 arith::FPToUIOp>(value.getDefiningOp());
              }));
}

/// Whether the solver cannot tell all that `value` may be from its operands.
static bool isOpaque(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return !loopOfCounter(value) &&
           !isa<func::FuncOp>(value.getParentBlock()->getParentOp());
  if (isa<memref::LoadOp, LoopLikeOpInterface, arith::FPToSIOp, arith::FPToUIOp,
          arith::CmpFOp>(op))
    return true;
  return isa<arith::MulIOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
             arith::RemUIOp, arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) &&
         !value.getType().isInteger(1) && !constantOf(op->getOperand(1));
}

/// Whether something that differs from point to point, and that only the
/// running program knows, may keep `index` in bounds.
static bool isUpToEachPoint(const LinearForm &index, Access access,
                            const LoopRoles &roles) {
  SmallVector<Value> deciding = atomsOf(index);
  Operation *nest = roles.nestAround(access.operation());
  for (Operation *op = access.operation(); nest && op != nest;) {
    op = op->getParentOp();
    if (isa<scf::IfOp>(op))
      deciding.push_back(op->getOperand(0));
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      deciding.push_back(loop.getInductionVar());
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      deciding.push_back(loop.getConditionOp().getCondition());
  }
  return llvm::any_of(sliceOf(deciding, Through::Everything), [&](Value value) {
    return isOpaque(value) && roles.varies(value);
  });
}

static std::string outside(const Twine &what, Interval allowed) {
  return llvm::formatv("{0} is outside {1} to {2}", what.str(), allowed.min,
                       allowed.max);
}

/// Checks `index` where the access stands, and gives a harmless one.
static LinearForm checkInPlace(Access access, const LinearForm &index,
                               Interval allowed, const Twine &message) {
  IndexBuilder builder(access.operation());
  Value value = builder.build(index);
  Value harmless = builder.clamp(value, allowed);
  RequireOp::create(builder, builder.compare(eq, value, harmless),
                    message.str());
  return LinearForm::atom(harmless);
}

/// The same for an index that differs from point to point. If it only follows a
/// loop whose bounds are data, such as the depth of a sea floor, those are
/// checked and clamped instead, so that the loop can still be a vector.
static LinearForm checkAtEachPoint(Access access, const LinearForm &index,
                                   Interval allowed, const Twine &message,
                                   const LoopRoles &roles) {
  auto loop = dyn_cast<scf::ForOp>(access->getParentOp());
  LinearForm gap =
      loop ? index - LinearForm::atom(loop.getInductionVar()) : index;
  if (!loop || !gap.isConstant() || constantOf(loop.getStep()) != 1 ||
      llvm::none_of(loop->getOperands().take_front(2),
                    [&](Value bound) { return roles.varies(bound); }))
    return checkInPlace(access, index, allowed, message);
  IndexBuilder builder(loop);
  Value lower = builder.build(linearFormOf(loop.getLowerBound()));
  Value upper = builder.build(linearFormOf(loop.getUpperBound()));
  Interval ends{allowed.min - gap.constant, allowed.max - gap.constant + 1};
  Value fits =
      builder.both(builder.compare(sge, lower, builder.number(ends.min)),
                   builder.compare(sle, upper, builder.number(ends.max)));
  RequireOp::create(builder,
                    builder.createOrFold<arith::OrIOp>(
                        fits, builder.compare(sge, lower, upper)),
                    message.str());
  Type type = loop.getInductionVar().getType();
  loop.setLowerBound(builder.convert(builder.clamp(lower, ends), type));
  loop.setUpperBound(builder.convert(builder.clamp(upper, ends), type));
  return index;
}

/// Clamps `form` to `room` in whole strides, so that the stride is still
/// visible afterwards. For `saved[k * n + i]` it clamps `k`, and not `k * n`.
static LinearForm clampSteps(CheckBuilder &control, const LinearForm &form,
                             Interval room) {
  int64_t stride = 0;
  for (const LinearForm::Term &term : form.terms)
    stride = std::gcd(stride, term.coefficient);
  Interval allowed = Interval::empty();
  if (stride > 1)
    allowed = {llvm::divideCeilSigned(room.min - form.constant, stride),
               llvm::divideFloorSigned(room.max - form.constant, stride)};
  if (allowed.isEmpty())
    return LinearForm::atom(control.clamp(control.compute(form), room));
  LinearForm steps = form - form.constant;
  for (LinearForm::Term &term : steps.terms)
    term.coefficient /= stride;
  return LinearForm::atom(control.clamp(control.compute(steps), allowed)) *
             stride +
         form.constant;
}

FailureOr<LinearForm> stencil::confine(Access access, const LinearForm &index,
                                       Interval allowed, const Twine &what,
                                       const LoopRoles &roles,
                                       StringRef advice) {
  Operation *at = access.operation();
  if (isWithin(index, allowed, at))
    return index;
  std::string message = outside(what, allowed) + advice.str();
  LinearForm varying, uniform = index.constant;
  for (auto [atom, coefficient] : index.terms)
    (roles.varies(atom) ? varying : uniform) +=
        LinearForm::atom(atom) * coefficient;
  Interval spread = rangeOf(varying, at), range = rangeOf(index, at);
  bool fits = spread.isBounded() && spread.size() <= allowed.size();
  if (!varying.isConstant() && !range.intersect(allowed).isEmpty() &&
      !(fits && isRunTime(uniform, access, roles)) &&
      (isUpToEachPoint(varying, access, roles) ||
       (!fits && readsData(atomsOf(varying)))))
    return checkAtEachPoint(access, index, allowed, message, roles);
  if (!spread.isBounded() ||
      (!fits && !argumentsOf(atomsOf(varying), Through::Bounds).empty()))
    return refuseUnbounded(access, varying, roles);
  // Only the run knows the sign of `(j + shift) % n`, or an element of a short
  // list, which has become an argument.
  if (!fits && !range.intersect(allowed).isEmpty() &&
      (!argumentsOf(atomsOf(varying), Through::Everything).empty() ||
       llvm::any_of(sliceOf(atomsOf(varying), Through::Everything), isOpaque)))
    return checkAtEachPoint(access, index, allowed, message, roles);

  if (spread.size() > allowed.size() || !isRunTime(uniform, access, roles)) {
    InFlightDiagnostic error = emitError(at->getLoc());
    error << "this access is out of bounds: " << what;
    if (range.isBounded())
      error << " reaches " << (range.max > allowed.max ? range.max : range.min)
            << ",";
    else
      error << " goes";
    error << " outside " << allowed.min << " to " << allowed.max;
    error.attachNote() << "shorten the loop, or put the access under a "
                          "condition on its index";
    return error;
  }

  // A guard that ties the two parts together may settle one side already.
  Interval room{allowed.min - spread.min, allowed.max - spread.max};
  bool isTied = !varying.isConstant();
  if (isTied && range.min >= allowed.min)
    room.min = allowed.min - spread.max;
  if (isTied && range.max <= allowed.max)
    room.max = allowed.max - spread.min;
  CheckBuilder control(at, roles);
  Value value = control.compute(uniform);
  Interval needed = room;
  if (isTied && range.min >= allowed.min)
    needed.min = INT32_MIN;
  if (isTied && range.max <= allowed.max)
    needed.max = INT32_MAX;
  control.requireWithin(value, needed, message);
  LinearForm harmless = varying + clampSteps(control, uniform, room);
  if (isWithin(harmless, allowed, at))
    return harmless;
  IndexBuilder builder(at);
  return LinearForm::atom(builder.clamp(builder.build(harmless), allowed));
}

/// Whether a branch round `access` compares the size of `value`.
static bool isGuarded(Value value, Access access) {
  for (auto guard = access->getParentOfType<scf::IfOp>(); guard;
       guard = guard->getParentOfType<scf::IfOp>())
    for (Value part : sliceOf(guard.getCondition(), Through::Everything))
      if (auto test = part.getDefiningOp<arith::CmpIOp>();
          test && test.getPredicate() > ne &&
          sliceOf(test->getOperands(), Through::Sums).contains(value))
        return true;
  return false;
}

/// A remainder that is checked not to be negative. Unlike a clamp, this keeps
/// `t % 3` and `(t + 1) % 3` apart whatever `t` is.
static Value naturalRemainder(Access access, arith::RemSIOp remainder,
                              const LoopRoles &roles) {
  int64_t divisor = constantOf(remainder.getRhs()).value_or(0);
  LinearForm form = LinearForm::atom(remainder);
  if (divisor <= 0 || isWithin(form, {0, divisor}, access.operation()))
    return nullptr;
  CheckBuilder control(access.operation(), roles);
  Value value = control.compute(form);
  control.requireWithin(value, {0, Interval::kInfinity},
                        "a remainder in an index of " +
                            nameOf(access.buffer()) + " is negative");
  // A guard on a listed place must still bound the index.
  if (readsData(remainder.getLhs()) || isGuarded(remainder, access))
    return control.clamp(value, {0, divisor - 1});
  return arith::RemUIOp::create(
      control, control.build(LinearForm::atom(value) + divisor),
      control.number(divisor));
}

/// A choice among constants, as their least plus a multiple of their spacing.
static Value spacedChoice(Access access, Value choice, const LoopRoles &roles) {
  SmallVector<int64_t> values;
  for (Value root : rootsOf(choice)) {
    if (!constantOf(root))
      return nullptr;
    values.push_back(*constantOf(root));
  }
  auto [least, most] = std::ranges::minmax(values);
  int64_t spacing = 0;
  for (int64_t value : values)
    spacing = std::gcd(spacing, value - least);
  CheckBuilder control(access.operation(), roles);
  if (spacing == 0)
    return control.number(least);
  auto select = choice.getDefiningOp<arith::SelectOp>();
  if (select && constantOf(select.getTrueValue()) &&
      constantOf(select.getFalseValue()))
    return control.compute(LinearForm::atom(select.getCondition()) *
                               (values[0] - values[1]) +
                           values[1]);
  Value steps = arith::DivUIOp::create(
      control, control.compute(LinearForm::atom(choice) - least),
      control.number(spacing));
  steps = arith::RemUIOp::create(control, steps,
                                 control.number((most - least) / spacing + 1));
  return control.build(LinearForm::atom(steps) * spacing + least);
}

void stencil::hoistQuotients(func::FuncOp kernel, const LoopRoles &roles) {
  kernel.walk([&](Operation *op) {
    if (!isa<arith::DivSIOp, arith::DivUIOp>(op) || isPure(op))
      return;
    Operation *nest = roles.nestAround(op);
    if (!nest ||
        llvm::any_of(op->getOperands(),
                     [&](Value part) { return roles.varies(part); }) ||
        !formsAddress(op->getResult(0), nest))
      return;
    CheckBuilder control(op, roles);
    Value divisor = hoist(control, op->getOperand(1), nest);
    op->setOperands(
        {hoist(control, op->getOperand(0), nest),
         arith::MaxUIOp::create(
             control, divisor,
             control.convert(control.number(1), divisor.getType()))});
    op->moveBefore(nest);
  });
}

static void boundColouredStart(scf::ForOp loop, const LoopRoles &roles) {
  LinearForm start = linearFormOf(loop.getLowerBound());
  auto remainder = start.terms.size() == 1 && start.terms[0].coefficient == 1
                       ? start.terms[0].atom.getDefiningOp<arith::RemSIOp>()
                       : nullptr;
  std::optional<int64_t> step = constantOf(loop.getStep());
  if (!remainder || !step || constantOf(remainder.getRhs()) != step ||
      start.constant >= *step)
    return;
  LinearForm place, colour = linearFormOf(remainder.getLhs());
  for (auto [atom, coefficient] : colour.terms)
    if (roles.varies(atom))
      place += LinearForm::atom(atom) * coefficient;
    else if (coefficient < 0)
      return;
  colour = colour - place;
  Interval places = rangeOf(place, loop);
  if (places.isEmpty() || !places.isBounded() ||
      rangeOf(colour, loop).min > INT32_MIN / 2)
    return;

  CheckBuilder control(loop, roles);
  Value least = control.compute(colour + places.min);
  control.requireWithin(least, {0, Interval::kInfinity},
                        "the remainder at the start of this loop is negative");
  Value first = arith::RemUIOp::create(control, least, control.number(*step));
  IndexBuilder builder(loop);
  Value natural = arith::RemSIOp::create(
      builder, builder.build(place - places.min + LinearForm::atom(first)),
      builder.number(*step));
  loop.setLowerBound(
      builder.convert(builder.build(LinearForm::atom(natural) + start.constant),
                      loop.getLowerBound().getType()));
}

void stencil::boundColouredStarts(func::FuncOp kernel, const LoopRoles &roles) {
  kernel.walk([&](scf::ForOp loop) {
    if (roles.isGrid(loop))
      boundColouredStart(loop, roles);
  });
}

static void replaceInAddress(Access access, Value old, Value replacement) {
  IndexBuilder builder(access.operation());
  IRMapping mapping;
  mapping.map(old, builder.convert(replacement, old.getType()));
  for (auto [axis, index] : llvm::enumerate(access.indices()))
    access.setIndex(axis, substitute(builder, index, mapping));
}

static void boundControlValues(Access access, const LoopRoles &roles) {
  SetVector<Value> atoms;
  for (Value index : access.indices())
    atoms.insert_range(atomsOf(linearFormOf(index, access.operation())));
  for (Value atom : atoms) {
    if (atom.getType().isInteger(1) || roles.varies(atom))
      continue;
    Value bounded;
    if (auto remainder = atom.getDefiningOp<arith::RemSIOp>())
      bounded = naturalRemainder(access, remainder, roles);
    else if (!sourcesOf(atom).empty())
      bounded = spacedChoice(access, atom, roles);
    if (bounded)
      replaceInAddress(access, atom, bounded);
  }
}

/// In a flat address, takes a term that the data chooses to stay within one
/// step of the next larger stride, as `level` in `q[column * nz + level]`.
static void boundDataTerms(Access access, const LoopRoles &roles) {
  Value address = access.indices().back();
  LinearForm form = linearFormOf(address, access.operation());
  for (auto [atom, stride] : form.terms) {
    int64_t row = 0;
    for (const LinearForm::Term &other : form.terms)
      if (int64_t size = std::abs(other.coefficient);
          size > stride && (row == 0 || size < row))
        row = size;
    if (stride < 0 || row == 0 || row % stride != 0 || !roles.varies(atom) ||
        !readsData(atom) || rangeOf(atom, access.operation()).isBounded())
      continue;
    // The constant holds a small offset along each axis.
    int64_t extent = row / stride;
    int64_t steps = llvm::divideFloorSigned(form.constant + stride / 2, stride);
    int64_t offset = llvm::mod(steps + extent / 2, extent) - extent / 2;
    LinearForm index = checkInPlace(
        access, LinearForm::atom(atom) + offset, {0, extent - 1},
        outside("an index of " + nameOf(access.buffer()), {0, extent - 1}));
    replaceInAddress(access, atom,
                     IndexBuilder(access.operation()).build(index - offset));
  }
}

namespace {
/// The terms of a point's flat address that have one stride.
struct AddressAxis {
  LinearForm terms;
  /// The terms that only the run knows: all, those that the list's counter
  /// chooses, and those that a window's counter chooses.
  int64_t places = 0, ofPoint = 0, ofWindow = 0;
  /// One of them that is added.
  Value place;

  /// A flat offset would be a term that the next axis out has no match for.
  bool isCoordinateIn(const AddressAxis &outer) const {
    return place && places <= outer.places && ofPoint <= outer.ofPoint &&
           ofWindow <= outer.ofWindow;
  }
};
} // namespace

static std::map<int64_t, AddressAxis> axesOf(const LinearForm &address,
                                             scf::ForOp list) {
  std::map<int64_t, AddressAxis> axes;
  for (auto [atom, coefficient] : address.terms) {
    AddressAxis &axis = axes[std::abs(coefficient)];
    axis.terms += LinearForm::atom(atom) * (coefficient > 0 ? 1 : -1);
    if (loopOfCounter(atom) ||
        (!readsData(atom) && argumentsOf(atom, Through::Sums).empty()))
      continue;
    SmallVector<scf::ForOp> counters = countersOf(atom, Through::Everything);
    ++axis.places;
    if (llvm::is_contained(counters, list))
      ++axis.ofPoint;
    else if (llvm::any_of(counters, [&](scf::ForOp loop) {
               return list->isProperAncestor(loop);
             }))
      ++axis.ofWindow;
    if (coefficient > 0 && !axis.place)
      axis.place = atom;
  }
  return axes;
}

void stencil::boundListedPlace(Access access, scf::ForOp list) {
  Operation *at = access.operation();
  LinearForm form = linearFormOf(access.indices().back(), at);
  std::map<int64_t, AddressAxis> axes = axesOf(form, list);
  if (axes.empty() ||
      llvm::any_of(declaredAxesOf(access.indices().back()),
                   [](DeclaredAxis axis) { return axis.stride != 1; }) ||
      llvm::any_of(axes, [&](const auto &outer) {
        return llvm::any_of(axes, [&](const auto &inner) {
          return inner.first < outer.first && outer.first % inner.first != 0;
        });
      }))
    return;
  // What is left of the constant, in steps of the present axis.
  int64_t steps = llvm::divideFloorSigned(form.constant, axes.begin()->first);
  for (auto [inner, outer] : llvm::zip(axes, llvm::drop_begin(axes))) {
    const AddressAxis &axis = inner.second;
    int64_t extent = outer.first / inner.first;
    Interval range = rangeOf(axis.terms, at);
    bool fits = !range.isEmpty() && range.isBounded() && range.size() <= extent;
    int64_t least = fits ? range.min : extent / 2;
    int64_t offset = llvm::mod(steps + least, extent) - least;
    steps = (steps - offset) / extent;
    if (fits && range.max + offset < extent)
      continue;
    // A large offset might as well be one from the next row.
    if (!axis.isCoordinateIn(outer.second) || std::abs(offset) > extent / 3)
      return;
    LinearForm index = axis.terms + offset;
    LinearForm harmless = checkInPlace(
        access, index, {0, extent - 1},
        outside("an index of " + nameOf(access.buffer()), {0, extent - 1}));
    replaceInAddress(
        access, axis.place,
        IndexBuilder(at).build(harmless - index.substitute(axis.place, 0)));
  }
}

LogicalResult stencil::boundAddress(Access access, const LoopRoles &roles) {
  boundControlValues(access, roles);
  SmallVector<DeclaredAxis> declared = declaredAxesOf(access.indices().back());
  if (declared.size() <= 1 && llvm::all_of(declared, [](DeclaredAxis axis) {
        return axis.stride == 1;
      }))
    boundDataTerms(access, roles);
  for (DeclaredAxis axis : declaredAxesOf(access.indices().back())) {
    if (!axis.isDirect)
      continue;
    std::optional<int64_t> extent = constantOf(axis.subscript.getExtent());
    if (!extent) {
      InFlightDiagnostic error = emitError(access->getLoc())
                                 << "an extent of " << nameOf(access.buffer())
                                 << " changes as the region runs";
      error.attachNote() << "declare the array with its largest extents";
      return error;
    }
    LinearForm index = linearFormOf(axis.subscript, access.operation());
    if (isWithin(index, {0, *extent - 1}, access.operation()))
      continue;
    FailureOr<LinearForm> confined =
        confine(access, index, {0, *extent - 1},
                "a subscript of " + nameOf(access.buffer()), roles);
    if (failed(confined))
      return failure();
    IndexBuilder builder(access.operation());
    Value value = builder.build(*confined);
    replaceInAddress(access, axis.subscript,
                     SubscriptOp::create(builder, value.getType(), value,
                                         builder.number(*extent)));
  }
  return success();
}
