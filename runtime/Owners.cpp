#include "runtime/Owners.h"

using namespace llvm;

namespace stencil::runtime {

static int64_t wholeOf(TypedValue value) {
  return int64_t(std::clamp(value.type.toDouble(&value.bits), -0x1p62, 0x1p62));
}

std::optional<TypedValue> evaluateAt(int64_t point, const Formula &formula,
                                     ArrayRef<TypedValue> earlier,
                                     ArrayRef<HostArray> arrays) {
  if (formula.op == "point")
    return TypedValue{formula.type, uint64_t(point)};
  if (formula.op == "column" || formula.op == "row")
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

/// The PEs that hold a point's cells. A cell off the grid counts as the
/// nearest.
static SmallVector<int64_t, 4> pesOf(const PointList &list,
                                     const Manifest &manifest,
                                     ArrayRef<TypedValue> values) {
  SmallVector<int64_t, 4> pes;
  for (ArrayRef<int64_t> cell : list.cells) {
    auto along = [&](unsigned dim, int64_t count) {
      return peOf({.tile = list.tile[dim], .folded = list.folded},
                  std::max<int64_t>(wholeOf(values[cell[dim]]), 0), count,
                  manifest);
    };
    pes.push_back(
        along(0, manifest.width) +
        (list.folded ? 0 : manifest.width * along(1, manifest.height)));
  }
  sort(pes);
  pes.erase(unique(pes), pes.end());
  return pes;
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
      Pace pace = formula.op == "point"                           ? EachPoint
                  : formula.op == "column" || formula.op == "row" ? EachPe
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

static Expected<Owners> dealOut(const PointList &list, const Manifest &manifest,
                                std::vector<TypedValue> values,
                                ArrayRef<HostArray> arrays, LaunchData &sent) {
  int64_t wordsOnPe = manifest.findSymbol(list.symbol)->elements;
  std::vector<uint32_t> &tables = sent.symbols[list.symbol];
  tables.assign(manifest.width * manifest.height * wordsOnPe, 0);
  Owners owners{.first = wholeOf(values[list.first])};
  FormulaOrder order(list, manifest.formulas);
  for (int64_t point = owners.first, end = wholeOf(values[list.end]);
       point < end; ++point) {
    auto update = [&](ArrayRef<int64_t> places, int64_t pe) {
      for (int64_t place : places) {
        const Formula &formula = manifest.formulas[place];
        if (formula.op == "column")
          values[place].bits = pe % manifest.width;
        else if (formula.op == "row")
          values[place].bits = pe / manifest.width;
        else // It has been found possible, at another point.
          values[place] = *evaluateAt(
              point, formula, ArrayRef(values).take_front(place), arrays);
      }
    };
    update(order.forPoint, 0);
    for (const LaunchCheck &check : list.checks)
      if (!values[check.formula].bits)
        return failure("{0}, at point {1} of the list", check.message, point);

    SmallVector<Slot, 1> &slots = owners.slots.emplace_back();
    for (int64_t pe : pesOf(list, manifest, values)) {
      uint32_t *table = &tables[pe * wordsOnPe + list.offset];
      int64_t slot = (*table)++;
      if (slot == list.slots)
        return failure("{0}: more than {1} points of this list lie on the PE "
                       "at ({2}, {3}), "
                       "which has room for no more; run fewer steps in each "
                       "launch, so that a "
                       "point's traces are shorter, or spread the points over "
                       "more PEs with "
                       "--tile or --distribute",
                       list.at, list.slots, pe % manifest.width,
                       pe / manifest.width);
      slots.push_back({pe, slot});
      update(order.forPe, pe);
      for (auto [place, formula] : enumerate(list.values))
        table[1 + slot * list.values.size() + place] =
            values[formula].type.kind == HostType::Float
                ? values[formula].bits
                : wholeOf(values[formula]);
    }
  }
  return owners;
}

Error dealOutPoints(const Manifest &manifest, ArrayRef<TypedValue> computed,
                    MutableArrayRef<HostArray> arrays, LaunchData &sent) {
  for (auto [number, list] : enumerate(manifest.lists)) {
    Expected<Owners> owners =
        dealOut(list, manifest, computed.vec(), arrays, sent);
    if (!owners)
      return owners.takeError();
    for (HostArray &array : arrays)
      if (array.layout().list && array.layout().list->number == int64_t(number))
        array.dealTo(*owners);
  }
  return Error::success();
}

} // namespace stencil::runtime
