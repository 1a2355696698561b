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
         ArrayRef<TypedValue> computed, ArrayRef<HostArray> arrays,
         LaunchData &sent)
      : list(list), manifest(manifest), arrays(arrays), values(computed),
        order(list, manifest.formulas), tables(sent.symbols[list.symbol]),
        wordsOnPe(manifest.findSymbol(list.symbol)->elements) {
    tables.assign(manifest.width * manifest.height * wordsOnPe, 0);
  }

  Expected<Owners> deal();

private:
  uint32_t *tableOn(int64_t pe) {
    return &tables[pe * wordsOnPe + list.offset];
  }
  void update(int64_t place);
  Error takeSlots();
  void fillSlot(Station station, Slot slot);

  const PointList &list;
  const Manifest &manifest;
  ArrayRef<HostArray> arrays;
  std::vector<TypedValue> values;
  FormulaOrder order;
  std::vector<uint32_t> &tables;
  int64_t wordsOnPe, point = 0;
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
    slot.number = (*tableOn(slot.pe))++;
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
  uint32_t *words = tableOn(slot.pe) + 1 + slot.number * list.values.size();
  for (int64_t place : list.values)
    *words++ = values[place].type.kind == HostType::Float
                   ? values[place].bits
                   : wholeOf(values[place]);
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

Error dealOutPoints(const Manifest &manifest, ArrayRef<TypedValue> computed,
                    MutableArrayRef<HostArray> arrays, LaunchData &sent) {
  for (auto [number, list] : enumerate(manifest.lists)) {
    Expected<Owners> owners =
        Dealer(list, manifest, computed, arrays, sent).deal();
    if (!owners)
      return owners.takeError();
    for (HostArray &array : arrays)
      if (array.layout().list && array.layout().list->number == int64_t(number))
        array.dealTo(*owners);
  }
  return Error::success();
}

} // namespace stencil::runtime
