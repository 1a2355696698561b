#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/LoopRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace stencil;

namespace {
class AnalysisTest : public testing::Test {
protected:
  /// Parses a function body, in which ops are found by `{id = "name"}`.
  void parse(StringRef body) {
    context.loadDialect<StencilDialect, arith::ArithDialect, func::FuncDialect,
                        math::MathDialect, memref::MemRefDialect,
                        scf::SCFDialect>();
    std::string text = R"(!a = memref<16x16xf32>
      func.func @f(%a: !a, %b: !a, %c: !a, %n: index, %w: i32, %v: f32) {)";
    for (int number : {0, 1, 2, 3, 15, 16})
      text += llvm::formatv("%c{0} = arith.constant {0} : index\n", number);
    module =
        parseSourceString<ModuleOp>(text + body.str() + "return }", &context);
    ASSERT_TRUE(module);
  }

  Operation *op(StringRef id) {
    Operation *found = nullptr;
    module->walk([&](Operation *candidate) {
      if (candidate->getAttr("id") == StringAttr::get(&context, id))
        found = candidate;
    });
    return found;
  }
  Value value(StringRef id) { return op(id)->getResult(0); }
  Value counter(StringRef id) {
    return cast<scf::ForOp>(op(id)).getInductionVar();
  }
  Interval range(StringRef id) { return rangeOf(value(id), op(id)); }
  bool overlap(StringRef first, StringRef second, StringRef loop,
               Iteration when) {
    return mayOverlap(Access(op(first)), Access(op(second)), op(loop), when);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(AnalysisTest, FormsSeeThroughCastsAndRebuild) {
  parse(R"(scf.for %i = %c0 to %c16 step %c1 {
    %two = arith.constant 2 : i32
    %narrow = arith.index_cast %i : index to i32
    %times = arith.shli %narrow, %two : i32
    %less = arith.subi %times, %two : i32
    %wide = arith.index_cast %less : i32 to index
    %index = stencil.subscript %wide of %c16 {id = "index"}
  } {id = "i"})");
  LinearForm form = linearFormOf(value("index"));
  EXPECT_EQ(form, LinearForm::atom(counter("i")) * 4 - 2);
  OpBuilder builder(op("index"));
  EXPECT_EQ(linearFormOf(form.build(builder, builder.getUnknownLoc())), form);
}

TEST_F(AnalysisTest, ArithmeticThatMayWrapStaysAnAtom) {
  parse(R"(%one = arith.constant 1 : i32
    %wraps = arith.addi %w, %one {id = "wraps"} : i32
    %exact = arith.addi %w, %one overflow<nsw> {id = "exact"} : i32
    )");
  EXPECT_EQ(linearFormOf(value("wraps")), LinearForm::atom(value("wraps")));
  EXPECT_EQ(linearFormOf(value("exact")).constant, 1);
}

TEST_F(AnalysisTest, RangesUseConditionsAndNonlinearOps) {
  parse(R"(scf.for %i = %c0 to %c16 step %c1 {
    %before = arith.subi %i, %c1 : index
    %clamped = arith.maxsi %before, %c0 : index
    %gap = arith.subi %clamped, %i {id = "gap"} : index
    %rest = arith.remsi %before, %c3 {id = "rest"} : index
    %inner = arith.cmpi sgt, %i, %c2 : index
    scf.if %inner {
      %guarded = arith.subi %i, %c3 {id = "guarded"} : index
    }
    scf.for %j = %c0 to %i step %c1 {
      %apart = arith.subi %i, %j {id = "apart"} : index
    }
  })");
  EXPECT_EQ(range("gap"), (Interval{-1, 0}));
  EXPECT_EQ(range("rest"), (Interval{-1, 2}));
  EXPECT_EQ(range("guarded"), (Interval{0, 12}));
  EXPECT_EQ(range("apart"), (Interval{1, 15}));
}

TEST_F(AnalysisTest, ACarriedValueIsNoCounter) {
  parse(R"(scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %n) -> index {
    %next = arith.addi %s, %c1 {id = "next"} : index
    scf.yield %next : index
  })");
  EXPECT_FALSE(range("next").isBounded());
}

TEST_F(AnalysisTest, RotatedBuffersNeverAlias) {
  parse(R"(scf.for %t = %c0 to %n step %c1
      iter_args(%p = %a, %q = %b, %r = %c, %same = %a) -> (!a, !a, !a, !a) {
    scf.yield %q, %r, %p, %q : !a, !a, !a, !a
  } {id = "t"})");
  auto buffers = cast<scf::ForOp>(op("t")).getRegionIterArgs();
  EXPECT_EQ(rootsOf(buffers[0]).size(), 3U);
  EXPECT_TRUE(shareRoot(buffers[0], buffers[1]));
  EXPECT_FALSE(mayAlias(buffers[0], buffers[1]));
  EXPECT_FALSE(mayAlias(op("t")->getResult(1), op("t")->getResult(2)));
  EXPECT_TRUE(mustAlias(buffers[0], buffers[3]));
  EXPECT_TRUE(mayAlias(buffers[1], rootsOf(buffers[0])[0]));
  EXPECT_FALSE(mustAlias(buffers[1], rootsOf(buffers[0])[0]));
}

