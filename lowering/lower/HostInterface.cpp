#include "lowering/lower/HostInterface.h"

#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Levels.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/View.h"
#include "lowering/analysis/WriteOnly.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace stencil;

namespace {
class Connector {
public:
  Connector(func::FuncOp function, const Placements &placements)
      : function(function), placements(placements),
        builder(&function.getBody().front().front()) {
    builder.setLoc(function.getLoc());
  }
  DictionaryAttr run();

private:
  Attribute describeArray(BlockArgument array, bool written);
  void connectArrays();
  void connectInputs();
  void connectOutputs();
  void connectChecks(memref::GlobalOp words);
  Attribute describeChecks();
  Attribute describeScalar(Type type, NamedAttrList members);
  Value loadScalar(Value words, int64_t first, Type type);
  Value toWord(Value value);
  SmallVector<Value, 2> toWords(Value value);
  memref::GlobalOp addWords(StringRef name, int64_t count);
  void addExport(StringRef target, StringRef name);

  Attribute number(int64_t value) { return builder.getI64IntegerAttr(value); }
  DictionaryAttr object(ArrayRef<std::pair<StringRef, Attribute>> members) {
    NamedAttrList list;
    for (auto [key, value] : members)
      list.set(key, value ? value : builder.getUnitAttr());
    return list.getDictionary(builder.getContext());
  }

  func::FuncOp function;
  const Placements &placements;
  LibraryBuilder builder;
  SmallVector<Attribute> symbols, arrays, inputs, outputs, faults;
};
} // namespace

void Connector::addExport(StringRef target, StringRef name) {
  OpBuilder outside(function);
  csl::ExportOp::create(outside, function.getLoc(), target, name);
}

memref::GlobalOp Connector::addWords(StringRef name, int64_t count) {
  memref::GlobalOp words =
      addGlobal(function, name, MemRefType::get({count}, builder.getI32Type()));
  addExport(words.getSymName(), name);
  return words;
}

Attribute Connector::describeArray(BlockArgument array, bool written) {
  auto type = cast<MemRefType>(array.getType());
  csl_stencil::TileAttr tile = csl_stencil::tileOf(type);
  Placement placement = placements.lookup(array);
  SmallVector<int64_t> strides = View::of(array).strides;
  unsigned argument = array.getArgNumber();

  // The host knows nothing of the ghost lines that raising may have added.
  SmallVector<int64_t> shape(tile ? tile.getShape() : type.getShape());
  SmallVector<int64_t> ghostsBefore(shape.size());
  auto ghosts =
      function.getArgAttrOfType<DenseI64ArrayAttr>(argument, attr::kGhosts);
  for (int64_t axis = 0; ghosts && axis < type.getRank(); ++axis) {
    ghostsBefore[axis] = ghosts[2 * axis];
    shape[axis] -= ghosts[2 * axis] + ghosts[2 * axis + 1];
    if (!tile || !llvm::is_contained(tile.getGrid().getAxes(), axis))
      placement.offset += ghostsBefore[axis] * strides[axis];
  }
  written &= !function.getArgAttr(argument, attr::kReadOnly);

  SmallVector<Attribute> grid(kGridRank, builder.getUnitAttr());
  for (unsigned dim = 0; tile && dim < kGridRank; ++dim) {
    int64_t axis = tile.getGrid().getAxes()[dim];
    if (axis == kReplicated)
      continue;
    placement.offset += tile.getBefore()[dim] * strides[axis];
    grid[dim] = object({{"axis", number(axis)},
                        {"origin", number(tile.getGrid().getOrigin()[dim] +
                                          ghostsBefore[axis])},
                        {"tile", number(tile.getSize()[dim])}});
    NamedAttrList members(cast<DictionaryAttr>(grid[dim]));
    if (auto pitch = function.getArgAttrOfType<DenseI64ArrayAttr>(argument,
                                                                  attr::kPitch))
      members.set("pitch", number(pitch[dim]));
    if (function->hasAttr(attr::kFold))
      members.set("folded", builder.getBoolAttr(true));
    grid[dim] = members.getDictionary(builder.getContext());
  }
  return object({{"name", builder.getStringAttr(sourceNameOf(array))},
                 {"argument", number(argument)},
                 {"host_type", function.getArgAttr(argument, attr::kHostType)},
                 {"host", function.getArgAttr(argument, attr::kHost)},
                 {"shape", builder.getDenseI64ArrayAttr(shape)},
                 {"written", builder.getBoolAttr(written)},
                 {"read", builder.getBoolAttr(!function.getArgAttr(
                              argument, attr::kWriteOnly))},
                 {"grid", builder.getArrayAttr(grid)},
                 {"symbol", placement.global.getSymNameAttr()},
                 {"offset", number(placement.offset)},
                 {"strides", builder.getDenseI64ArrayAttr(strides)}});
}

