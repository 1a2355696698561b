#include "tools/driver/LaunchBinding.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Modes.h"
#include "lowering/normalise/Rewrites.h"
#include "lowering/normalise/Sizes.h"
#include "tools/driver/BlockLists.h"
#include "tools/driver/Compile.h"
#include "tools/driver/HostTables.h"
#include "tools/driver/NeighbourTables.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using llvm::formatv;

namespace stencil {

static func::FuncOp kernelOf(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

static StringRef nameOfArgument(func::FuncOp kernel, unsigned argument) {
  auto name = kernel.getArgAttrOfType<StringAttr>(argument, attr::kName);
  return name ? name.getValue() : "";
}

static std::optional<unsigned> argumentNamed(func::FuncOp kernel,
                                             StringRef name) {
  for (unsigned number : llvm::seq(kernel.getNumArguments()))
    if (nameOfArgument(kernel, number) == name)
      return number;
  return std::nullopt;
}

/// Makes one array of each pair that `--bind` names, and gives those pairs.
static SmallVector<std::pair<unsigned, unsigned>>
bindArrays(func::FuncOp kernel, const Settings &settings) {
  SmallVector<std::pair<unsigned, unsigned>> merged;
  llvm::DenseMap<unsigned, unsigned> heirs;
  auto heirOf = [&](unsigned argument) {
    while (heirs.contains(argument))
      argument = heirs[argument];
    return argument;
  };
  for (const auto &[name, other] : settings.namedBindings) {
    std::optional<unsigned> one = argumentNamed(kernel, name),
                            two = argumentNamed(kernel, other);
    if (!one || !two)
      continue;
    unsigned left = heirOf(*one), right = heirOf(*two);
    std::optional<unsigned> kept = mergeArrays(kernel, left, right);
    if (!kept)
      continue;
    if (left != right)
      heirs[left + right - *kept] = *kept;
    merged.emplace_back(*one, *two);
  }
  return merged;
}

static LogicalResult bindIntegers(func::FuncOp kernel,
                                  const Settings &settings) {
  for (BlockArgument argument : kernel.getArguments()) {
    auto binding = settings.bindings.find(
        nameOfArgument(kernel, argument.getArgNumber()).str());
    Type type = argument.getType();
    if (binding == settings.bindings.end() || !type.isSignlessIntOrIndex())
      continue;
    int64_t value = binding->second;
    unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    if (!llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
      return kernel.emitError() << "'" << binding->first << "' has " << width
                                << " bits, and cannot be " << value;
    bindArgument(kernel, argument.getArgNumber(), value);
  }
  return success();
}

LogicalResult bindArguments(ModuleOp module, const Settings &settings) {
  for (auto kernel : module.getOps<func::FuncOp>()) {
    if (kernel.isExternal())
      continue;
    if (failed(bindIntegers(kernel, settings)))
      return failure();
    bindArrays(kernel, settings);
    if (failed(expandBlockLists(kernel, settings.namedBindings)))
      return failure();
  }
  return success();
}

static void bindAtLaunch(func::FuncOp kernel, unsigned argument,
                         KernelLaunch &launch) {
  std::string name = nameOfArgument(kernel, argument).str();
  // `--bind` finds arguments by name, so each needs a name of its own.
  while (llvm::any_of(llvm::seq(kernel.getNumArguments()), [&](unsigned other) {
    return other != argument && nameOfArgument(kernel, other) == name;
  }))
    name += "'";
  kernel.setArgAttr(argument, attr::kName,
                    StringAttr::get(kernel.getContext(), name));
  launch.sizes[argument] = name;
}

static BlockArgument addArgument(func::FuncOp kernel, KernelLaunch &launch,
                                 Type type, Location loc,
                                 const Captures::Argument &described) {
  Builder builder(kernel.getContext());
  unsigned number = kernel.getNumArguments();
  std::ignore = kernel.insertArgument(
      number, type,
      builder.getDictionaryAttr(
          {{attr::kName, builder.getStringAttr(described.name)},
           {attr::kHostType, builder.getStringAttr(described.hostType)}}),
      loc);
  launch.captures.arguments.push_back(described);
  return kernel.getArgument(number);
}

/// A new argument, for whose value the launch specialises the kernel.
static Value addBoundArgument(func::FuncOp kernel, KernelLaunch &launch,
                              Type type, Location loc,
                              const Captures::Argument &described) {
  BlockArgument argument = addArgument(kernel, launch, type, loc, described);
  bindAtLaunch(kernel, argument.getArgNumber(), launch);
  return argument;
}

static bool isTested(Value value) {
  return value.getType().isInteger(1) ||
         llvm::any_of(value.getUsers(), [](Operation *user) {
           return isa<arith::CmpIOp, CastOpInterface>(user) &&
                  isTested(user->getResult(0));
         });
}

/// The argument of which `load` reads one integer at a fixed place, if any.
static BlockArgument tableBehind(Access load) {
  SmallVector<Value> roots = rootsOf(load.buffer());
  return !load.isStore() && load.type().getElementType().isInteger() &&
                 load.indices().size() == 1 && roots.size() == 1 &&
                 isKernelArgument(roots[0]) &&
                 constantOf(load.indices()[0]) >= 0
             ? cast<BlockArgument>(roots[0])
             : nullptr;
}

/// How the launch gets what `load` finds in `array` when the region starts, if
/// it can safely read that.
static std::optional<Captures::Argument>
describeElement(Access load, BlockArgument array, const Captures &captures) {
  const Captures::Argument &table = captures.arguments[array.getArgNumber()];
  int64_t index = *constantOf(load.indices()[0]);
  StringRef type = llvm::StringSwitch<StringRef>(table.hostType)
                       .Cases({"bool", "u8"}, "unsigned char")
                       .Case("i8", "signed char")
                       .Case("i32", "int")
                       .Case("u32", "unsigned")
                       .Case("i64", "long long")
                       .Case("u64", "unsigned long long")
                       .Default("");
  // A table whose length only the launch knows must keep its check.
  if (type.empty() || table.tableLevels ||
      (table.recordBytes && index >= table.run) ||
      (!table.count.empty() && declaredSizeOf(array) <= index))
    return std::nullopt;
  return Captures::Argument{.name = formatv("{0}[{1}]", table.name, index),
                            .hostType = table.hostType,
                            .expression =
                                formatv("({0} ? ((const {1} *){0})[{2}] : 0)",
                                        table.expression, type, index)};
}

/// The argument that stands for `element`, which `load` reads.
static Value passElement(Access load, const Captures::Argument &element,
                         KernelLaunch &launch) {
  auto kernel = load->getParentOfType<func::FuncOp>();
  for (auto [number, passed] : llvm::enumerate(launch.captures.arguments))
    if (passed.expression == element.expression)
      return kernel.getArgument(number);
  return addArgument(kernel, launch, load.type().getElementType(),
                     load->getLoc(), element);
}

/// The kernel may no longer hold `table`, so the launch must itself notice if a
/// host statement changes this element under another name.
static void watchElement(Access load, BlockArgument table, Captures &captures) {
  std::string statement = formatv(
      "__stencil_pass_entries(__stencil_call, \"\", {0}, -1, 0, 1, {1}, {2}, "
      "1, 1);",
      captures.arguments[table.getArgNumber()].expression,
      llvm::divideCeil(load.type().getElementTypeBitWidth(), 8),
      *constantOf(load.indices()[0]));
  if (!llvm::is_contained(captures.setup, statement))
    captures.setup.push_back(statement);
}

/// Makes an argument of each flag such as `wanted[DENSITY]` that the kernel
/// tests and never sets, so that it can be a mode.
static void passFlags(func::FuncOp kernel, KernelLaunch &launch) {
  for (Access load : accessesIn(kernel))
    if (BlockArgument table = tableBehind(load);
        table && isTested(load->getResult(0)) && isSteadyTable(table))
      if (auto flag = describeElement(load, table, launch.captures)) {
        watchElement(load, table, launch.captures);
        load->getResult(0).replaceAllUsesWith(passElement(load, *flag, launch));
        load->erase();
      }
}

static bool stepsAlong(scf::ForOp loop, Value array) {
  return llvm::any_of(accessesIn(loop), [&](Access access) {
    return shareRoot(access.buffer(), array) &&
           llvm::is_contained(countersOf(access.indices(), Through::Sums),
                              loop);
  });
}

/// Whether a store of the kernel's own may be to the element that `load` reads.
static bool mayBeStored(Access load, bool isMember) {
  auto kernel = load->getParentOfType<func::FuncOp>();
  return llvm::any_of(accessesIn(kernel), [&](Access store) {
    // The rest of a plain array is the list, which starts past its length.
    return store.isStore() && shareRoot(store.buffer(), load.buffer()) &&
           (isMember ||
            constantOf(store.indices()[0]) == constantOf(load.indices()[0]));
  });
}

namespace {
/// An element that says how long arrays are, such as `points[0].count`.
struct Length {
  Access load;
  BlockArgument table;
  Captures::Argument element;
};
} // namespace

/// If other code might change a length, it must lie in a list of structs or in
/// the array that it measures.
static SmallVector<Length> findLengths(func::FuncOp kernel,
                                       const Captures &captures) {
  promoteSlots(kernel);
  SmallVector<Length> lengths;
  DenseSet<Value> found;
  kernel.walk([&](scf::ForOp loop) {
    if (!formsAddress(loop.getInductionVar(), loop))
      return;
    for (Value bound : sliceOf(loop.getUpperBound(), Through::Sums)) {
      Access load(bound.getDefiningOp());
      BlockArgument table = load ? tableBehind(load) : nullptr;
      if (!table || declaredSizeOf(table))
        continue;
      bool isMember = captures.arguments[table.getArgNumber()].recordBytes != 0;
      if (!isSteadyTable(table) && (mayBeStored(load, isMember) ||
                                    !(isMember || stepsAlong(loop, table))))
        continue;
      if (auto element = describeElement(load, table, captures);
          element && found.insert(bound).second)
        lengths.push_back({load, table, *element});
    }
  });
  return lengths;
}

/// Uses `value` for a length, and checks it if it might change.
static void fixLength(const Length &length, Value value, Captures &captures) {
  Operation *load = length.load.operation();
  load->getResult(0).replaceAllUsesWith(value);
  if (isSteadyTable(length.table))
    return watchElement(length.load, length.table, captures);
  ImplicitLocOpBuilder builder(load->getLoc(), load->getNextNode());
  RequireOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                            load->getResult(0), value),
      "this length in " + nameOf(length.table) +
          " has changed since the region began; end the region before it "
          "changes");
}

/// Makes constants of the lengths that `--bind` names.
static void bindLengths(func::FuncOp kernel, const Settings &settings,
                        Captures &captures) {
  if (llvm::none_of(llvm::make_first_range(settings.bindings),
                    [](StringRef name) { return name.ends_with("]"); }))
    return;
  for (const Length &length : findLengths(kernel, captures)) {
    auto binding = settings.bindings.find(length.element.name);
    if (binding == settings.bindings.end())
      continue;
    captures.checks.push_back(
        {length.element.name, length.element.expression, binding->second});
    auto builder = OpBuilder::atBlockBegin(&kernel.front());
    fixLength(length,
              arith::ConstantOp::create(
                  builder, length.load->getLoc(),
                  builder.getIntegerAttr(length.load.type().getElementType(),
                                         binding->second)),
              captures);
  }
}

/// Makes arguments of the others, so that they can be sizes.
static void passLengths(func::FuncOp kernel, KernelLaunch &launch) {
  for (const Length &length : findLengths(kernel, launch.captures))
    fixLength(length, passElement(length.load, length.element, launch),
              launch.captures);
}

namespace {

/// Writes a mode's test in C, either exactly or for people.
struct TestPrinter {
  std::string print(Value value) const;
  /// Of the bits of `value`, as a number of that width.
  std::string printAs(Value value, bool isSigned) const;