TEST_F(AnalysisTest, BuffersChosenByOppositeConditionsNeverAlias) {
  parse(R"(%parity = arith.remui %n, %c2 : index
    %even = arith.cmpi eq, %parity, %c0 : index
    %odd = arith.cmpi eq, %parity, %c1 : index
    %in = arith.select %even, %a, %b {id = "in"} : !a
    %out = arith.select %odd, %a, %b {id = "out"} : !a
    )");
  EXPECT_FALSE(mayAlias(value("in"), value("out")));
}

TEST_F(AnalysisTest, TimeLevelsMeetOnlyInDifferentSteps) {
  parse(R"(scf.for %t = %c0 to %n step %c1 {
    %now = arith.remsi %t, %c3 : index
    %after = arith.addi %t, %c1 : index
    %next = arith.remsi %after, %c3 : index
    %old = memref.load %a[%now, %c0] {id = "load"} : !a
    memref.store %v, %a[%next, %c0] {id = "store"} : !a
  } {id = "t"})");
  EXPECT_FALSE(overlap("store", "load", "t", Iteration::Same));
  EXPECT_TRUE(overlap("store", "load", "t", Iteration::Later));
}

TEST_F(AnalysisTest, OneColourNeverReadsItself) {
  parse(R"(scf.for %i = %c1 to %c15 step %c1 {
    %above = arith.subi %i, %c1 : index
    %first = arith.remsi %i, %c2 : index
    scf.for %j = %first to %c15 step %c2 {
      %right = arith.addi %j, %c1 : index
      %0 = memref.load %a[%above, %j] {id = "side"} : !a
      %1 = memref.load %a[%above, %right] {id = "corner"} : !a
      memref.store %v, %a[%i, %j] {id = "store"} : !a
    }
  } {id = "i"})");
  EXPECT_FALSE(overlap("store", "side", "i", Iteration::Any));
  EXPECT_TRUE(overlap("store", "corner", "i", Iteration::Later));
  EXPECT_FALSE(overlap("corner", "store", "i", Iteration::Later));
}

TEST_F(AnalysisTest, EachLoopHasARole) {
  parse(R"(scf.for %t = %c0 to %n step %c1 {
    %pulse = memref.load %c[%t, %c0] : !a
    scf.for %i = %c0 to %c16 step %c1 {
      scf.for %j = %c0 to %c16 step %c1 {
        %root = scf.for %s = %c0 to %c3 step %c1 iter_args(%x = %pulse) -> f32 {
          %next = math.sqrt %x : f32
          scf.yield %next : f32
        } {id = "solver"}
        memref.store %root, %a[%i, %j] : !a
      } {id = "j"}
    } {id = "i"}
  } {id = "t"}
  scf.for %row = %c0 to %c16 step %c1 {
    scf.for %k = %c0 to %c16 step %c1 {
      %x = memref.load %a[%row, %k] : !a
      memref.store %x, %b[%c0, %k] : !a
    }
  } {id = "row"})");
  LoopRoles roles(op("t")->getParentOfType<func::FuncOp>());
  EXPECT_EQ(roles.roleOf(op("t")), LoopRole::Control);
  EXPECT_EQ(roles.roleOf(op("i")), LoopRole::Grid);
  EXPECT_EQ(roles.roleOf(op("j")), LoopRole::Grid);
  EXPECT_EQ(roles.roleOf(op("solver")), LoopRole::Small);
  EXPECT_EQ(roles.nestAround(op("solver")), op("i"));
  EXPECT_TRUE(roles.isTimeLoop(op("t")));
  EXPECT_FALSE(roles.isTimeLoop(op("i")));
  EXPECT_TRUE(roles.stepsAlongSeries(cast<scf::ForOp>(op("t"))));
  EXPECT_FALSE(roles.stepsAlongSeries(cast<scf::ForOp>(op("row"))));
}

TEST_F(AnalysisTest, ALoopAroundASweepIsControlCode) {
  parse(R"(scf.for %t = %c0 to %c16 step %c1 {
    stencil.sweep (%x = *, %y = *) {
      memref.store %v, %a[%t, %c0] {id = "store"} : !a
    }
  } {id = "t"})");
  LoopRoles roles(op("t")->getParentOfType<func::FuncOp>());
  EXPECT_EQ(roles.timeLoops(), ArrayRef(op("t")));
  EXPECT_TRUE(isa<SweepOp>(roles.nestAround(op("store"))));
}
