// How far apart on the grid the two ends of a dependence lie, and which order
// of the points keeps it.
#ifndef STENCIL_LOWERING_RAISE_DISTANCES_H
#define STENCIL_LOWERING_RAISE_DISTANCES_H

#include "dialects/stencil/SweepOrder.h"
#include "lowering/raise/Statement.h"

namespace stencil {

/// A way in which one access may touch an element before another does.
struct Ordering {
  mlir::Operation *scope;
  Iteration when;
};

/// An access, and a statement that it runs for.
struct StatementAccess {
  const Statement &statement;
  Access access;
};

/// From the points of some accesses to those of accesses that must follow them.
struct Distance {
  std::array<Interval, kGridRank> along{Interval::empty(), Interval::empty()};
  /// The same for just those pairs that lie level along the other dimension.
  std::array<Interval, kGridRank> level = along;

  /// Unbounded if an access of the nest at `root` runs at no one point.
  static Distance between(StatementAccess first, StatementAccess second,
                          llvm::ArrayRef<Ordering> orderings,
                          mlir::Operation *root);
  void include(const Distance &other);

  bool mayBeZero() const {
    return level[0].contains({0, 0}) && level[1].contains({0, 0});
  }
  /// The most points apart along either dimension.
  int64_t length() const;
  /// An order in which no second access comes before its first.
  std::optional<SweepOrder> order() const;
  /// Such as "3", "-1 to 1" or "(1, -1)", on a grid of `rank` dimensions.
  std::string describe(unsigned rank) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_DISTANCES_H
