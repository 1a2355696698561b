#include "runtime/PairRange.h"

#include <bit>
#include <cfloat>
#include <cmath>

using namespace llvm;

namespace stencil::runtime {

/// Below this, a pair's low word is a denormal, and has lost digits.
constexpr double kLeastWholePair = 0x1p-102;

namespace {
/// The finite element of the greatest magnitude.
class Largest {
public:
  void see(const HostArray::Element &element, double candidate) {
    if (!std::isfinite(candidate) || std::abs(candidate) <= std::abs(value))
      return;
    value = candidate;
    index = element.index.vec();
  }
  /// Denormal doubles are let through: uninitialised memory often holds
  /// addresses, which read as denormals.
  bool isTooSmall() const {
    return DBL_MIN <= std::abs(value) && std::abs(value) < kLeastWholePair;
  }
  bool isTooLarge() const { return std::isinf(float(value)); }
  std::string describe(const HostArray &array) const {
    return array.nameOf({.index = index}) + " is " +
           array.layout().type.toString(&value);
  }

private:
  double value = 0;
  std::vector<int64_t> index;
};
} // namespace

Expected<PairRange> PairRange::check(ArrayRef<HostArray> arrays) {
  PairRange range;
  for (const HostArray &array : arrays) {
    if (!array.layout().low || !array.layout().read)
      continue;
    Largest largest;
    array.forEachElement([&](const HostArray::Element &element) {
      double value = array.layout().type.toDouble(element.address);
      range.hadInfinity |= std::isinf(value);
      range.hadNan |= std::isnan(value);
      largest.see(element, value);
    });
    if (largest.isTooLarge())
      return failure("{0}, which is beyond the range of --emulate-double; "
                     "scale the data to below 1e34",
                     largest.describe(array));
    if (largest.isTooSmall())
      return failure("{0}, which is too small for the range of "
                     "--emulate-double, and no element is larger; scale the "
                     "data to above 1e-30",
                     largest.describe(array));
  }
  return range;
}

static void
forEachStored(const HostArray &array, const LaunchData &sent,
              const LaunchData &received,
              function_ref<void(const HostArray::Element &, double)> visit) {
  if (!array.layout().low || !array.layout().written)
    return;
  ArrayRef<uint32_t> words = received.symbols.at(array.layout().symbol);
  array.forEachChanged(sent, received, [&](const HostArray::Element &element) {
    visit(element, std::bit_cast<double>(array.valueIn(words, element)));
  });
}

Error PairRange::checkFinite(const HostArray &array, const LaunchData &sent,
                             const LaunchData &received) const {
  std::string lost;
  forEachStored(array, sent, received,
                [&](const HostArray::Element &element, double value) {
                  if (!std::isfinite(value) && lost.empty() &&
                      !(std::isnan(value) ? hadNan : hadInfinity))
                    lost = array.nameOf(element);
                });
  if (lost.empty())
    return Error::success();
  return failure("{0} has become a NaN, or has left the range of "
                 "--emulate-double, which is that of float; scale the data",
                 lost);
}

Error PairRange::checkResults(ArrayRef<HostArray> arrays,
                              const LaunchData &sent,
                              const LaunchData &received,
                              StringRef location) const {
  for (const HostArray &array : arrays) {
    if (Error error = checkFinite(array, sent, received))
      return error;
    Largest largest;
    forEachStored(array, sent, received,
                  std::bind_front(&Largest::see, &largest));
    if (largest.isTooSmall())
      errs() << formatv("{0}: warning: {1}, and no new element is larger; "
                        "below 1e-30, --emulate-double loses digits\n",
                        location, largest.describe(array));
  }
  return Error::success();
}

} // namespace stencil::runtime
