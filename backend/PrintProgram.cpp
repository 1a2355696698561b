// pe.csl: the code that every PE runs.
#include "backend/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace stencil;
using llvm::formatv;

/// A longer expression gets a name rather than joining its user's.
constexpr size_t kLongestInlined = 48;

bool stencil::callsRoutine(Operation *module, StringRef prefix) {
  return module
      ->walk([&](csl::CallOp call) {
        return call.getCallee().starts_with(prefix) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
      })
      .wasInterrupted();
}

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
  void noteSource(Operation *op);

  std::string newName(Value value, StringRef stem);
  void declare(Value variable, Value initial);
  void assign(ValueRange variables, ValueRange values);
  const std::string &text(Value value) { return expressions.at(value).text; }
  std::string argumentsOf(Operation *op);

  std::string out;
  unsigned depth = 0, names = 0;
  DenseMap<Value, Expression> expressions;
  std::string lastSource;
  bool failed = false;
};
} // namespace

std::string ProgramPrinter::newName(Value value, StringRef stem) {
  // The number keeps a user's name apart from keywords and from our globals.
  auto source = dyn_cast<NameLoc>(value.getLoc());
  bool isUsable = source && !source.getName().empty() &&
                  llvm::isAlpha(source.getName().strref()[0]) &&
                  llvm::all_of(source.getName(), [](char letter) {
                    return llvm::isAlnum(letter) || letter == '_';
                  });
  std::string name =
      isUsable ? formatv("{0}_v{1}", source.getName().strref(), ++names).str()
               : formatv("{0}{1}", stem, ++names).str();
  expressions[value] = {name};
  return name;
}

void ProgramPrinter::declare(Value variable, Value initial) {
  std::string value = initial ? " = " + text(initial) : "";
  line("var {0}: {1}{2};", newName(variable, "v"),
       typeNameOf(variable.getType()), value);
}

void ProgramPrinter::assign(ValueRange variables, ValueRange values) {
  // All are read before any is written, as a swap needs.
  SmallVector<std::pair<std::string, std::string>> assignments;
  for (auto [variable, value] : llvm::zip_equal(variables, values)) {
    std::string source = text(value);
    if (source == text(variable))
      continue;
    if (!assignments.empty() && !expressions.at(value).isLiteral) {
      std::string copy = formatv("t{0}", ++names);
      line("const {0}: {1} = {2};", copy, typeNameOf(value.getType()), source);
      source = copy;
    }
    assignments.emplace_back(text(variable), source);
  }
  for (auto &[variable, source] : assignments)
    line("{0} = {1};", variable, source);
}

std::string ProgramPrinter::argumentsOf(Operation *op) {
  return llvm::join(
      llvm::map_range(
          op->getOperands(),
          [&](Value value) -> std::string {
            // @mov16 and @mov32 take either signedness, so a literal is typed.
            if (isa<csl::BuiltinOp>(op) && isa<IntegerType>(value.getType()) &&
                expressions.at(value).isLiteral)
              return formatv("@as({0}, {1})", typeNameOf(value.getType()),
                             text(value));
            return (isa<MemRefType>(value.getType()) ? "&" : "") + text(value);
          }),
      ", ");
}

void ProgramPrinter::noteSource(Operation *op) {
  auto file = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!file)
    return;
  std::string source;
  llvm::raw_string_ostream stream(source);
  llvm::printEscapedString(llvm::sys::path::filename(file.getFilename()),
                           stream);
  stream << ":" << file.getLine();
  if (std::exchange(lastSource, source) != source)
    line("// {0}", source);
}

/// Whether `op` can be written where its value is used.
static bool canInline(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op))
    return true;
  if (!op->hasOneUse() || isa<csl::DsdOp, csl::ClipOp>(op))
    return false;
  Operation *user = *op->user_begin();
  // These repeat an operand.
  if (user->getBlock() != op->getBlock() ||
      isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
          csl::DsdOp>(user))
    return false;
  for (Operation *at = op->getNextNode(); at != user; at = at->getNextNode())
    if (at->getNumResults() != 1 || at->getNumRegions())
      return false;
  return true;
}

