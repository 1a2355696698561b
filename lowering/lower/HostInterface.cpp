#include "lowering/lower/HostInterface.h"

#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/View.h"
#include "lowering/analysis/WriteOnly.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/StopParts.h"
#include "lowering/lower/Words.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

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
  Attribute describeFormulas(ArrayAttr given);
  Attribute describeList(BlockArgument table);
  void connectArrays();
  void connectInputs();
  void connectOutputs();
  void connectChecks(memref::GlobalOp words);
  Attribute describeChecks(ArrayAttr given);
  void connectStatements();
  DenseI64ArrayAttr placedArgumentsOf(ValueRange buffers, int64_t &elements);
  Value argumentNumberOf(Value buffer);
  void addExport(StringRef target, StringRef name);

  Attribute number(int64_t value) { return builder.getI64IntegerAttr(value); }
  DictionaryAttr object(ArrayRef<std::pair<StringRef, Attribute>> members) {
    return objectOf(builder.getContext(), members);
  }

  func::FuncOp function;
  const Placements &placements;
  LibraryBuilder builder;
  SmallVector<Attribute> symbols, arrays, lists, inputs, outputs, faults;
  /// The place of each argument in `arrays`.
  DenseMap<int64_t, int64_t> arrayNumbers;
};
} // namespace

void Connector::addExport(StringRef target, StringRef name) {
  OpBuilder outside(function);
  csl::ExportOp::create(outside, function.getLoc(), target, name);
}

/// The number by which the host knows an argument, or what it is a part of.
static int64_t hostArgumentOf(func::FuncOp kernel, unsigned argument) {
  auto part = kernel.getArgAttrOfType<DenseI64ArrayAttr>(argument, attr::kPart);
  return part ? part[0] : argument;
}

