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
  if (formula.op != "element")
    return evaluate(formula, earlier);
  const HostArray *array = find_if(arrays, [&](const HostArray &each) {
    return each.layout().argument == formula.argument &&
           each.layout().type == formula.type;
  });
  SmallVector<int64_t> index;
  for (int64_t place : formula.of) {
    if (size_t(place) >= earlier.size())
      return std::nullopt;
    index.push_back(wholeOf(earlier[place]));
  }
  if (array == arrays.end())
    return std::nullopt;
  return TypedValue{formula.type, array->valueAt(index)};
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

static Expected<Owners> dealOut(const PointList &list, const Manifest &manifest,
                                std::vector<TypedValue> values,
                                ArrayRef<HostArray> arrays, LaunchData &sent) {
  int64_t wordsOnPe = manifest.findSymbol(list.symbol)->elements;
  std::vector<uint32_t> &tables = sent.symbols[list.symbol];
  tables.assign(manifest.width * manifest.height * wordsOnPe, 0);
  Owners owners{.first = wholeOf(values[list.first])};
  for (int64_t point = owners.first, end = wholeOf(values[list.end]);
       point < end; ++point) {
    // Each formula has been found possible, at another point.
    for (auto [place, formula] : enumerate(manifest.formulas))
      if (formula.op != "argument" && formula.op != "constant")
        values[place] = *evaluateAt(point, formula,
                                    ArrayRef(values).take_front(place), arrays);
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
      for (auto [place, formula] : enumerate(list.values))
        table[1 + slot * list.values.size() + place] = wholeOf(values[formula]);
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
