#include "runtime/Owners.h"

#include <map>

using namespace llvm;

namespace stencil::runtime {

static int64_t wholeOf(TypedValue value) {
  return int64_t(std::clamp(value.type.toDouble(&value.bits), -0x1p62, 0x1p62));
}

/// The formulas that give a point's slot on an adjacent PE, and its offset.
constexpr std::pair<StringLiteral, std::pair<int64_t, int64_t>> kSides[] = {
    {"west", {-1, 0}}, {"east", {1, 0}}, {"north", {0, -1}}, {"south", {0, 1}}};

static bool namesPe(const Formula &formula) {
  return formula.op == "column" || formula.op == "row" ||
         is_contained(make_first_range(kSides), formula.op);
}

std::optional<TypedValue> evaluateAt(int64_t point, const Formula &formula,
                                     ArrayRef<TypedValue> earlier,
                                     ArrayRef<HostArray> arrays) {
  if (formula.op == "point")
    return TypedValue{formula.type, uint64_t(point)};
  if (formula.of.empty() && namesPe(formula))
    return TypedValue{formula.type};
  if (formula.op != "element")
    return evaluate(formula, earlier);
  SmallVector<int64_t> index;
  for (int64_t place : formula.of) {
    if (size_t(place) >= earlier.size())
      return std::nullopt;
    index.push_back(wholeOf(earlier[place]));
  }
  if (size_t(formula.argument) >= arrays.size() ||
      arrays[formula.argument].layout().type != formula.type)
    return std::nullopt;
  return TypedValue{formula.type, arrays[formula.argument].valueAt(index)};
}

/// The number of a tile along x and y.
using Station = std::pair<int64_t, int64_t>;

/// The tiles that hold a point's cells, and if sums are to meet, those between.
/// A cell off the grid counts as the nearest. None if they lie too far apart.
static std::map<Station, Slot> stationsOf(const PointList &list,
                                          const Manifest &manifest,
                                          ArrayRef<TypedValue> values) {
  std::array<int64_t, 2> last{manifest.width - 1, manifest.height - 1};
  if (list.folded)
    last = {manifest.width * manifest.height - 1, 0};
  std::array<int64_t, 2> least = last, most{};
  std::map<Station, Slot> stations;
  for (ArrayRef<int64_t> cell : list.cells) {
    std::array<int64_t, 2> at{};
    for (unsigned dim : {0, 1}) {
      at[dim] = std::clamp<int64_t>(wholeOf(values[cell[dim]]) / list.tile[dim],
                                    0, last[dim]);
      least[dim] = std::min(least[dim], at[dim]);
      most[dim] = std::max(most[dim], at[dim]);
    }
    stations[{at[0], at[1]}];
  }
  if (list.span.empty())
    return stations;
  for (unsigned dim : {0, 1})
    if (most[dim] - least[dim] >
        divideCeilSigned(list.span[dim], list.tile[dim]))
      return {};
  for (int64_t x = least[0]; x <= most[0]; ++x)
    for (int64_t y = least[1]; y <= most[1]; ++y)
      stations[{x, y}];
  return stations;
}

namespace {
/// The formulas that a list needs again for each point, and for each of the
/// point's PEs, in order.
struct FormulaOrder {
  std::vector<int64_t> forPoint, forPe;

  FormulaOrder(const PointList &list, ArrayRef<Formula> formulas) {
    std::vector<bool> isNeeded(formulas.size());
    for (int64_t place : list.values)
      isNeeded[place] = true;
    for (ArrayRef<int64_t> cell : list.cells)
      isNeeded[cell[0]] = isNeeded[cell[1]] = true;
    for (const LaunchCheck &check : list.checks)
      isNeeded[check.formula] = true;
    for (size_t place = formulas.size(); place-- > 0;)
      for (int64_t term : formulas[place].of)
        if (isNeeded[place] && size_t(term) < place)
          isNeeded[term] = true;

    enum Pace { Once, EachPoint, EachPe };
    std::vector<Pace> paces;
    for (auto [place, formula] : enumerate(formulas)) {
      Pace pace = namesPe(formula)        ? EachPe
                  : formula.op == "point" ? EachPoint
                                          : Once;
      for (int64_t term : formula.of)
        if (formula.op != "argument" && size_t(term) < place)
          pace = std::max(pace, paces[term]);
      paces.push_back(pace);
      if (isNeeded[place] && pace != Once)
        (pace == EachPe ? forPe : forPoint).push_back(int64_t(place));
    }
  }
};
} // namespace

namespace {
/// Deals out the points of one list.
class Dealer {
public:
  Dealer(const PointList &list, const Manifest &manifest,
         ArrayRef<TypedValue> computed, ArrayRef<HostArray> arrays)
      : list(list), manifest(manifest), arrays(arrays), values(computed),
        order(list, manifest.formulas) {}

  Expected<Owners> deal();
  void placeTables(const WholeSymbol &symbol, LaunchData &sent) const;

private:
  void update(int64_t place);
  Error takeSlots();
  void fillSlot(Station station, Slot slot);