  const Captures &captures;
  bool isExact;
};

} // namespace

std::string TestPrinter::printAs(Value value, bool isSigned) const {
  Type type = value.getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (!isExact)
    return print(value);
  if (width == 1)
    return formatv("({0}(long long)({1} & 1))", isSigned ? "-" : "",
                   print(value));
  return formatv("({0} {1})({2})", isSigned ? "signed" : "unsigned",
                 width == 8    ? "char"
                 : width == 16 ? "short"
                 : width == 32 ? "int"
                               : "long long",
                 print(value));
}

/// The exact text is an `unsigned long long`, whose low bits are the value's.
std::string TestPrinter::print(Value value) const {
  auto asBits = [&](const std::string &text) {
    return isExact ? "(unsigned long long)(" + text + ")" : text;
  };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    const Captures::Argument &passed =
        captures.arguments[argument.getArgNumber()];
    return isExact ? asBits(passed.expression) : passed.name;
  }
  if (std::optional<int64_t> known = getConstantIntValue(value))
    return isExact ? formatv("{0}ULL", uint64_t(*known)).str()
                   : std::to_string(*known);
  Operation *op = value.getDefiningOp();
  if (isa<CastOpInterface>(op))
    return asBits(printAs(op->getOperand(0),
                          isa<arith::ExtSIOp, arith::IndexCastOp>(op)));
  if (auto test = dyn_cast<arith::CmpIOp>(op)) {
    StringRef name = arith::stringifyCmpIPredicate(test.getPredicate());
    StringRef sign = llvm::StringSwitch<StringRef>(name.take_back(2))
                         .Case("eq", "==")
                         .Case("ne", "!=")
                         .Case("lt", "<")
                         .Case("le", "<=")
                         .Case("gt", ">")
                         .Case("ge", ">=");
    bool isSigned = name.starts_with('s');
    return asBits(formatv("({0} {1} {2})", printAs(test.getLhs(), isSigned),
                          sign, printAs(test.getRhs(), isSigned)));
  }
  StringRef sign = llvm::TypeSwitch<Operation *, StringRef>(op)
                       .Case([](arith::AddIOp) { return "+"; })
                       .Case([](arith::SubIOp) { return "-"; })
                       .Case([](arith::AndIOp) { return "&"; })
                       .Case([](arith::OrIOp) { return "|"; })
                       .Default(StringRef("^"));
  return formatv("({0} {1} {2})", print(op->getOperand(0)), sign,
                 print(op->getOperand(1)));
}

