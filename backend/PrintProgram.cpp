// pe.csl: the code that every PE runs, under the names that the IR gives it.
#include "backend/Text.h"
#include "dialects/csl/library/Rounds.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace stencil;
using llvm::formatv;

namespace {
class ProgramPrinter {
public:
  FailureOr<std::string> print(ModuleOp module);

private:
  template <typename... Parts> void line(const char *format, Parts &&...parts) {
    out.append(2 * depth, ' ');
    out += formatv(format, std::forward<Parts>(parts)...);
    out += '\n';
  }
  void printHeader(csl::LayoutOp layout);
  void printGlobal(memref::GlobalOp global);
  void printExports(ModuleOp module);
  void printFunction(func::FuncOp function);
  void printBlock(Block &block, ValueRange assigned = {});
  void printOp(Operation *op);
  void printValue(Operation *op);
  void printFor(scf::ForOp loop);
  void printWhile(scf::WhileOp loop);
  void printIf(scf::IfOp branch);

  std::string adoptName(Value value);
  void declare(Value variable, Value initial);
  void assign(ValueRange variables, Operation *terminator);
  const std::string &text(Value value) { return expressions.at(value).text; }
  SmallVector<Expression> operandsOf(Operation *op) {
    return llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return expressions.at(value); });
  }
  std::string argumentsOf(Operation *op);

  std::string out;
  unsigned depth = 0;
  DenseMap<Value, Expression> expressions;
  bool failed = false;
};
} // namespace

/// Empty if there is none.
static StringRef nameAt(Operation *op, unsigned position) {
  auto names = op->getAttrOfType<ArrayAttr>(csl::kNamesAttr);
  return names ? cast<StringAttr>(names[position]).strref() : "";
}

static StringRef nameOf(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    return nameAt(result.getOwner(), result.getResultNumber());
  Region *home = value.getParentRegion();
  Operation *op = home->getParentOp();
  unsigned position = op->getNumResults();
  for (Region &region : op->getRegions().take_front(home->getRegionNumber()))
    position += region.getNumArguments();
  return nameAt(op, position + cast<BlockArgument>(value).getArgNumber());
}

std::string ProgramPrinter::adoptName(Value value) {
  std::string name = nameOf(value).str();
  if (name.empty()) {
    emitError(value.getLoc(), "this has no name in CSL");
    failed = true;
  }
  expressions[value] = {name};
  return name;
}

void ProgramPrinter::declare(Value variable, Value initial) {
  std::string value = initial ? " = " + text(initial) : "";
  line("var {0}: {1}{2};", adoptName(variable), typeNameOf(variable.getType()),
       value);
}

/// Sets `variables` to the last operands of `terminator`.
void ProgramPrinter::assign(ValueRange variables, Operation *terminator) {
  SmallVector<std::string> sources;
  for (OpOperand &use :
       terminator->getOpOperands().take_back(variables.size())) {
    sources.push_back(text(use.get()));
    StringRef copy = nameAt(terminator, use.getOperandNumber());
    if (!copy.empty())
      line("const {0}: {1} = {2};", copy, typeNameOf(use.get().getType()),
           std::exchange(sources.back(), copy.str()));
  }
  for (auto [variable, source] : llvm::zip_equal(variables, sources))
    if (source != text(variable))
      line("{0} = {1};", text(variable), source);
}

std::string ProgramPrinter::argumentsOf(Operation *op) {
  return llvm::join(llvm::map_range(op->getOperands(),
                                    [&](Value value) -> std::string {
                                      // @mov16 and @mov32 take either
                                      // signedness, so a literal is typed.
                                      if (isa<csl::BuiltinOp>(op) &&
                                          isa<IntegerType>(value.getType()) &&
                                          expressions.at(value).isLiteral)
                                        return formatv(
                                            "@as({0}, {1})",
                                            typeNameOf(value.getType()),
                                            text(value));
                                      return passedAs(value, text(value));
                                    }),
                    ", ");
}

