#include "lowering/lower/Log.h"

#include "dialects/System.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/Words.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;
using enum arith::CmpIPredicate;

/// The words ahead of a page. The position counts from the PE's own page, so it
/// is negative until the log reaches that.
enum Header : int64_t { kFinished, kPosition, kHeaderWords };

/// Enough for some thousands of lines of output between two stops.
constexpr int64_t kLongLog = 1 << 14;
/// The host always copies the first page, and the others only if it must.
constexpr int64_t kShortPage = 32, kLongPage = 2048;
/// The kernel stops for the host to read the log once the write position passes
/// a threshold, the deadline. That starts where the log is full and is lowered
/// as time passes, so one comparison catches both a full log and an old one.
/// It is a fixed-point number with this many fractional bits.
constexpr int64_t kFractionBits = 14;
constexpr int64_t kEarliestDeadline = -(int64_t(1) << 30);
/// A second.
constexpr double kPatienceCycles = kClockHertz;

constexpr auto kExact = arith::IntegerOverflowFlags::nsw;

static Value number(LibraryBuilder &builder, int64_t value) {
  return arith::ConstantIntOp::create(builder, value, 32);
}

static Value at(LibraryBuilder &builder, memref::GlobalOp global) {
  return addressOf(builder, builder.getLoc(), global);
}

Log::Log(func::FuncOp kernel, csl::LayoutOp layout, Needs needs,
         int64_t freeBytes)
    : width(int64_t(layout.getWidth())) {
  int64_t pes = width * int64_t(layout.getHeight());
  int64_t least = needs.allWords * (needs.repeats ? 2 : 1);
  int64_t wanted = needs.repeats ? std::max(least, kLongLog) : least;
  pageWords = std::max({std::min({llvm::divideCeilSigned(wanted, pes),
                                  kLongPage, freeBytes / 4}),
                        std::min(wanted, kShortPage),
                        llvm::divideCeilSigned(least, pes)});
  pages = std::min(pes, llvm::divideCeilSigned(wanted, pageWords));
  limit = pages * pageWords - needs.allWords;
  // A record stays whole on the page where it starts.
  words = addExportedArray(kernel, "log",
                           kHeaderWords + pageWords + needs.mostWords - 1);
  if (needs.repeats)
    deadline = addGlobal(kernel, "log_deadline",
                         MemRefType::get({}, Builder(kernel).getI32Type()));
}

void Log::clear(LibraryBuilder &builder) const {
  Value start = number(builder, 0);
  if (pages > 1) {
    Value x = csl::CoordinateOp::create(builder, 0);
    Value y = csl::CoordinateOp::create(builder, 1);
    Value page = arith::AddIOp::create(
        builder, arith::MulIOp::create(builder, y, builder.index(width)), x);
    page = arith::MinSIOp::create(builder, page, builder.index(pages));
    start =
        resize(builder, builder.getLoc(),
               arith::MulIOp::create(builder, page, builder.index(-pageWords)),
               builder.getI32Type());
  }
  memref::StoreOp::create(builder, start, at(builder, words),
                          builder.index(kPosition));
  if (!deadline)
    return;
  Value end = builder.createOrFold<arith::AddIOp>(start, number(builder, limit),
                                                  kExact);
  memref::StoreOp::create(builder,
                          builder.createOrFold<arith::MulIOp>(
                              end, number(builder, 1 << kFractionBits), kExact),
                          at(builder, deadline));
}

Value Log::position(LibraryBuilder &builder) const {
  return memref::LoadOp::create(builder, at(builder, words),
                                builder.index(kPosition));
}

void Log::append(LibraryBuilder &builder, ValueRange record) const {
  Value start = position(builder);
  memref::StoreOp::create(
      builder,
      arith::AddIOp::create(builder, start, number(builder, std::ssize(record)),
                            kExact),
      at(builder, words), builder.index(kPosition));
  OpBuilder::InsertionGuard guard(builder);
  if (pages > 1) {
    Value isOwn =
        arith::CmpIOp::create(builder, ult, start, number(builder, pageWords));
    builder.setInsertionPoint(
        scf::IfOp::create(builder, isOwn, /*withElseRegion=*/false)
            .thenYield());
  }
  start = resize(builder, builder.getLoc(), start, builder.getIndexType());
  for (auto [i, word] : llvm::enumerate(record))
    memref::StoreOp::create(
        builder, word, at(builder, words),
        Value(arith::AddIOp::create(builder, start,
                                    builder.index(kHeaderWords + int64_t(i)))));
}

void Log::setFinished(LibraryBuilder &builder, bool isFinished) const {
  memref::StoreOp::create(builder, number(builder, isFinished),
                          at(builder, words), builder.index(kFinished));
}

Value Log::deadlineAfter(LibraryBuilder &builder, double cycles) const {
  double share = std::min(cycles / kPatienceCycles, 1.0);
  Value before = memref::LoadOp::create(builder, at(builder, deadline));
  return builder.createOrFold<arith::SubIOp>(
      before,
      number(builder,
             int64_t(std::ceil(share * double(limit << kFractionBits)))),
      kExact);
}

void Log::age(LibraryBuilder &builder, double cycles) const {
  Value next = deadlineAfter(builder, cycles);
  memref::StoreOp::create(
      builder,
      arith::MaxSIOp::create(builder, next, number(builder, kEarliestDeadline)),
      at(builder, deadline));
}

Value Log::ageAndTest(LibraryBuilder &builder, double cycles) const {
  Value next = deadlineAfter(builder, cycles);
  if (cycles > 0)
    memref::StoreOp::create(builder, next, at(builder, deadline));
  Value used = position(builder);
  used = arith::MulIOp::create(builder, used,
                               number(builder, 1 << kFractionBits), kExact);
  return arith::CmpIOp::create(builder, sge, used, next);
}

DictionaryAttr Log::describe() const {
  memref::GlobalOp array = words;
  Builder builder(array);
  return objectOf(array.getContext(),
                  {{"page", builder.getI64IntegerAttr(pageWords)},
                   {"elements", builder.getI64IntegerAttr(
                                    array.getType().getNumElements())}});
}
