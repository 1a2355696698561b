#include "test/unit/normalise/Execution.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/Pipeline.h"
#include "lowering/analysis/Dependence.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace stencil;

/// The words of the array in which a run leaves its outcome.
enum Word { kFailedCheck, kLeftBounds, kFirstResult };

std::unique_ptr<MLIRContext> stencil::createExecutionContext() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  DialectRegistry registry;
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->loadAllAvailableDialects();
  return context;
}

static Value toWord(ImplicitLocOpBuilder &builder, Value value) {
  Type word = builder.getI64Type();
  if (isa<MemRefType>(value.getType()))
    value = memref::ExtractAlignedPointerAsIndexOp::create(builder, value);
  if (value.getType().isIndex())
    return arith::IndexCastOp::create(builder, word, value);
  if (value.getType().isInteger())
    return value.getType() == word
               ? value
               : arith::ExtSIOp::create(builder, word, value);
  if (!value.getType().isF64())
    value = arith::ExtFOp::create(builder, builder.getF64Type(), value);
  return arith::BitcastOp::create(builder, word, value);
}

/// Makes `kernel` write its outcome to one more argument.
static void instrument(func::FuncOp kernel) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
  Value outcome = kernel.front().addArgument(
      MemRefType::get({ShapedType::kDynamic}, builder.getI64Type()),
      kernel.getLoc());
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto flagUnless = [&](Value holds, int64_t word) {
    Value old = memref::LoadOp::create(builder, outcome, number(word));
    Value one = arith::ConstantIntOp::create(builder, 1, 64);
    memref::StoreOp::create(builder,
                            arith::SelectOp::create(builder, holds, old, one),
                            outcome, number(word));
  };
  for (Access access : accessesIn(kernel)) {
    builder.setInsertionPoint(access.operation());
    for (auto [index, extent] :
         llvm::zip(access.indices(), access.type().getShape()))
      if (ShapedType::isStatic(extent))
        flagUnless(arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                                         index, number(extent)),
                   kLeftBounds);
  }
  kernel.walk([&](Operation *op) {
    builder.setInsertionPoint(op);
    if (auto subscript = dyn_cast<SubscriptOp>(op)) {
      subscript.replaceAllUsesWith(subscript.getIndex());
      op->erase();
    } else if (auto check = dyn_cast<RequireOp>(op)) {
      flagUnless(check.getCondition(), kFailedCheck);
      op->erase();
    } else if (isa<func::ReturnOp>(op)) {
      for (auto [position, result] : llvm::enumerate(op->getOperands()))
        memref::StoreOp::create(builder, toWord(builder, result), outcome,
                                number(kFirstResult + position));
      op->setOperands({});
    }
  });
  kernel.setName("kernel");
  kernel.setType(
      builder.getFunctionType(kernel.front().getArgumentTypes(), {}));
  kernel.removeArgAttrsAttr();
  kernel.removeResAttrsAttr();
}

Executable::Executable(ModuleOp original) {
  OwningOpRef<ModuleOp> module = original.clone();
  func::FuncOp kernel = *module->getOps<func::FuncOp>().begin();
  type = kernel.getFunctionType();
  instrument(kernel);
  // The conversions skip blocks that are never reached.
  IRRewriter rewriter(kernel);
  (void)eraseUnreachableBlocks(rewriter, kernel->getRegions());
  PassManager passes(original.getContext());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createFinalizeMemRefToLLVMConversionPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createUBToLLVMConversionPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  if (failed(passes.run(*module)))
    llvm::reportFatalInternalError("the kernel cannot be lowered to LLVM");
  ExecutionEngineOptions options;
  options.jitCodeGenOptLevel = llvm::CodeGenOptLevel::None;
  options.enablePerfNotificationListener = false;
  engine = llvm::cantFail(ExecutionEngine::create(*module, options));
}

Executable::~Executable() = default;

/// Appends the fields of a memref descriptor.
static void describe(std::vector<int64_t> &fields, int64_t address,
                     ArrayRef<int64_t> shape) {
  fields.insert(fields.end(), {address, address, 0});
  llvm::append_range(fields, shape);
  for (size_t axis = 1; axis <= shape.size(); ++axis)
    fields.push_back(ShapedType::getNumElements(shape.drop_front(axis)));
}

Outcome Executable::run(ArrayRef<int64_t> words) const {
  std::vector<int64_t> fields, outcome(kFirstResult + type.getNumResults());
  for (auto [input, word] : llvm::zip_equal(type.getInputs(), words)) {
    if (auto array = dyn_cast<MemRefType>(input))
      describe(fields, word, array.getShape());
    else
      fields.push_back(word);
  }
  describe(fields, reinterpret_cast<int64_t>(outcome.data()), 0);
  SmallVector<void *> arguments(llvm::make_pointer_range(fields));
  llvm::cantFail(engine->invokePacked("kernel", arguments));
  return {{outcome.begin() + kFirstResult, outcome.end()},
          outcome[kFailedCheck] != 0,
          outcome[kLeftBounds] != 0};
}