void ProgramPrinter::printValue(Operation *op) {
  std::optional<Expression> expression = expressionOf(op, operandsOf(op));
  if (!expression) {
    op->emitOpError("has no form in CSL");
    failed = true;
    return;
  }
  Value value = op->getResult(0);
  if (nameOf(value).empty())
    expressions[value] = *expression;
  else if (isa<csl::DsdOp, csl::DsrOp>(op))
    line("const {0} = {1};", adoptName(value), expression->text);
  else
    line("const {0}: {1} = {2};", adoptName(value), typeNameOf(value.getType()),
         expression->text);
}

void ProgramPrinter::printFor(scf::ForOp loop) {
  for (auto [argument, init, result] : llvm::zip_equal(
           loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
    declare(argument, init);
    expressions[result] = {text(argument)};
  }
  Value counter = loop.getInductionVar();
  std::string name = adoptName(counter);
  line("for (@range({0}, {1}, {2}, {3})) |{4}| {{",
       typeNameOf(counter.getType()), text(loop.getLowerBound()),
       text(loop.getUpperBound()), text(loop.getStep()), name);
  printBlock(*loop.getBody(), loop.getRegionIterArgs());
  line("}");
}

void ProgramPrinter::printWhile(scf::WhileOp loop) {
  for (auto [argument, init] :
       llvm::zip_equal(loop.getBeforeArguments(), loop.getInits()))
    declare(argument, init);
  for (auto [argument, result] :
       llvm::zip_equal(loop.getAfterArguments(), loop.getResults())) {
    declare(result, nullptr);
    expressions[argument] = {text(result)};
  }
  line("while (true) {{");
  printBlock(*loop.getBeforeBody(), loop.getResults());
  printBlock(*loop.getAfterBody(), loop.getBeforeArguments());
  line("}");
}

void ProgramPrinter::printIf(scf::IfOp branch) {
  for (Value result : branch.getResults())
    declare(result, nullptr);
  line("if ({0}) {{", text(branch.getCondition()));
  printBlock(*branch.thenBlock(), branch.getResults());
  if (branch.elseBlock()) {
    line("} else {{");
    printBlock(*branch.elseBlock(), branch.getResults());
  }
  line("}");
}

void ProgramPrinter::printOp(Operation *op) {
  if (auto source = op->getAttrOfType<StringAttr>(csl::kSourceAttr))
    line("// {0}", source.strref());
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { printFor(loop); })
      .Case([&](scf::WhileOp loop) { printWhile(loop); })
      .Case([&](scf::IfOp branch) { printIf(branch); })
      .Case([&](memref::StoreOp store) {
        std::string index = store.getIndices().empty()
                                ? dereferenceOf(store.getMemRef())
                                : "[" + text(store.getIndices()[0]) + "]";
        line("{0}{1} = {2};", text(store.getMemRef()), index,
             text(store.getValue()));
      })
      .Case([&](csl::BuiltinOp builtin) {
        line("@{0}({1});", stringifyBuiltin(builtin.getKind()),
             argumentsOf(op));
      })
      .Case(
          [&](csl::LoadDsrOp) { line("@load_to_dsr({0});", argumentsOf(op)); })
      .Case([&](csl::MapOp map) {
        ValueRange arguments = map.getArguments();
        auto vectors = llvm::map_range(
            arguments.drop_back(), [&](Value vector) { return text(vector); });
        line("@map({0}, {1});",
             arguments.back().getDefiningOp<func::ConstantOp>().getValue(),
             llvm::join(vectors, ", "));
      })
      .Case([&](csl::CallOp call) {
        if (call.getResult())
          return printValue(op);
        line("{0};", callOf(call, operandsOf(op)).text);
      })
      .Case([&](csl::FinishOp) {
        line("stopwatch.stop();");
        line("host.unblock_cmd_stream();");
      })
      .Case([&](func::CallOp call) {
        line("{0}({1});", call.getCallee(), argumentsOf(op));
      })
      .Default([&](Operation *) { printValue(op); });
}

/// The block's terminator sets the variables in `assigned`.
void ProgramPrinter::printBlock(Block &block, ValueRange assigned) {
  ++depth;
  for (Operation &op : block.without_terminator())
    if (!failed)
      printOp(&op);
  auto condition = dyn_cast<scf::ConditionOp>(block.getTerminator());
  if (!failed)
    assign(assigned, block.getTerminator());
  if (!failed && condition)
    line("if (!({0})) {{ break; }", text(condition.getCondition()));
  --depth;
}

