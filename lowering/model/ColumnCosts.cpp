#include "lowering/model/ColumnCosts.h"

#include "lowering/analysis/ReadPlan.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/RoundCosts.h"

using namespace llvm;
using namespace stencil;
using csl_stencil::withRelays;

/// Whether the multicast can bring four of these distinct columns.
static bool hasCross(model::Neighbours columns) {
  return count_if(columns, [](csl_stencil::Neighbour column) {
           return std::abs(column[0]) + std::abs(column[1]) == 1;
         }) == 4;
}

double model::cyclesToFetchColumns(Neighbours columns, double elements,
                                   Chip chip) {
  bool multicasts = elements > kShortColumn && hasCross(withRelays(columns));
  return multicasts * cyclesToGatherCross(elements, chip) +
         double(withRelays(columns).size() - (multicasts ? 4 : 0)) *
             (elements > kLongestInRound ? cyclesToShift(elements, chip)
                                         : cyclesInRound(elements, chip));
}

double model::cyclesToStreamColumns(Neighbours columns, double elements,
                                    Chip chip) {
  if (isSummedInRound(columns, elements))
    return cyclesToFetchColumns(columns, elements, chip) +
           (is_contained(columns, csl_stencil::Neighbour{})
                ? cyclesInRound(elements, chip) / 2
                : 0);
  Depths arms{};
  for (auto [x, y] : columns)
    widen(arms, {-x, x, -y, y});
  if (arms == Depths{1, 1, 1, 1})
    return cyclesToStreamCross(elements, chip) +
           (is_contained(columns, csl_stencil::Neighbour{})
                ? cyclesToAddColumn(elements, chip, /*isScaled=*/true)
                : 0);
  double cycles = 0;
  for (int64_t radius : arms)
    cycles += radius ? cyclesToStream(radius, elements, chip) : 0;
  return cycles;
}

double model::cyclesToBufferColumns(Neighbours columns, double elements,
                                    Chip chip) {
  return cyclesToBuffer(std::ssize(withRelays(columns)), elements, chip,
                        hasCross(withRelays(columns)));
}

double model::cyclesToAddColumn(double elements, Chip chip, bool isScaled) {
  DsdOperand column{
      .kind = DsdOperand::Memory, .elements = elements, .stride = 1};
  return std::min(isScaled ? cyclesOfVector(VectorKind::MultiplyAdd,
                                            {column, column, column, {}}, chip)
                           : cyclesOfVector(VectorKind::Add,
                                            {column, column, column}, chip),
                  elements * (1 + isScaled + kAccessCycles));
}
