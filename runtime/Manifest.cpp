#include "runtime/Manifest.h"

#include "runtime/Support.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <set>

using namespace llvm;

namespace stencil::runtime {

/// Above any wafer's side and any PE's memory, and low enough that no sum or
/// product of checked values overflows.
constexpr int64_t kMaxSide = 1 << 12, kMaxElements = 1 << 16;
constexpr int64_t kMaxExtent = 1 << 28, kMaxPosition = int64_t(1) << 48;

static bool fromJSON(const json::Value &value, HostType &type,
                     json::Path path) {
  std::optional<HostType> parsed =
      HostType::parse(value.getAsString().value_or(""));
  if (!parsed)
    path.report("unknown type");
  type = parsed.value_or(HostType{});
  return parsed.has_value();
}

static bool fromJSON(const json::Value &value, Symbol &symbol,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  HostType type;
  bool parsed = object && object.map("name", symbol.name) &&
                object.map("type", type) &&
                object.map("elements", symbol.elements) &&
                object.mapOptional("sent", symbol.sent);
  symbol.is16Bit = type.bytes == 2;
  return parsed;
}

static bool fromJSON(const json::Value &value, HostLayout &host,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("offset", host.offset) &&
         object.map("strides", host.strides) &&
         object.mapOptional("rows", host.rows) &&
         object.mapOptional("levels", host.levels) &&
         object.mapOptional("start", host.start) &&
         object.map("first", host.first) && object.map("end", host.end);
}

static bool fromJSON(const json::Value &value, GridAxis &grid,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("axis", grid.axis) &&
         object.map("origin", grid.origin) && object.map("tile", grid.tile) &&
         object.mapOptional("pitch", grid.pitch) &&
         object.mapOptional("folded", grid.folded);
}

static bool fromJSON(const json::Value &value, ListedAxis &list,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("number", list.number) &&
         object.map("axis", list.axis) && object.map("shift", list.shift) &&
         object.map("partial", list.partial);
}

static bool fromJSON(const json::Value &value, Array &array, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", array.name) &&
         object.map("argument", array.argument) &&
         object.map("host_type", array.type) &&
         object.map("shape", array.shape) &&
         object.map("written", array.written) &&
         object.mapOptional("read", array.read) &&
         object.mapOptional("held", array.held) &&
         object.map("host", array.host) && object.map("grid", array.grid) &&
         object.map("symbol", array.symbol) &&
         object.map("offset", array.offset) &&
         object.map("strides", array.strides) &&
         object.mapOptional("low", array.low) && object.map("list", array.list);
}

static bool fromJSON(const json::Value &value, Scalar &scalar,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  if (!object || !object.map("name", scalar.name) ||
      !object.map("host_type", scalar.type) ||
      !object.mapOptional("words", scalar.words) ||
      !object.map("formula", scalar.formula))
    return false;
  return scalar.formula || (value.getAsObject()->get("result")
                                ? object.map("result", scalar.position)
                                : object.map("argument", scalar.position));
}

static bool fromJSON(const json::Value &value, Formula &formula,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("op", formula.op) &&
         object.map("type", formula.type) &&
         object.mapOptional("of", formula.of) &&
         object.mapOptional("value", formula.value) &&
         object.mapOptional("name", formula.name) &&
         object.mapOptional(formula.op == "element" ? StringLiteral("array")
                                                    : StringLiteral("argument"),
                            formula.argument);
}

static bool fromJSON(const json::Value &value, LaunchCheck &check,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("formula", check.formula) &&
         object.map("message", check.message);
}

namespace {
/// A scalar that has a type, but no name and no position.
struct Passed : Scalar {};
} // namespace

static bool fromJSON(const json::Value &value, Passed &scalar,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("host_type", scalar.type) &&
         object.mapOptional("words", scalar.words) &&
         object.map("reply", scalar.reply);
}

static bool fromJSON(const json::Value &value, HostStatement &statement,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  std::vector<Passed> values, replies;
  bool parsed =
      object && object.map("number", statement.number) &&
      object.map("at", statement.at) &&
      object.map("logged", statement.logged) &&
      object.map("gives", statement.gives) && object.map("values", values) &&
      object.map("replies", replies) && object.map("reads", statement.reads) &&
      object.map("writes", statement.writes);
  append_range(statement.values, values);
  append_range(statement.replies, replies);
  return parsed;
}

static bool fromJSON(const json::Value &value, LogLayout &log,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("page", log.page) &&
         object.map("elements", log.elements);
}

static bool fromJSON(const json::Value &value, ParcelLayout &parcel,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("elements", parcel.elements) &&
         object.map("symbols", parcel.symbols);
}

static bool fromJSON(const json::Value &value, PointList &list,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("at", list.at) &&
         object.map("first", list.first) && object.map("end", list.end) &&
         object.map("cells", list.cells) && object.map("values", list.values) &&
         object.map("checks", list.checks) &&
         object.mapOptional("span", list.span) &&
         object.map("tile", list.tile) && object.map("folded", list.folded) &&
         object.map("slots", list.slots) && object.map("symbol", list.symbol) &&
         object.map("offset", list.offset);
}

static bool fromJSON(const json::Value &value, Manifest &manifest,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("format", manifest.format) &&
         object.map("name", manifest.name) &&
         object.map("target", manifest.target) &&
         object.map("sdk", manifest.sdk) &&
         object.map("width", manifest.width) &&
         object.map("height", manifest.height) &&
         object.map("entry", manifest.entry) &&
         object.map("cslc", manifest.cslc) &&
         object.map("symbols", manifest.symbols) &&
         object.map("arrays", manifest.arrays) &&
         object.mapOptional("lists", manifest.lists) &&
         object.map("inputs", manifest.inputs) &&
         object.map("outputs", manifest.outputs) &&
         object.map("faults", manifest.faults) &&
         object.mapOptional("formulas", manifest.formulas) &&
         object.mapOptional("checks", manifest.checks) &&
         object.mapOptional("statements", manifest.statements) &&
         object.mapOptional("log", manifest.log) &&
         object.mapOptional("parcel", manifest.parcel);
}

static bool within(int64_t value, int64_t least, int64_t most) {
  return least <= value && value <= most;
}

static bool isIdentifier(StringRef name) {
  return !name.empty() &&
         all_of(name, [](char c) { return isAlnum(c) || c == '_'; });
}

static bool hasSaneHostLayout(const Array &array) {
  auto isSane = [](auto position) {
    return -kMaxPosition <= position && position <= kMaxPosition;
  };
  if (array.host.strides.size() != array.shape.size())
    return false;
  for (auto [extent, stride] : zip(array.shape, array.host.strides))
    if (!within(extent, 0, kMaxExtent) ||
        !isSane(double(extent) * double(stride)))
      return false;
  if (array.host.levels != 0 &&
      (array.shape.empty() ||
       !within(array.host.levels, array.shape[0], kMaxExtent) ||
       !isSane(double(array.host.levels) * double(array.host.strides[0]))))
    return false;
  return all_of(array.host.rows, isSane) && isSane(array.host.offset) &&
         isSane(array.host.first) && isSane(array.host.end);
}

static bool fitsItsSymbol(const Array &array, const Manifest &manifest) {
  const Symbol *symbol = manifest.findSymbol(array.symbol);
  if (!symbol || array.grid.size() != 2 || (array.written && !array.held) ||
      array.strides.size() != array.shape.size() ||
      !within(array.offset, 0, kMaxElements) ||
      !within(array.low, 0,
              array.type == HostType{HostType::Float, 8} ? kMaxElements : 0))
    return false;
  std::vector<int64_t> local = array.shape;
  if (const std::optional<ListedAxis> &list = array.list) {
    if (size_t(list->number) >= manifest.lists.size() ||
        size_t(list->axis) >= local.size() ||
        !within(list->shift, -kMaxExtent, kMaxExtent) || array.grid[0] ||
        array.grid[1] ||
        (list->partial &&
         (array.type.kind != HostType::Float || array.type.bytes < 4)))
      return false;
    local[list->axis] = manifest.lists[list->number].slots;
  }
  int64_t previousAxis = -1;
  for (auto [grid, pes] :
       zip(array.grid, std::array{manifest.width, manifest.height})) {
    if (!grid)
      continue;
    if (grid->folded && array.grid[1])
      return false;
    int64_t line = grid->folded ? manifest.width * manifest.height : pes;
    if (!within(grid->pitch, 1, INT32_MAX) ||
        !within(grid->axis, 0, int64_t(local.size()) - 1) ||
        grid->axis == previousAxis || !within(grid->tile, 1, kMaxElements) ||
        !within(grid->origin, 0,
                (divideCeilSigned(line - 1, grid->pitch) + 1) * grid->tile -
                    array.shape[grid->axis]))
      return false;
    local[grid->axis] =
        std::min(grid->tile, grid->origin + array.shape[grid->axis]);
    previousAxis = grid->axis;
  }
  int64_t last = array.offset + array.low;
  for (auto [extent, stride] : zip(local, array.strides)) {
    if (!within(stride, 0, kMaxElements))
      return false;
    last += std::max<int64_t>(extent - 1, 0) * stride;
  }
  return last < symbol->elements;
}

static bool hasSaneWords(const Scalar &scalar) {
  return within(scalar.words, 1,
                scalar.type == HostType{HostType::Float, 8} ? 2 : 1);
}

/// Gives each value and reply its first word, unless one is impossible.
static bool layOutStatements(Manifest &manifest) {
  for (HostStatement &statement : manifest.statements) {
    for (Scalar &scalar : concat<Scalar>(statement.values, statement.replies)) {
      if (!hasSaneWords(scalar) ||
          !within(scalar.reply.value_or(0), 0, kMaxElements))
        return false;
      scalar.firstWord = scalar.reply.value_or(statement.recordWords);
      int64_t &end = scalar.reply ? manifest.replyWords : statement.recordWords;
      end = std::max(end, scalar.firstWord + scalar.words);
    }
    if (!all_of(statement.replies,
                [](const Scalar &reply) { return reply.reply.has_value(); }))
      return false;
  }
  auto [page, elements] = manifest.log;
  return ((manifest.statements.empty() && elements == 0) ||
          (within(page, 1, kMaxElements) &&
           within(elements, page + 2, kMaxElements))) &&
         (manifest.parcel.symbols.empty() ||
          within(manifest.parcel.elements, 1, kMaxElements));
}

static bool isSane(const PointList &list, const Manifest &manifest) {
  auto exists = [&](int64_t formula) {
    return size_t(formula) < manifest.formulas.size();
  };
  const Symbol *symbol = manifest.findSymbol(list.symbol);
  return symbol && exists(list.first) && exists(list.end) &&
         all_of(list.values, exists) && !list.cells.empty() &&
         all_of(list.cells,
                [&](ArrayRef<int64_t> cell) {
                  return cell.size() == 2 && all_of(cell, exists);
                }) &&
         all_of(
             list.checks,
             [&](const LaunchCheck &check) { return exists(check.formula); }) &&
         (list.span.empty() || list.span.size() == 2) &&
         list.tile.size() == 2 && *min_element(list.tile) > 0 &&
         within(list.slots, 1, kMaxElements) &&
         within(list.offset, 0, kMaxElements) &&
         list.offset + list.slots * std::ssize(list.values) < symbol->elements;
}

static bool hasSaneScalars(const Manifest &manifest) {
  auto exists = [&](int64_t formula) {
    return size_t(formula) < manifest.formulas.size();
  };
  auto isSane = [&](const Scalar &scalar) {
    return hasSaneWords(scalar) && (!scalar.formula || exists(*scalar.formula));
  };
  return all_of(manifest.inputs, isSane) && all_of(manifest.outputs, isSane) &&
         all_of(manifest.checks, [&](const LaunchCheck &check) {
           return exists(check.formula);
         });
}

uint64_t Scalar::valueIn(ArrayRef<uint32_t> outputs) const {
  if (words == 2)
    return Make_64(outputs[firstWord + 1], outputs[firstWord]);
  uint64_t value = 0;
  type.fromWord(outputs[firstWord], &value);
  return value;
}

Error newerFormat(StringRef what, int64_t format, int64_t newest) {
  return failure(
      "{0} has format {1}, but this runtime reads only up to format "
      "{2}; install a newer release, or translate again with this one",
      what, format, newest);
}

static bool isSameAlong(unsigned dim, StringRef symbol,
                        const Manifest &manifest) {
  return none_of(
             manifest.lists,
             [&](const PointList &list) { return list.symbol == symbol; }) &&
         all_of(manifest.arrays, [&](const Array &array) {
           return array.symbol != symbol || array.hasCopiesAlong(dim);
         });
}

Expected<Manifest> Manifest::parse(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  auto invalid = [](Error error) {
    return failure("kernel.json is not valid: {0}", toString(std::move(error)));
  };
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return invalid(value.takeError());
  Manifest manifest;
  json::Path::Root root("kernel.json");
  bool isWhole = fromJSON(*value, manifest, root);
  // A newer format may differ in any other key.
  if (manifest.format > kNewestManifestFormat)
    return newerFormat("kernel.json", manifest.format, kNewestManifestFormat);
  if (!isWhole)
    return invalid(root.getError());
  if (!within(manifest.width, 1, kMaxSide) ||
      !within(manifest.height, 1, kMaxSide))
    return failure("kernel.json has an impossible width or height");
  if (manifest.cslc.size() < 2 || !isIdentifier(manifest.entry))
    return failure("kernel.json has no cslc command or no entry");
  for (const Symbol &symbol : manifest.symbols)
    if (!isIdentifier(symbol.name) || !within(symbol.elements, 1, kMaxElements))
      return failure("kernel.json has an impossible symbol '{0}'", symbol.name);
  for (const PointList &list : manifest.lists)
    if (!isSane(list, manifest))
      return failure("kernel.json has an impossible list of points");
  for (const Array &array : manifest.arrays)
    if (!hasSaneHostLayout(array) || !fitsItsSymbol(array, manifest))
      return failure("kernel.json places '{0}' outside its symbol or its PEs",
                     array.name);
  if (!hasSaneScalars(manifest))
    return failure("kernel.json has an impossible input, output or check");
  if (!layOutStatements(manifest))
    return failure("kernel.json has an impossible statement, log or parcel");
  for (Symbol &symbol : manifest.symbols)
    for (unsigned dim : {0, 1})
      symbol.isSameAlong[dim] = isSameAlong(dim, symbol.name, manifest);
  for (Scalar &output : manifest.outputs) {
    output.firstWord = manifest.outputWords;
    manifest.outputWords += output.words;
  }
  return manifest;
}

const Symbol *Manifest::findSymbol(StringRef name) const {
  auto found = find_if(symbols, [&](auto &each) { return each.name == name; });
  return found == symbols.end() ? nullptr : &*found;
}

bool Manifest::writes(StringRef symbol) const {
  return any_of(arrays, [&](const Array &array) {
    return array.written && array.symbol == symbol;
  });
}

bool Manifest::stops() const {
  return any_of(statements,
                [](const HostStatement &each) { return !each.logged; });
}

std::vector<Scalar> Manifest::scalarArguments() const {
  std::map<int64_t, Scalar> read;
  for (const Scalar &input : inputs)
    if (!input.formula)
      read[input.position] = input;
  for (const Formula &formula : formulas)
    if (formula.op == "argument")
      read[formula.argument] = {formula.name, formula.argument, formula.type};
  auto scalars = make_second_range(read);
  return {scalars.begin(), scalars.end()};
}

bool Manifest::hasInterfaceOf(const Manifest &other) const {
  auto interface = [](const Array &array) {
    return std::tie(array.argument, array.type, array.shape, array.host,
                    array.written);
  };
  auto identity = [](const Scalar &scalar) {
    return std::tie(scalar.name, scalar.position, scalar.type);
  };
  // A pass may have duplicated a host statement, so compare them as sets.
  auto numbersIn = [](const Manifest &manifest) {
    std::set<std::tuple<int64_t, size_t, size_t>> numbers;
    for (const HostStatement &each : manifest.statements)
      numbers.emplace(each.number, each.values.size(), each.replies.size());
    return numbers;
  };
  return numbersIn(*this) == numbersIn(other) &&
         std::ranges::equal(scalarArguments(), other.scalarArguments(), {},
                            identity, identity) &&
         std::ranges::equal(outputs, other.outputs, {}, identity, identity) &&
         std::ranges::equal(arrays, other.arrays, {}, interface, interface);
}

} // namespace stencil::runtime