/// The launch passes the outcome of each test, and not what is tested. So
/// `step == 0` makes two kernels, and not one for each step.
static void bindModesAtLaunch(func::FuncOp kernel, KernelLaunch &launch) {
  promoteSlots(kernel);
  passFlags(kernel, launch);
  Builder builder(kernel.getContext());
  llvm::StringMap<Value> outcomes;
  SmallVector<std::pair<Value, Value>> replacements;
  for (const ModeTest &test : findModeTests(kernel)) {
    if (llvm::all_of(test.arguments, [&](unsigned argument) {
          return launch.sizes.contains(argument);
        }))
      continue;
    std::string expression =
        TestPrinter{launch.captures, true}.printAs(test.value, false);
    Value &outcome = outcomes[expression];
    if (!outcome) {
      std::string name = TestPrinter{launch.captures, false}.print(test.value);
      outcome = addBoundArgument(
          kernel, launch, builder.getI1Type(), test.value.getLoc(),
          {.name = name, .hostType = "bool", .expression = expression});
    }
    replacements.emplace_back(test.value, outcome);
  }
  for (auto [test, outcome] : replacements)
    test.replaceAllUsesWith(outcome);
}

/// A kernel that holds every mode at once may fail where each alone would not.
static void suggestModes(ModuleOp imported, Diagnostic &error) {
  func::FuncOp kernel = kernelOf(imported);
  promoteSlots(kernel);
  llvm::SetVector<StringRef> names;
  for (const ModeTest &test : findModeTests(kernel))
    for (unsigned argument : test.arguments)
      names.insert(nameOfArgument(kernel, argument));
  if (names.empty())
    return;
  Diagnostic &note = error.attachNote(error.getLocation());
  note << "the kernel holds the code for every value of '"
       << llvm::join(names, "' and '") << "'; to keep only what runs, pass";
  for (StringRef name : names)
    note << " --bind '" << name.str() << "=N'";
  note << ", or --bind-at-launch";
}

