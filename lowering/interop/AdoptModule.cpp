#include "dialects/stencil/Pointwise.h"
#include "lowering/interop/InteropPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

namespace stencil {
#define GEN_PASS_DEF_ADOPTMODULE
#include "lowering/interop/InteropPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static LogicalResult refuse(Location location, const Twine &problem,
                            const Twine &remedy) {
  InFlightDiagnostic error = emitError(location, problem);
  error.attachNote(location) << remedy;
  return error;
}

static FailureOr<func::FuncOp> findKernel(ModuleOp module) {
  func::FuncOp kernel;
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (function && function.isDeclaration())
      continue;
    if (!function || kernel)
      return refuse(op.getLoc(), "a module must hold one function and no more",
                    "inline helpers, and give each kernel a file of its own");
    kernel = function;
  }
  if (!kernel)
    return refuse(module.getLoc(), "no function here has a body",
                  "put the kernel in a 'func.func'");
  return kernel;
}

static bool isTimerCall(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call &&
         llvm::is_contained({"timer_start", "timer_end"}, call.getCallee());
}

static LogicalResult dropTimers(func::FuncOp kernel) {
  SmallVector<Operation *> calls;
  kernel.walk([&](Operation *op) {
    if (isTimerCall(op))
      calls.push_back(op);
  });
  if (calls.empty())
    return success();
  emitRemark(calls.front()->getLoc(), "the timer calls are dropped");

  llvm::BitVector timings(kernel.getNumArguments());
  for (Operation *call : llvm::reverse(calls)) {
    for (Operation *user : llvm::make_early_inc_range(call->getUsers())) {
      if (user->getName().getStringRef() != "llvm.store")
        return refuse(user->getLoc(),
                      "the kernel computes with a timer's value",
                      "measure the time on the host");
      Value pointer = user->getOperand(1);
      user->erase();
      if (pointer.use_empty() &&
          llvm::is_contained(kernel.getArguments(), pointer))
        timings.set(cast<BlockArgument>(pointer).getArgNumber());
    }
    call->erase();
  }
  return kernel.eraseArguments(timings);
}

/// Removes the ops that only restate a value.
static void forwardWrappers(func::FuncOp kernel) {
  kernel.walk([&](CastOp op) {
    if (llvm::is_contained(kernel.getArguments(), op.getField()) &&
        op.getField().hasOneUse())
      op.getFieldMutable().get().setType(op.getType());
  });
  kernel.walk([](Operation *op) {
    if (isa<StoreResultOp>(op) ||
        (isa<BufferOp, CastOp>(op) &&
         op->getOperand(0).getType() == op->getResult(0).getType())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(),
                                   kernel.getResultTypes()));
}

static void expandPower(math::FPowIOp power) {
  APInt exponent;
  if (!matchPattern(power.getRhs(), m_ConstantInt(&exponent)) ||
      !isa<FloatType>(power.getType()))
    return;
  ImplicitLocOpBuilder builder(power.getLoc(), power);
  Value one = arith::ConstantOp::create(
      builder, builder.getFloatAttr(power.getType(), 1));
  Value result = one, square = power.getLhs();
  for (APInt bits = exponent.abs(); !bits.isZero(); bits.lshrInPlace(1)) {
    if (bits[0])
      result = builder.createOrFold<arith::MulFOp>(square, result);
    if (!bits.isOne())
      square = builder.createOrFold<arith::MulFOp>(square, square);
  }
  if (exponent.isNegative())
    result = builder.createOrFold<arith::DivFOp>(one, result);
  power.replaceAllUsesWith(result);
  power.erase();
}

/// The `stencil.host_type` of a scalar; empty for any other type.
static std::string hostTypeOf(Type type) {
  if (type.isSignlessInteger(1))
    return "bool";
  if (type.isIndex())
    return "i64";
  for (unsigned bits : {8, 16, 32, 64})
    if (type.isSignlessInteger(bits))
      return "i" + std::to_string(bits);
  if (type.isF16() || type.isF32() || type.isF64())
    return "f" + std::to_string(type.getIntOrFloatBitWidth());
  return "";
}

static Type elementOf(Type type) {
  if (std::optional<Box> box = Box::of(type))
    return box->element;
  auto array = dyn_cast<MemRefType>(type);
  return array ? array.getElementType() : type;
}

static LogicalResult checkType(Value value) {
  Type type = value.getType();
  if (hostTypeOf(elementOf(type)).empty())
    return refuse(value.getLoc(), llvm::formatv("cannot translate {0}", type),
                  "use scalars, and fields of scalars");
  SmallVector<int64_t> shape;
  if (auto field = dyn_cast<FieldType>(type)) {
    if (!field.getBounds())
      return refuse(value.getLoc(), "this field has no bounds",
                    "write them in its type");
    shape = field.getBounds().getShape();
  } else if (auto array = dyn_cast<MemRefType>(type)) {
    if (!array.hasStaticShape() || !array.getLayout().isIdentity() ||
        array.getMemorySpace())
      return refuse(value.getLoc(), llvm::formatv("cannot translate {0}", type),
                    "give it a static shape and the default layout");
    shape.assign(array.getShape());
  }
  int64_t points = 1;
  for (int64_t extent : shape)
    if (llvm::MulOverflow(points, extent, points) || !llvm::isInt<32>(points))
      return refuse(value.getLoc(), "this array has 2^31 points or more",
                    "make the grid smaller");
  return success();
}

static LogicalResult checkOp(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) &&
      !isa<AccessOp, AllocOp, ApplyOp, IndexOp, LoadOp, ReturnOp, StoreOp,
           func::ReturnOp, memref::AllocOp, memref::AllocaOp, memref::LoadOp,
           memref::StoreOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
           scf::WhileOp, scf::YieldOp>(op))
    return refuse(op->getLoc(),
                  "cannot translate '" + op->getName().getStringRef() + "'",
                  "write the kernel with stencil, arith, math and scf ops");
  for (Value result : op->getResults())
    if (failed(checkType(result)))
      return failure();

  bool inApply = op->getParentOfType<ApplyOp>() != nullptr;
  if (inApply && isa<AllocOp, LoadOp, StoreOp, memref::StoreOp>(op))
    return refuse(op->getLoc(), "an apply cannot hold this memory operation",
                  "read with 'stencil.access', and return what it computes");
  if (isa<AccessOp, ApplyOp, LoadOp, StoreOp>(op))
    return success();
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (isa<TempType>(operand.getType()) ||
        (inApply && isa<FieldType>(operand.getType())))
      return refuse(op->getLoc(), "a stencil's input passes through this op",
                    "store it in a field, and pass that on outside the apply");
    if (isa_and_present<AllocOp>(source) &&
        !isa<func::FuncOp>(source->getParentOp()))
      return refuse(op->getLoc(), "a temporary field leaves its scope",
                    "allocate it at the top of the function");
  }
  return success();
}

