// usage: check-normalise IMPORTED.mlir [NAME=VALUE]...
// Runs each kernel before and after normalising, and prints one line about it.
// Integer arguments are 3 unless given, and sizes are bound as at a launch.
#include "lowering/Pipeline.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Sizes.h"
#include "test/unit/normalise/Execution.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

#include <random>

using namespace mlir;
using namespace stencil;

/// The elements on each side of a pointer whose array has no declared size.
constexpr int64_t kMargin = 1 << 14;

namespace {
using Bytes = std::vector<char>;

/// A user's array, as the host sees it.
struct HostArray {
  Bytes bytes;
  int64_t elementBytes = 0;

  char *at(int64_t position) {
    return &bytes.at((kMargin + position) * elementBytes);
  }
  bool operator==(const HostArray &) const = default;
};
} // namespace

static StringRef nameOf(func::FuncOp kernel, unsigned argument) {
  return kernel.getArgAttrOfType<StringAttr>(argument, attr::kName);
}

static int64_t randomWord(Type type, std::mt19937 &random) {
  if (type.isInteger())
    return random() % (type.isInteger(1) ? 2 : 4);
  return llvm::bit_cast<int32_t>(float(random() % 2048) / 1024 - 1);
}

static HostArray randomArray(Type element, std::mt19937 &random) {
  HostArray array{{}, (element.getIntOrFloatBitWidth() + 7) / 8};
  array.bytes.resize(2 * kMargin * array.elementBytes);
  for (int64_t position = -kMargin; position < kMargin; ++position) {
    int64_t word = randomWord(element, random);
    std::memcpy(array.at(position), &word, array.elementBytes);
  }
  return array;
}

/// Calls `copy` with the dense and the host position of each element in reach.
static void forEachElement(func::FuncOp kernel, unsigned argument,
                           function_ref<void(int64_t, int64_t)> copy) {
  auto type = cast<MemRefType>(kernel.getArgument(argument).getType());
  auto host = kernel.getArgAttrOfType<DictionaryAttr>(argument, attr::kHost);
  auto number = [&](StringRef name) {
    return host.getAs<IntegerAttr>(name).getInt();
  };
  SmallVector<int64_t> dense = computeSuffixProduct(type.getShape());
  for (int64_t element : llvm::seq(type.getNumElements())) {
    int64_t position =
        number("offset") + linearize(delinearize(element, dense),
                                     host.getAs<DenseI64ArrayAttr>("strides"));
    if (position >= number("first") && position < number("end"))
      copy(element, position);
  }
}

static void describe(func::FuncOp kernel) {
  for (BlockArgument argument : kernel.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType())) {
      llvm::outs() << " " << nameOf(kernel, argument.getArgNumber()) << "[";
      llvm::interleave(type.getShape(), llvm::outs(), "x");
      llvm::outs() << "]";
    }
  for (auto [label, name] :
       {std::pair("for", "scf.for"), std::pair("while", "scf.while"),
        std::pair("if", "scf.if"), std::pair("local", "memref.alloca"),
        std::pair("table", "memref.get_global"),
        std::pair("require", "stencil.require")}) {
    int count = 0;
    kernel.walk(
        [&](Operation *op) { count += op->getName().getStringRef() == name; });
    if (count)
      llvm::outs() << " " << label << "=" << count;
  }
}

/// A buffer result as the number of its argument.
static Outcome numbered(Outcome outcome, func::FuncOp kernel,
                        ArrayRef<int64_t> words) {
  for (auto [result, type] :
       llvm::zip(outcome.results, kernel.getResultTypes()))
    if (isa<MemRefType>(type))
      result = llvm::find(words, result) - words.begin();
  return outcome;
}

static StringRef check(ModuleOp module, const llvm::StringMap<int64_t> &given) {
  func::FuncOp kernel = *module.getOps<func::FuncOp>().begin();
  llvm::outs() << kernel.getName() << ":";
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<int64_t> words;
  std::map<unsigned, HostArray> expected;
  for (auto [number, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto value = given.find(nameOf(kernel, number));
    if (auto array = dyn_cast<MemRefType>(type)) {
      expected[number] = randomArray(array.getElementType(), random);
      words.push_back(reinterpret_cast<int64_t>(expected[number].at(0)));
    } else if (type.isIntOrIndex()) {
      words.push_back(value == given.end() ? 3 : value->second);
    } else {
      words.push_back(randomWord(type, random));
    }
  }
  std::map<unsigned, HostArray> actual = expected;
  Outcome before = numbered(Executable(module).run(words), kernel, words);

  for (unsigned number : sizeArguments(kernel)) {
    llvm::outs() << " bind(" << nameOf(kernel, number) << ")";
    bindArgument(kernel, number, words[number]);
  }
  PassManager passes(module.getContext());
  normalise(passes, Options());
  if (failed(passes.run(module)))
    return "refused";
  describe(kernel);

  std::map<unsigned, Bytes> dense;
  for (auto &[number, array] : actual) {
    auto type = cast<MemRefType>(kernel.getArgument(number).getType());
    int64_t size = array.elementBytes;
    Bytes &bytes = dense[number] = Bytes(type.getNumElements() * size, -1);
    words[number] = reinterpret_cast<int64_t>(bytes.data());
    forEachElement(kernel, number, [&](int64_t element, int64_t position) {
      std::memcpy(&bytes[element * size], array.at(position), size);
    });
  }
  Outcome after = numbered(Executable(module).run(words), kernel, words);
  for (auto &[number, array] : actual)
    forEachElement(kernel, number, [&](int64_t element, int64_t position) {
      std::memcpy(array.at(position),
                  &dense[number][element * array.elementBytes],
                  array.elementBytes);
    });
  if (after.leftBounds)
    return "OUT OF BOUNDS";
  if (after.failedCheck)
    return "stopped";
  return after.results == before.results && actual == expected ? "same"
                                                               : "DIFFERENT";
}

int main(int argc, char **argv) {
  std::unique_ptr<MLIRContext> context = createExecutionContext();
  llvm::StringMap<int64_t> given;
  for (StringRef setting : ArrayRef(argv, argc).drop_front(2))
    given[setting.split('=').first] =
        std::stoll(setting.split('=').second.str());

  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, context.get());
  context->printOpOnDiagnostic(false);
  Block modules;
  if (failed(parseSourceFile(argv[1], sources, &modules, context.get())))
    return 1;
  bool isRight = true;
  for (ModuleOp module : modules.getOps<ModuleOp>()) {
    StringRef verdict = check(module, given);
    llvm::outs() << " " << verdict << "\n";
    llvm::outs().flush();
    isRight &= llvm::isLower(verdict.front());
  }
  return isRight ? 0 : 1;
}