  const PointList &list;
  const Manifest &manifest;
  ArrayRef<HostArray> arrays;
  std::vector<TypedValue> values;
  FormulaOrder order;
  /// By PE: its number of points, and then their words.
  std::map<int64_t, std::vector<uint32_t>> tables;
  int64_t point = 0;
  std::map<Station, Slot> stations;
};
} // namespace

/// Each formula has been found possible, at another point.
void Dealer::update(int64_t place) {
  values[place] = *evaluateAt(point, manifest.formulas[place],
                              ArrayRef(values).take_front(place), arrays);
}

Error Dealer::takeSlots() {
  stations = stationsOf(list, manifest, values);
  if (stations.empty())
    return failure("{0}: the cells of point {1} of this list lie further apart "
                   "than its window is wide; keep the point inside the grid",
                   list.at, point);
  for (auto &[station, slot] : stations) {
    slot.pe = peOf({.tile = 1, .folded = list.folded}, station.first,
                   manifest.width, manifest) +
              manifest.width * station.second;
    slot.number = tables.try_emplace(slot.pe, 1).first->second.front()++;
    if (slot.number == list.slots)
      return failure(
          "{0}: more than {1} points of this list lie on the PE at "
          "({2}, {3}), which has room for no more; split the list "
          "over two loops with arrays of their own, keep shorter "
          "traces, or spread the points over more PEs with --tile or "
          "--distribute",
          list.at, list.slots, slot.pe % manifest.width,
          slot.pe / manifest.width);
  }
  return Error::success();
}

void Dealer::fillSlot(Station station, Slot slot) {
  for (int64_t place : order.forPe) {
    const Formula &formula = manifest.formulas[place];
    if (!formula.of.empty()) {
      update(place);
      continue;
    }
    int64_t number = formula.op == "column" ? slot.pe % manifest.width
                                            : slot.pe / manifest.width;
    for (auto [side, offset] : kSides)
      if (formula.op == side) {
        auto other = stations.find(
            {station.first + offset.first, station.second + offset.second});
        number = other == stations.end() ? -1 : other->second.number;
      }
    values[place].bits = number;
  }
  for (int64_t place : list.values)
    tables[slot.pe].push_back(values[place].type.kind == HostType::Float
                                  ? values[place].bits
                                  : wholeOf(values[place]));
}

Expected<Owners> Dealer::deal() {
  Owners owners{.first = wholeOf(values[list.first])};
  int64_t end = wholeOf(values[list.end]);
  for (point = owners.first; point < end; ++point) {
    for (int64_t place : order.forPoint)
      update(place);
    for (const LaunchCheck &check : list.checks)
      if (!values[check.formula].bits)
        return failure("{0}, at point {1} of the list", check.message, point);
    if (Error error = takeSlots())
      return error;
    SmallVector<Slot, 1> &slots = owners.slots.emplace_back();
    for (auto [station, slot] : stations) {
      fillSlot(station, slot);
      slots.push_back(slot);
    }
  }
  return owners;
}

void Dealer::placeTables(const WholeSymbol &symbol, LaunchData &sent) const {
  std::vector<uint32_t> &words = sent.symbols[list.symbol];
  words.resize(symbol.hostWords());
  for (const auto &[pe, table] : tables)
    copy(table, &words[*symbol.blockOfPe(pe) * symbol.elements + list.offset]);
}

/// The PEs that have a point of any list that uses `symbol`. Nothing if they
/// are many, or if it holds other data too.
static std::optional<Holders>
holdersOf(StringRef symbol, const Manifest &manifest, ArrayRef<Owners> owners) {
  std::set<int64_t> lists, pes;
  for (auto [number, list] : enumerate(manifest.lists))
    if (list.symbol == symbol)
      lists.insert(int64_t(number));
  for (const Array &array : manifest.arrays) {
    if (array.symbol != symbol)
      continue;
    if (!array.list)
      return std::nullopt;
    lists.insert(array.list->number);
  }
  for (int64_t number : lists)
    for (ArrayRef<Slot> slots : owners[number].slots)
      for (Slot slot : slots)
        pes.insert(slot.pe);
  if (2 * std::ssize(pes) >= manifest.width * manifest.height)
    return std::nullopt;
  return Holders(pes.begin(), pes.end());
}

Error dealOutPoints(const Manifest &manifest, ArrayRef<TypedValue> computed,
                    MutableArrayRef<HostArray> arrays, LaunchData &sent) {
  std::vector<Dealer> dealers;
  std::vector<Owners> owners;
  for (const PointList &list : manifest.lists)
    if (Error error = dealers.emplace_back(list, manifest, computed, arrays)
                          .deal()
                          .moveInto(owners.emplace_back()))
      return error;
  for (const Symbol &symbol : manifest.symbols)
    if (std::optional<Holders> few = holdersOf(symbol.name, manifest, owners))
      sent.holders[symbol.name] = std::move(*few);

  for (auto [list, dealer] : zip(manifest.lists, dealers))
    dealer.placeTables(WholeSymbol(manifest, list.symbol, sent.holders), sent);
  for (HostArray &array : arrays)
    if (const Array &layout = array.layout(); layout.list)
      array.dealTo(owners[layout.list->number],
                   WholeSymbol(manifest, layout.symbol, sent.holders));
  return Error::success();
}

} // namespace stencil::runtime