static void suggestLengths(ModuleOp imported, const Captures &captures,
                           Diagnostic &error) {
  std::set<std::string> names;
  for (const Length &length : findLengths(kernelOf(imported), captures))
    names.insert(length.element.name);
  if (names.empty())
    return;
  Diagnostic &note = error.attachNote(error.getLocation());
  note << "a length is read from an array; to fix it, pass";
  for (const std::string &name : names)
    note << " --bind '" + name + "=N'";
  note << ", or --bind-at-launch";
}

static FailureOr<KernelFiles> compileNow(ModuleOp module,
                                         const Settings &settings,
                                         const Captures &captures,
                                         Output &output) {
  OwningOpRef<ModuleOp> imported = module.clone();
  bool hasFailed = false;
  ScopedDiagnosticHandler adviser(module.getContext(), [&](Diagnostic &error) {
    if (error.getSeverity() == DiagnosticSeverity::Error &&
        !std::exchange(hasFailed, true)) {
      suggestModes(*imported, error);
      suggestLengths(*imported, captures, error);
    }
    return failure();
  });
  return compileKernel(module, settings, output);
}

/// Whether the program could pass one array under two of the kernel's names.
static bool mayGetOneArrayTwice(func::FuncOp kernel) {
  llvm::DenseSet<Type> elements;
  bool hasPointer = false, hasPair = false;
  for (Type type : kernel.getArgumentTypes())
    if (auto array = dyn_cast<MemRefType>(type)) {
      hasPointer |= !array.hasStaticShape();
      hasPair |= !elements.insert(array.getElementType()).second;
    }
  return hasPointer && hasPair;
}

