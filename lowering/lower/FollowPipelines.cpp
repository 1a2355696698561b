#include "dialects/csl/library/Exchanges.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/model/Wavefronts.h"

namespace stencil {
#define GEN_PASS_DEF_FOLLOWPIPELINESPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl::library;

static void split(csl::CallOp shift, bool sendsFirst) {
  LibraryBuilder builder(shift);
  auto same = [&](StringRef parameter) {
    return NamedArgument(parameter,
                         shift.getArguments()[kShift.positionOf(parameter)]);
  };
  for (bool sends : {sendsFirst, !sendsFirst})
    builder.call(sends ? kSend : kReceive,
                 {same("heading"), same("bits"), same("count"),
                  same(sends ? "from" : "into")});
  shift.erase();
}

namespace {
struct FollowPipelines
    : stencil::impl::FollowPipelinesPassBase<FollowPipelines> {
  void runOnOperation() override {
    for (auto [shift, isAgainstFlow] :
         model::shiftsInFullPipelines(getOperation()))
      split(shift, isAgainstFlow);
  }
};
} // namespace