static LogicalResult check(func::FuncOp kernel) {
  for (Value argument : kernel.getArguments()) {
    if (isa<TempType>(argument.getType()))
      return refuse(argument.getLoc(), "an argument cannot be a temp",
                    "pass a field, and load it");
    if (failed(checkType(argument)))
      return failure();
  }
  return failure(kernel.getBody()
                     .walk<WalkOrder::PreOrder>(
                         [](Operation *op) { return WalkResult(checkOp(op)); })
                     .wasInterrupted());
}

/// Adds what the imported stage says of an argument or a result, if missing.
static DictionaryAttr describe(DictionaryAttr given, const Twine &name,
                               StringRef hostType, Builder builder) {
  NamedAttrList all(given);
  if (!all.get(attr::kName)) {
    auto kept = dyn_cast_or_null<StringAttr>(all.get("llvm.name"));
    all.set(attr::kName, kept ? kept : builder.getStringAttr(name));
  }
  if (!all.get(attr::kHostType))
    all.set(attr::kHostType, builder.getStringAttr(hostType));
  all.erase("llvm.name");
  return all.getDictionary(builder.getContext());
}

static void describeInterface(func::FuncOp kernel) {
  Builder builder(kernel);
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes()))
    kernel.setArgAttrs(i, describe(kernel.getArgAttrDict(i), "arg" + Twine(i),
                                   hostTypeOf(elementOf(type)), builder));
  for (auto [i, type] : llvm::enumerate(kernel.getResultTypes()))
    kernel.setResultAttrs(
        i, describe(kernel.getResultAttrDict(i), "result" + Twine(i),
                    type.isIntOrIndexOrFloat() ? hostTypeOf(type) : "buffer",
                    builder));
}

namespace {

struct AdoptModule : stencil::impl::AdoptModuleBase<AdoptModule> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> kernel = findKernel(getOperation());
    if (failed(kernel) || failed(dropTimers(*kernel)))
      return signalPassFailure();
    forwardWrappers(*kernel);
    if (failed(check(*kernel)))
      return signalPassFailure();
    kernel->walk(expandPower);
    describeInterface(*kernel);
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps()))
      if (&op != *kernel)
        op.erase();
  }
};

} // namespace