void ProgramPrinter::printValue(Operation *op) {
  std::optional<Expression> expression =
      expressionOf(op, llvm::map_to_vector(op->getOperands(), [&](Value value) {
                     return expressions.at(value);
                   }));
  if (!expression) {
    op->emitOpError("has no form in CSL");
    failed = true;
    return;
  }
  Value value = op->getResult(0);
  // An `if` expression in a subscript is reported to crash cslc.
  if (canInline(op) && !StringRef(expression->text).starts_with("if ") &&
      (op->getNumOperands() == 0 || expression->text.size() <= kLongestInlined))
    expressions[value] = *expression;
  else if (isa<csl::DsdOp>(op))
    line("const {0} = {1};", newName(value, "dsd"), expression->text);
  else
    line("const {0}: {1} = {2};", newName(value, "t"),
         typeNameOf(value.getType()), expression->text);
}

void ProgramPrinter::printFor(scf::ForOp loop) {
  for (auto [argument, init, result] : llvm::zip_equal(
           loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
    declare(argument, init);
    expressions[result] = {text(argument)};
  }
  Value counter = loop.getInductionVar();
  std::string name = newName(counter, "k");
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
  if (isa<scf::ForOp, scf::WhileOp, csl::BuiltinOp, csl::CallOp>(op))
    noteSource(op);
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { printFor(loop); })
      .Case([&](scf::WhileOp loop) { printWhile(loop); })
      .Case([&](scf::IfOp branch) { printIf(branch); })
      .Case([&](memref::StoreOp store) {
        std::string index = store.getIndices().empty()
                                ? ""
                                : "[" + text(store.getIndices()[0]) + "]";
        line("{0}{1} = {2};", text(store.getMemRef()), index,
             text(store.getValue()));
      })
      .Case([&](csl::BuiltinOp builtin) {
        line("@{0}({1});", stringifyBuiltin(builtin.getKind()),
             argumentsOf(op));
      })
      .Case([&](csl::CallOp call) {
        line("comms.{0}({1});", call.getCallee(), argumentsOf(op));
      })
      .Case([&](func::CallOp call) { line("{0}();", call.getCallee()); })
      .Case([&](csl::FinishOp) { line("host.unblock_cmd_stream();"); })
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
    assign(assigned,
           block.getTerminator()->getOperands().take_back(assigned.size()));
  if (!failed && condition)
    line("if (!({0})) {{ break; }", text(condition.getCondition()));
  --depth;
}

void ProgramPrinter::printFunction(func::FuncOp function) {
  auto parameters =
      llvm::map_to_vector(function.getArguments(), [&](Value value) {
        return newName(value, "offset") + ": " + typeNameOf(value.getType());
      });
  lastSource.clear();
  line("\nfn {0}({1}) void {{", function.getName(),
       llvm::join(parameters, ", "));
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
  Operation *module = layout->getParentOp();
  line(
      R"(// What each PE runs of the kernel `{0}`. Printed by stencil-translate.

param memcpy_params;
// The first column and row of the PEs that share this code.
param class_x: u16;
param class_y: u16;
// For a kernel that multicasts, the round in which this PE sends.
param turn: u16 = 0;

const host = @import_module("<memcpy/memcpy>", memcpy_params);
const coordinates = @import_module("<layout>");
const math = @import_module("<math>");
const comms = @import_module("comms.csl", .{{
  .width = {1}, .height = {2}, .class_x = class_x, .class_y = class_y,
  .reduces = {3}, .suspends = {4}, .multicasts = {5}, .turn = turn,
  .names_colors = {6},
});
)",
      layout.getKernel(), layout.getWidth(), layout.getHeight(),
      callsRoutine(module, "all_reduce"), callsRoutine(module, "communicate"),
      callsRoutine(module, "cross"), layout.getSdk() == "1.4");
}

void ProgramPrinter::printExports(ModuleOp module) {
  out += '\n';
  for (auto exported : module.getOps<csl::ExportOp>())
    if (auto global =
            module.lookupSymbol<memref::GlobalOp>(exported.getTarget()))
      line("var {0}_ptr: [*]{1} = &{0};", exported.getTarget(),
           typeNameOf(global.getType().getElementType()));
  line("\ncomptime {{");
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