LogicalResult compileOrDefer(ModuleOp module, const Settings &settings,
                             KernelLaunch &launch, Output &output) {
  func::FuncOp kernel = kernelOf(module);
  Captures &captures = launch.captures;
  bool mayMerge = !captures.needsDistinctArrays;
  if (mayMerge)
    for (auto [one, other] : bindArrays(kernel, settings)) {
      const auto &left = captures.arguments[one],
                 &right = captures.arguments[other];
      captures.checks.push_back(
          {left.name, left.expression + " == " + right.expression, 1,
           formatv("'{0}' and '{1}' are not one array, as the kernel was "
                   "translated for; use --bind-at-launch in place of '--bind "
                   "{0}={1}'",
                   left.name, right.name)});
    }

  bindLengths(kernel, settings, captures);

  OwningOpRef<ModuleOp> deferred;
  if (settings.bindAtLaunch && !settings.emit) {
    deferred = module.clone();
    passLengths(kernelOf(*deferred), launch);
    for (unsigned size : sizeArguments(kernelOf(*deferred)))
      bindAtLaunch(kernelOf(*deferred), size, launch);
    bindModesAtLaunch(kernelOf(*deferred), launch);
    bool hasLists = describeBlockLists(kernelOf(*deferred), captures);
    describeNeighbourTables(
        kernelOf(*deferred), captures,
        [&](const std::string &name, const std::string &expression) {
          return addBoundArgument(
              kernelOf(*deferred), launch,
              IntegerType::get(module.getContext(), 32), kernel.getLoc(),
              {.name = name, .hostType = "i32", .expression = expression});
        });
    bool isDeferred = hasLists || !launch.sizes.empty();
    if (isDeferred || (mayMerge && mayGetOneArrayTwice(kernel))) {
      llvm::raw_string_ostream stream(launch.files["imported.mlir"]);
      deferred->print(stream, OpPrintingFlags().enableDebugInfo());
      launch.files["options"] = llvm::join(settings.loweringFlags, "\n");
      if (mayMerge)
        launch.files["may-merge"];
    }
    if (isDeferred && settings.report) {
      constexpr llvm::StringLiteral kFormats[] = {"text", "json", "html"};
      launch.files["options"] +=
          ("\n--report=" + kFormats[int(*settings.report)]).str();
      emitRemark(module.getLoc(), "this kernel is made at its launch, which "
                                  "will write its report to a file");
    }
    if (isDeferred)
      return checkUnbound(kernelOf(*deferred),
                          settings.lowering.demoteDouble ||
                              settings.lowering.emulateDouble);
  }
  // The launch passes the arguments that have been added, even if none is
  // bound.
  FailureOr<KernelFiles> files =
      compileNow(deferred ? *deferred : module, settings, captures, output);
  if (succeeded(files))
    launch.files.merge(*files);
  return files;
}

} // namespace stencil