void Connector::connectArrays() {
  // By now the library and the builtins write too; only the latter can write
  // a point that the PE owns.
  DenseSet<Value> written;
  auto note = [&](Value buffer) {
    written.insert_range(rootsOf(View::of(buffer).base));
  };
  function.walk([&](memref::StoreOp store) { note(store.getMemRef()); });
  function.walk([&](csl::BuiltinOp op) { note(op.getArguments()[0]); });

  SetVector<Operation *> globals;
  for (BlockArgument argument : function.getArguments()) {
    memref::GlobalOp global = placements.lookup(argument).global;
    if (!global)
      continue;
    arrays.push_back(describeArray(argument, written.contains(argument)));
    if (!globals.insert(global))
      continue;
    addExport(global.getSymName(), global.getSymName());
    MemRefType type = global.getType();
    symbols.push_back(object(
        {{"name", global.getSymNameAttr()},
         {"type", builder.getStringAttr(
                      llvm::formatv("{0}", type.getElementType()).str())},
         {"elements", number(type.getNumElements())}}));
  }
}

/// A double takes two words, the low one first.
static int64_t wordsOf(TypeRange types) {
  return std::ssize(types) + llvm::count_if(types, llvm::IsaPred<Float64Type>);
}

Attribute Connector::describeScalar(Type type, NamedAttrList members) {
  if (wordsOf(type) > 1)
    members.set("words", number(wordsOf(type)));
  return members.getDictionary(builder.getContext());
}

Value Connector::loadScalar(Value words, int64_t first, Type type) {
  Value value = memref::LoadOp::create(builder, words, builder.index(first));
  if (type.isF64()) {
    Type wide = builder.getI64Type();
    Value high = arith::ExtUIOp::create(
        builder, wide,
        memref::LoadOp::create(builder, words, builder.index(first + 1)));
    high = arith::ShLIOp::create(builder, high,
                                 arith::ConstantIntOp::create(builder, 32, 64));
    value = arith::OrIOp::create(builder, high,
                                 arith::ExtUIOp::create(builder, wide, value));
  }
  if (!isa<FloatType>(type))
    return resize(builder, function.getLoc(), value, type);
  return arith::BitcastOp::create(
      builder, type,
      resize(builder, function.getLoc(), value,
             builder.getIntegerType(type.getIntOrFloatBitWidth())));
}

void Connector::connectInputs() {
  SmallVector<BlockArgument> scalars;
  for (BlockArgument argument : function.getArguments())
    if (!isa<MemRefType>(argument.getType()) && !argument.use_empty())
      scalars.push_back(argument);
  if (scalars.empty())
    return;
  Value words = addressOf(
      builder, function.getLoc(),
      addWords("inputs", wordsOf(ValueRange(ArrayRef(scalars)).getTypes())));
  int64_t first = 0;
  for (BlockArgument scalar : scalars) {
    std::string name = sourceNameOf(scalar);
    Value value = loadScalar(words, first, scalar.getType());
    first += wordsOf(scalar.getType());
    value.setLoc(NameLoc::get(builder.getStringAttr(name), function.getLoc()));
    scalar.replaceAllUsesWith(value);
    unsigned argument = scalar.getArgNumber();
    Attribute formula = function.getArgAttr(argument, attr::kFormula);
    inputs.push_back(describeScalar(
        scalar.getType(),
        object(
            {{"name", builder.getStringAttr(name)},
             {formula ? "formula" : "argument",
              formula ? formula : number(argument)},
             {"host_type", function.getArgAttr(argument, attr::kHostType)}})));
  }
}

SmallVector<Value, 2> Connector::toWords(Value value) {
  if (!value.getType().isF64())
    return {toWord(value)};
  Value bits = arith::BitcastOp::create(builder, builder.getI64Type(), value);
  Value high = arith::ShRUIOp::create(
      builder, bits, arith::ConstantIntOp::create(builder, 32, 64));
  return {toWord(bits), toWord(high)};
}