Attribute Connector::describeArray(BlockArgument array, bool written) {
  auto type = cast<MemRefType>(array.getType());
  csl_stencil::TileAttr tile = csl_stencil::tileOf(type);
  Placement placement = placements.lookup(array);
  SmallVector<int64_t> strides = View::of(array).strides;
  unsigned argument = array.getArgNumber();

  // The host knows nothing of the axis that picks a pair's word, or of the
  // ghost lines that raising may have added.
  int64_t added = function.getArgAttr(argument, attr::kPairs) ? 1 : 0;
  SmallVector<int64_t> shape(tile ? tile.getShape() : type.getShape());
  SmallVector<int64_t> ghostsBefore(shape.size());
  auto ghosts =
      function.getArgAttrOfType<DenseI64ArrayAttr>(argument, attr::kGhosts);
  for (int64_t axis = added; ghosts && axis < type.getRank(); ++axis) {
    ghostsBefore[axis] = ghosts[2 * (axis - added)];
    shape[axis] -= ghostsBefore[axis] + ghosts[2 * (axis - added) + 1];
    if (!tile || !llvm::is_contained(tile.getGrid().getAxes(), axis))
      placement.offset += ghostsBefore[axis] * strides[axis];
  }
  auto listed =
      function.getArgAttrOfType<DictionaryAttr>(argument, attr::kList);
  if (listed)
    shape[added + listed.getAs<IntegerAttr>("axis").getInt()] =
        listed.getAs<IntegerAttr>("extent").getInt();
  written &= !function.getArgAttr(argument, attr::kReadOnly);

  SmallVector<Attribute> grid(kGridRank, builder.getUnitAttr());
  for (unsigned dim = 0; tile && dim < kGridRank; ++dim) {
    int64_t axis = tile.getGrid().getAxes()[dim];
    if (axis == kReplicated)
      continue;
    placement.offset += tile.getBefore()[dim] * strides[axis];
    grid[dim] = object({{"axis", number(axis - added)},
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
  NamedAttrList entry(object(
      {{"name", builder.getStringAttr(sourceNameOf(array))},
       {"argument", number(hostArgumentOf(function, argument))},
       {"host_type", function.getArgAttr(argument, attr::kHostType)},
       {"host", function.getArgAttr(argument, attr::kHost)},
       {"shape",
        builder.getDenseI64ArrayAttr(ArrayRef(shape).drop_front(added))},
       {"written", builder.getBoolAttr(written)},
       {"read",
        builder.getBoolAttr(!function.getArgAttr(argument, attr::kWriteOnly))},
       {"grid", builder.getArrayAttr(grid)},
       {"symbol", placement.global.getSymNameAttr()},
       {"offset", number(placement.offset)},
       {"strides",
        builder.getDenseI64ArrayAttr(ArrayRef(strides).drop_front(added))}}));
  if (listed)
    entry.set("list", listed);
  if (added)
    entry.set("low", number(strides.front()));
  if (auto whole = function.getArgAttrOfType<DenseI64ArrayAttr>(
          argument, attr::kHostReads)) {
    entry.set("shape", whole);
    entry.set("strides",
              builder.getDenseI64ArrayAttr(SmallVector<int64_t>(whole.size())));
    entry.set("held", builder.getBoolAttr(false));
  }
  return entry.getDictionary(builder.getContext());
}

void Connector::connectArrays() {
  // By this stage, library calls and builtins also write memory. Only builtins
  // can write a point that the PE owns.
  DenseSet<Value> written;
  auto note = [&](Value buffer) {
    written.insert_range(rootsOf(View::of(buffer).base));
  };
  function.walk([&](memref::StoreOp store) { note(store.getMemRef()); });
  function.walk([&](csl::BuiltinOp op) { note(op.getArguments()[0]); });

  // The host fills an array that it does not send with a marker NaN. A value
  // from a host statement could equal that marker.
  bool hostGives = llvm::any_of(hostStatementsIn(function), [](HostOp each) {
    return each.getStatement() != kMovesWindow &&
           (each.getNumResults() || !each.getWrites().empty());
  });
  SetVector<Operation *> globals;
  for (BlockArgument argument : function.getArguments()) {
    memref::GlobalOp global = placements.lookup(argument).global;
    if (!global)
      continue;
    if (function.getArgAttr(argument.getArgNumber(), attr::kListTable)) {
      lists.push_back(describeList(argument));
    } else {
      arrayNumbers[argument.getArgNumber()] = std::ssize(arrays);
      arrays.push_back(describeArray(argument, written.contains(argument)));
    }
    if (!globals.insert(global))
      continue;
    addExport(global.getSymName(), global.getSymName());
    MemRefType type = global.getType();
    NamedAttrList symbol(object(
        {{"name", global.getSymNameAttr()},
         {"type", builder.getStringAttr(
                      llvm::formatv("{0}", type.getElementType()).str())},
         {"elements", number(type.getNumElements())}}));
    if (!hostGives && type.getElementType().isF32() &&
        written.contains(argument) &&
        function.getArgAttr(argument.getArgNumber(), attr::kWriteOnly))
      symbol.set("sent", builder.getBoolAttr(false));
    symbols.push_back(symbol.getDictionary(builder.getContext()));
  }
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
      addExportedArray(function, "inputs",
                       wordsOf(ValueRange(ArrayRef(scalars)).getTypes())));
  int64_t first = 0;
  for (BlockArgument scalar : scalars) {
    std::string name = sourceNameOf(scalar);
    Value value = loadScalar(builder, words, first, scalar.getType());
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

Value Connector::argumentNumberOf(Value value) {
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

static std::string prefixOf(Location loc) {
  std::string position = positionOf(loc);
  return position.empty() ? "" : position + ": ";
}

/// Those that the host makes before the launch.
Attribute Connector::describeChecks(ArrayAttr given) {
  SmallVector<Attribute> checks;
  for (auto check : given.getAsRange<DictionaryAttr>())
    checks.push_back(object(
        {{"formula", check.get("formula")},
         {"message",
          builder.getStringAttr(prefixOf(check.getAs<LocationAttr>("at")) +
                                check.getAs<StringAttr>("message").str())}}));
  return builder.getArrayAttr(checks);
}

/// One of the host's arguments may hold several arrays.
Attribute Connector::describeFormulas(ArrayAttr given) {
  SmallVector<Attribute> formulas;
  for (NamedAttrList formula : given.getAsRange<DictionaryAttr>()) {
    if (cast<StringAttr>(formula.get("op")) == "element")
      formula.set("array",
                  number(arrayNumbers.at(
                      cast<IntegerAttr>(formula.erase("argument")).getInt())));
    formulas.push_back(formula.getDictionary(builder.getContext()));
  }
  return builder.getArrayAttr(formulas);
}

Attribute Connector::describeList(BlockArgument table) {
  NamedAttrList list(function.getArgAttrOfType<DictionaryAttr>(
      table.getArgNumber(), attr::kListTable));
  Placement placement = placements.lookup(table);
  list.set("at", builder.getStringAttr(
                     StringRef(positionOf(table.getLoc())).rtrim(": ")));
  list.set("checks", describeChecks(cast<ArrayAttr>(list.get("checks"))));
  list.erase("likely");
  list.set("folded", builder.getBoolAttr(function->hasAttr(attr::kFold)));
  list.set("symbol", placement.global.getSymNameAttr());
  list.set("offset", number(placement.offset));
  return list.getDictionary(builder.getContext());
}

void Connector::connectChecks(memref::GlobalOp words) {
  auto code = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(builder, builder.getI32IntegerAttr(value));
  };
  auto status = [&] { return addressOf(builder, builder.getLoc(), words); };
  builder.setInsertionPointToStart(&function.getBody().front());
  memref::StoreOp::create(builder, code(0), status(), builder.index(0));
  bool hasLog = !hostStatementsIn(function).empty();
  function.walk([&](RequireOp check) {
    faults.push_back(
        builder.getStringAttr(prefixOf(check.getLoc()) + check.getMessage()));
    builder.setLoc(check.getLoc());
    builder.setInsertionPoint(check);
    // The first failure is the one to report.
    Value earlier = memref::LoadOp::create(builder, status(), builder.index(0));
    Value failed = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                         earlier, code(0));
    Value keep = arith::OrIOp::create(builder, check.getCondition(), failed);
    Value fault = code(std::ssize(faults));
    if (hasLog) {
      // The log shows which statements came before it.
      Value isFirst =
          arith::XOrIOp::create(builder, keep, builder.boolean(true));
      builder.setInsertionPoint(
          scf::IfOp::create(builder, isFirst, /*withElseRegion=*/false)
              .thenYield());
      ArrayAttr none = builder.getArrayAttr({});
      HostOp::create(builder, TypeRange(), 0, ValueRange(), ValueRange(),
                     ValueRange(), none, none, /*logged=*/true, IntegerAttr())
          ->setAttr(kFaultAttr, builder.getUnitAttr());
    } else {
      fault = arith::SelectOp::create(builder, keep, earlier, fault);
    }
    memref::StoreOp::create(builder, fault, status(), builder.index(0));
    check.erase();
  });
}

void Connector::connectOutputs() {
  Operation *end = function.getBody().front().getTerminator();
  memref::GlobalOp words = addExportedArray(
      function, "outputs", 1 + wordsOf(end->getOperandTypes()));
  connectChecks(words);
  builder.setLoc(function.getLoc());
  builder.setInsertionPoint(end);
  Value address = addressOf(builder, function.getLoc(), words);
  int64_t next = 1;
  for (auto [i, value] : llvm::enumerate(end->getOperands())) {
    for (Value word : toWords(builder, isa<MemRefType>(value.getType())
                                           ? argumentNumberOf(value)
                                           : value))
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

/// Leaves out the arrays that the device does not hold. Adds the size of the
/// others to `elements`.
DenseI64ArrayAttr Connector::placedArgumentsOf(ValueRange buffers,
                                               int64_t &elements) {
  SetVector<int64_t> numbers;
  for (Value buffer : buffers) {
    size_t before = numbers.size();
    for (Value root : rootsOf(buffer))
      if (isa<BlockArgument>(root) && placements.lookup(root).global)
        numbers.insert(cast<BlockArgument>(root).getArgNumber());
    auto type = cast<MemRefType>(buffer.getType());
    csl_stencil::TileAttr tile = csl_stencil::tileOf(type);
    if (numbers.size() > before)
      elements +=
          ShapedType::getNumElements(tile ? tile.getShape() : type.getShape());
  }
  SetVector<int64_t> wholes;
  for (int64_t number : numbers)
    wholes.insert(hostArgumentOf(function, number));
  return builder.getDenseI64ArrayAttr(wholes.getArrayRef());
}

void Connector::connectStatements() {
  for (HostOp statement : hostStatementsIn(function)) {
    builder.setLoc(statement.getLoc());
    builder.setInsertionPoint(statement);
    for (OpOperand &value : statement.getValuesMutable())
      if (isa<MemRefType>(value.get().getType()))
        value.set(argumentNumberOf(value.get()));
    int64_t elements = 0;
    statement->setAttr(kReadsAttr,
                       placedArgumentsOf(statement.getReads(), elements));
    if (!statement.getWrites().empty())
      statement->setAttr(kWritesAttr,
                         placedArgumentsOf(statement.getWrites(), elements));
    statement.setElements(std::min<int64_t>(
        elements, int64_t(statement.getElements().value_or(elements))));
    statement.getReadsMutable().clear();
    statement.getWritesMutable().clear();
  }
}

DictionaryAttr Connector::run() {
  connectArrays();
  connectInputs();
  connectStatements();
  connectOutputs();
  addExport(csl::kEntry, csl::kEntry);
  NamedAttrList manifest(object({{"symbols", builder.getArrayAttr(symbols)},
                                 {"arrays", builder.getArrayAttr(arrays)},
                                 {"inputs", builder.getArrayAttr(inputs)},
                                 {"outputs", builder.getArrayAttr(outputs)},
                                 {"faults", builder.getArrayAttr(faults)}}));
  if (!lists.empty())
    manifest.set("lists", builder.getArrayAttr(lists));
  if (auto formulas = function->getAttrOfType<ArrayAttr>(attr::kFormulas))
    manifest.set("formulas", describeFormulas(formulas));
  if (auto checks = function->getAttrOfType<ArrayAttr>(attr::kChecks))
    manifest.set("checks", describeChecks(checks));
  return manifest.getDictionary(builder.getContext());
}

DictionaryAttr stencil::connectToHost(func::FuncOp function,
                                      const Placements &placements) {
  return Connector(function, placements).run();
}
