#include "report/LeastSums.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <list>
#include <map>

using namespace llvm;
using namespace stencil;
using namespace stencil::report;

using Row = SmallVector<SumTerm, 0>;

bool report::areClose(double first, double second) {
  return std::abs(first - second) <=
         1e-6 * std::max(std::abs(first), std::abs(second));
}

/// n terms need n - 1 additions, and one multiplication for each distinct
/// weight but 1. A multiplication takes an addition along, unless it is the
/// last of a sum that has no term of weight 1.
SumWork report::workOfSum(ArrayRef<SumTerm> terms, bool hasFreeWeight) {
  SmallVector<double> distinct;
  auto hasWeight = [&](double weight) {
    return any_of(distinct,
                  [&](double other) { return areClose(weight, other); });
  };
  bool hasOffset = false;
  for (const SumTerm &term : terms) {
    hasOffset |= !term.kind;
    if (term.kind && !hasWeight(std::abs(term.weight)))
      distinct.push_back(std::abs(term.weight));
  }
  if (distinct.empty())
    return {};
  bool hasUnit = hasFreeWeight || hasWeight(1);
  int products = int(distinct.size()) - hasUnit;
  int fused = hasUnit || hasOffset ? products : products - 1;
  return {products, int(terms.size()) - 1 - fused};
}

/// Whether one row is a multiple of the other, at some point along `axis`.
static bool areAlike(const Row &first, const Row &second, size_t axis) {
  return equal(first, second, [&](const SumTerm &own, const SumTerm &other) {
    return own.kind == other.kind &&
           own.offsets[axis] - first[0].offsets[axis] ==
               other.offsets[axis] - second[0].offsets[axis] &&
           areClose(own.weight * second[0].weight,
                    other.weight * first[0].weight);
  });
}

SumWork report::workOfSumByRows(ArrayRef<SumTerm> terms, bool hasFreeWeight,
                                bool fromLastAxis) {
  SumWork total;
  auto add = [&](SumWork work) {
    total.products += work.products;
    total.additions += work.additions;
  };
  size_t rank = 0;
  for (const SumTerm &term : terms)
    rank = std::max(rank, term.offsets.size());
  Row left(terms);
  // The address of each row that is summed is the kind of its sum.
  std::vector<std::list<Row>> summed(rank);
  for (size_t turn = 0; turn < rank; ++turn) {
    size_t axis = fromLastAxis ? rank - 1 - turn : turn;
    std::map<std::pair<const void *, SmallVector<int64_t, 4>>, Row> rows;
    for (const SumTerm &term : std::exchange(left, {})) {
      if (axis >= term.offsets.size()) {
        left.push_back(term);
        continue;
      }
      SmallVector<int64_t, 4> across = term.offsets;
      across[axis] = 0;
      rows[{term.kind, across}].push_back(term);
    }
    for (Row &row : make_second_range(rows)) {
      sort(row, [](auto &a, auto &b) { return a.offsets < b.offsets; });
      left.push_back(row[0]);
      if (row.size() == 1)
        continue;
      auto alike = find_if(summed[axis], [&](const Row &other) {
        return areAlike(row, other, axis);
      });
      if (alike == summed[axis].end()) {
        alike = summed[axis].insert(alike, row);
        add(workOfSum(row, /*hasFreeWeight=*/true));
      }
      left.back().kind = &*alike;
    }
  }
  add(workOfSum(left, hasFreeWeight));
  return total;
}
