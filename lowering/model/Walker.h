// Follows a kernel's control flow without its data, to count what runs.
#ifndef STENCIL_LOWERING_MODEL_WALKER_H
#define STENCIL_LOWERING_MODEL_WALKER_H

#include "lowering/analysis/LinearForm.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>
#include <memory>
#include <optional>

namespace stencil::model {

/// The part of a kernel to count.
struct Portion {
  /// Null for the whole launch.
  mlir::Operation *loop = nullptr;
  /// Counts all but the loop.
  bool isOutside = false;
  /// For comparing two lowerings: fewer samples, and a nominal number of trips
  /// for a loop of unknown length.
  bool isRough = false;
  /// The turns of the loop that are followed. Six cover whole periods of two or
  /// three buffers that trade places.
  int64_t turns = 6;
  /// How often a condition holds, by the values that it takes from outside the
  /// loop. Copies share it, so that it is worked out once for all PEs.
  using Frequencies =
      std::map<std::pair<void *, std::vector<std::optional<int64_t>>>,
               std::optional<double>>;
  std::shared_ptr<Frequencies> frequencies = std::make_shared<Frequencies>();
};

/// Enough turns of the time loop to find what happens only now and then.
constexpr int64_t kLongRunTurns = 5040;

/// Integers are followed wherever they do not depend on data. A long loop is
/// sampled, so the time taken does not grow with the grid.
class Walker {
public:
  virtual ~Walker() = default;

  void walk(mlir::func::FuncOp kernel, const Portion &part);
  /// Whether a loop of unknown length was met, and counted once.
  bool metOpenLoop() const { return hasOpenLoop; }

protected:
  using Known = std::optional<int64_t>;

  /// Called for a run of `op` that stands for `times` runs, which is 0 outside
  /// the step. Only `scf` ops and calls are followed unasked.
  virtual void visit(mlir::Operation *op, double times) = 0;
  /// How often to count an arm of a branch whose condition is not known.
  virtual double shareOf(mlir::Region &arm) = 0;
  /// Whether `loop` does something so seldom that samples would miscount it.
  virtual bool needsEveryTurn(mlir::scf::ForOp loop) { return false; }

  Known valueOf(mlir::Value value) const { return values.lookup(value); }
  void bind(mlir::Value value, Known known) { values[value] = known; }
  /// What a loop or a vector of unknown length, `count`, counts for.
  double lengthOf(const LinearForm &count) const;
  void run(mlir::Block &block, double times);
  /// Calls `body` with some of the numbers below `count`, in order, and how
  /// many each stands for. The ends stand for themselves, since boundary
  /// conditions single them out.
  void sample(int64_t count,
              llvm::function_ref<void(int64_t, double share)> body);

private:
  void runFor(mlir::scf::ForOp loop, double times);
  void runWhile(mlir::scf::WhileOp loop, double times);
  void runIf(mlir::scf::IfOp branch, double times);
  std::optional<double> frequencyOf(mlir::Value condition);
  std::optional<double> misjudgedShareOf(mlir::scf::IfOp branch);
  void runCall(mlir::func::CallOp call, double times);
  void assign(mlir::ValueRange variables, mlir::ValueRange sources);
  void forget(mlir::ValueRange variables);
  Known evaluate(mlir::Operation *op) const;

  Portion step;
  llvm::DenseMap<mlir::Value, Known> values;
  llvm::DenseMap<mlir::Value, std::optional<double>> frequencies;
  /// The runs of the present block that the samples around it make.
  int64_t samples = 1;
  bool hasOpenLoop = false;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_WALKER_H
