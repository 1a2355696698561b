// Which axes of different arrays run side by side, and so can lie on the grid.
#ifndef STENCIL_LOWERING_RAISE_DIRECTIONS_H
#define STENCIL_LOWERING_RAISE_DIRECTIONS_H

#include "lowering/analysis/LoopRoles.h"
#include "lowering/raise/Arrays.h"

namespace stencil {

/// Sorts the axes of all arrays into directions. Axes that one counter indexes
/// have one direction; where uses disagree, the one with more elements wins.
class Directions {
public:
  explicit Directions(mlir::func::FuncOp function);

  /// The array whose axes `--distribute` numbers; null if no loop runs along
  /// any array.
  const ArrayGroup *principal() const { return principalGroup; }
  /// The directions of the axes of the principal array, as `--distribute`
  /// numbers them when it names `wanted`. If one of those is a time level or a
  /// component, along which no loop runs, only the other axes count.
  llvm::SmallVector<unsigned> numbering(llvm::ArrayRef<int64_t> wanted) const;
  /// The directions that are worth trying, slowest in memory first.
  llvm::SmallVector<unsigned> candidates() const;
  /// Such as "axis 1 of 'u'".
  std::string describe(unsigned direction) const;

  /// Lays the arrays of `clone` on the grid, with `chosen` along x and y.
  void apply(mlir::func::FuncOp clone, llvm::ArrayRef<unsigned> chosen) const;

private:
  struct Axis {
    size_t group;
    unsigned number, direction;
    /// Index `i` lies beside index `i + shift - other.shift` of another axis.
    int64_t shift = 0;
    /// Whether a counter steps along it, and whether anything but a counter
    /// with stride 1 or a constant indexes it.
    bool isSwept = false, isIrregular = false;
    /// Whether a time loop steps along it.
    bool isSeries = false;
    /// Its points lie this many of the finest level's apart.
    int64_t scale = 1;
  };
  struct Use;
  struct Link;

  void collectUses(size_t group, Access access,
                   llvm::MapVector<mlir::Operation *, std::vector<Use>> &uses);
  void relateByCounters();
  void findScales(llvm::ArrayRef<Link> links);
  void relateByPosition();
  void merge(unsigned first, unsigned second, int64_t shift);
  void choosePrincipal();
  /// The number of axes that loops sweep, and the elements along them.
  std::pair<int64_t, int64_t> sweptSizeOf(const ArrayGroup &group) const;
  llvm::ArrayRef<Axis> axesOf(const ArrayGroup &group) const;

  LoopRoles roles;
  std::vector<ArrayGroup> groups;
  std::vector<Axis> axes;
  /// The position in `axes` of each group's axis 0.
  std::vector<unsigned> firstAxis;
  const ArrayGroup *principalGroup = nullptr, *largestGroup = nullptr;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_DIRECTIONS_H