Value Connector::toWord(Value value) {
  Location loc = builder.getLoc();
  if (isa<FloatType>(value.getType()))
    value = arith::BitcastOp::create(
        builder,
        builder.getIntegerType(value.getType().getIntOrFloatBitWidth()), value);
  if (!isa<MemRefType>(value.getType()))
    return resize(builder, loc, value, builder.getI32Type());

  // Once memory is allocated, this cast's operand is the buffer's offset.
  Value offset =
      UnrealizedConversionCastOp::create(builder, builder.getIndexType(), value)
          .getResult(0);
  Value word;
  for (Value root : rootsOf(value)) {
    auto argument = dyn_cast<BlockArgument>(root);
    if (!argument)
      continue;
    Value id = arith::ConstantOp::create(
        builder, builder.getI32IntegerAttr(argument.getArgNumber()));
    Value isRoot =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, offset,
                              builder.index(placements.lookup(root).offset));
    word = word ? arith::SelectOp::create(builder, isRoot, id, word) : id;
  }
  return word ? word
              : arith::ConstantOp::create(builder,
                                          builder.getI32IntegerAttr(-1));
}

static std::string positionOf(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return llvm::formatv(
      "{0}:{1}:{2}: ", llvm::sys::path::filename(file.getFilename()),
      file.getLine(), file.getColumn());
}

/// Those that the host makes before the launch.
Attribute Connector::describeChecks() {
  SmallVector<Attribute> checks;
  for (auto check : function->getAttrOfType<ArrayAttr>(attr::kChecks)
                        .getAsRange<DictionaryAttr>())
    checks.push_back(object(
        {{"formula", check.get("formula")},
         {"message",
          builder.getStringAttr(positionOf(check.getAs<LocationAttr>("at")) +
                                check.getAs<StringAttr>("message").str())}}));
  return builder.getArrayAttr(checks);
}

void Connector::connectChecks(memref::GlobalOp words) {
  auto code = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(builder, builder.getI32IntegerAttr(value));
  };
  auto status = [&] { return addressOf(builder, builder.getLoc(), words); };
  builder.setInsertionPointToStart(&function.getBody().front());
  memref::StoreOp::create(builder, code(0), status(), builder.index(0));
  function.walk([&](RequireOp check) {
    faults.push_back(
        builder.getStringAttr(positionOf(check.getLoc()) + check.getMessage()));
    builder.setLoc(check.getLoc());
    builder.setInsertionPoint(check);
    // The first failure is the one to report.
    Value earlier = memref::LoadOp::create(builder, status(), builder.index(0));
    Value failed = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                         earlier, code(0));
    Value keep = arith::OrIOp::create(builder, check.getCondition(), failed);
    Value fault = code(std::ssize(faults));
    Value next = arith::SelectOp::create(builder, keep, earlier, fault);
    memref::StoreOp::create(builder, next, status(), builder.index(0));
    check.erase();
  });
}

void Connector::connectOutputs() {
  Operation *end = function.getBody().front().getTerminator();
  memref::GlobalOp words =
      addWords("outputs", 1 + wordsOf(end->getOperandTypes()));
  connectChecks(words);
  builder.setLoc(function.getLoc());
  builder.setInsertionPoint(end);
  Value address = addressOf(builder, function.getLoc(), words);
  int64_t next = 1;
  for (auto [i, value] : llvm::enumerate(end->getOperands())) {
    for (Value word : toWords(value))
      memref::StoreOp::create(builder, word, address, builder.index(next++));
    outputs.push_back(describeScalar(
        value.getType(),
        object({{"name", function.getResultAttr(i, attr::kName)},
                {"result", number(i)},
                {"host_type", function.getResultAttr(i, attr::kHostType)}})));
  }
  csl::FinishOp::create(builder);
  end->setOperands({});
}

DictionaryAttr Connector::run() {
  connectArrays();
  connectInputs();
  connectOutputs();
  addExport(csl::kEntry, csl::kEntry);
  NamedAttrList manifest(object({{"symbols", builder.getArrayAttr(symbols)},
                                 {"arrays", builder.getArrayAttr(arrays)},
                                 {"inputs", builder.getArrayAttr(inputs)},
                                 {"outputs", builder.getArrayAttr(outputs)},
                                 {"faults", builder.getArrayAttr(faults)}}));
  if (Attribute formulas = function->getAttr(attr::kFormulas))
    manifest.set("formulas", formulas);
  if (function->hasAttr(attr::kChecks))
    manifest.set("checks", describeChecks());
  return manifest.getDictionary(builder.getContext());
}

DictionaryAttr stencil::connectToHost(func::FuncOp function,
                                      const Placements &placements) {
  return Connector(function, placements).run();
}