void ProgramPrinter::printFunction(func::FuncOp function) {
  auto parameters =
      llvm::map_to_vector(function.getArguments(), [&](Value value) {
        return adoptName(value) + ": " + typeNameOf(value.getType());
      });
  line("\nfn {0}({1}) void {{", function.getName(),
       llvm::join(parameters, ", "));
  auto exports = function->getParentOfType<ModuleOp>().getOps<csl::ExportOp>();
  if (parameters.empty() && llvm::any_of(exports, [&](csl::ExportOp exported) {
        return exported.getTarget() == function.getName();
      }))
    line("  stopwatch.start();");
  printBlock(function.getBody().front());
  line("}");
}

void ProgramPrinter::printGlobal(memref::GlobalOp global) {
  MemRefType type = global.getType();
  std::string element = typeNameOf(type.getElementType());
  if (type.getRank() == 0)
    return line("var {0}: {1};", global.getSymName(), element);
  std::string array = formatv("[{0}]{1}", type.getNumElements(), element);
  std::string initial = formatv("@zeros({0})", array);
  if (auto values =
          dyn_cast_or_null<ElementsAttr>(global.getInitialValueAttr()))
    initial = formatv("{0}{{ {1} }", array,
                      llvm::join(llvm::map_range(values.getValues<Attribute>(),
                                                 [](Attribute value) {
                                                   return literalOf(value).text;
                                                 }),
                                 ", "));
  line("var {0}: {1} align(16) = {2};", global.getSymName(), array, initial);
}

void ProgramPrinter::printHeader(csl::LayoutOp layout) {
  line(
      R"(// What each PE runs of the kernel `{0}`. Printed by stencil-translate.

param memcpy_params;
// The first column and row of the PEs that share this code.
param class_x: u16;
param class_y: u16;
// For a kernel that multicasts: this PE's round, and (x + y) mod 2.
param turn: u16 = 0;
param parity: u16 = 0;
param timed: bool;

const host = @import_module("<memcpy/memcpy>", memcpy_params);
const coordinates = @import_module("<layout>");
const math = @import_module("<math>");
const stopwatch = @import_module("stopwatch.csl", .{{ .enabled = timed });
const comms = @import_module("comms.csl", .{{
  .class_x = class_x, .class_y = class_y, .turn = turn, .parity = parity });)",
      layout.getKernel());
  std::set<StringRef> files;
  layout->getParentOp()->walk([&](csl::CallOp call) {
    if (call.getRoutine().within.empty())
      files.insert(call.getRoutine().file());
  });
  files.erase("comms");
  for (StringRef file : files)
    line("const {0} = @import_module(\"{0}.csl\");", file);
  out += '\n';
}

void ProgramPrinter::printExports(ModuleOp module) {
  out += '\n';
  for (auto exported : module.getOps<csl::ExportOp>())
    if (auto global =
            module.lookupSymbol<memref::GlobalOp>(exported.getTarget()))
      line("var {0}_ptr: [*]{1} = &{0};", exported.getTarget(),
           typeNameOf(global.getType().getElementType()));
  line("var stopwatch_ptr: [*]u32 = &stopwatch.total;");
  line("\ncomptime {{");
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr(csl::library::kAtStartAttr))
      line("  {0}();", function.getName());
  line("  if (timed) {{ @export_symbol(stopwatch_ptr, \"stopwatch\"); }");
  for (auto exported : module.getOps<csl::ExportOp>())
    if (module.lookupSymbol<memref::GlobalOp>(exported.getTarget()))
      line("  @export_symbol({0}_ptr, \"{1}\");", exported.getTarget(),
           exported.getHostName());
    else
      line("  @export_symbol({0});", exported.getTarget());
  line("}");
}

FailureOr<std::string> ProgramPrinter::print(ModuleOp module) {
  printHeader(*module.getOps<csl::LayoutOp>().begin());
  for (auto global : module.getOps<memref::GlobalOp>())
    printGlobal(global);
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.getBody().hasOneBlock())
      return function.emitOpError("must have one block");
    printFunction(function);
  }
  printExports(module);
  if (failed)
    return failure();
  return std::move(out);
}

FailureOr<std::string> stencil::printProgram(ModuleOp module) {
  return ProgramPrinter().print(module);
}
