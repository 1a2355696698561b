#include "runtime/Check.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace stencil::runtime {

bool Tolerance::admits(HostType type, const void *expected,
                       uint32_t word) const {
  uint64_t actual = 0;
  type.fromWord(word, &actual);
  if (type.kind != HostType::Float)
    return std::memcmp(&actual, expected, type.bytes) == 0;
  double want = type.toDouble(expected), got = type.toDouble(&actual);
  if (type.toWord(expected) == word || (std::isnan(want) && std::isnan(got)))
    return true;
  return std::isfinite(want) &&
         std::abs(want - got) <= relative * (std::abs(want) + typical);
}

double typicalMagnitude(const HostArray &array) {
  std::vector<float> magnitudes;
  array.forEachElement([&](const HostArray::Element &element) {
    float value = float(array.layout().type.toDouble(element.address));
    if (std::isfinite(value) && value != 0)
      magnitudes.push_back(std::abs(value));
  });
  if (magnitudes.empty())
    return 0;
  auto middle = magnitudes.begin() + magnitudes.size() / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

static std::string describeDifference(StringRef name, HostType type,
                                      const void *expected, uint32_t word) {
  uint64_t actual = 0;
  type.fromWord(word, &actual);
  return formatv("{0} is {1} on the device, but {2} after the original code",
                 name, type.toString(&actual), type.toString(expected));
}

Error compareValue(StringRef name, HostType type, const void *expected,
                   uint32_t word, Tolerance tolerance) {
  if (tolerance.admits(type, expected, word))
    return Error::success();
  return failure("STENCIL_CHECK: {0}",
                 describeDifference(name, type, expected, word));
}

Error compareArray(const HostArray &array, const Transfer &transfer,
                   double relativeTolerance) {
  HostType type = array.layout().type;
  const std::vector<uint32_t> &words =
      transfer.symbols.at(array.layout().symbol);
  Tolerance tolerance{relativeTolerance, typicalMagnitude(array)};
  std::string first;
  int64_t differing = 0, total = 0;
  array.forEachElement([&](const HostArray::Element &element) {
    ++total;
    uint32_t word = words[element.word];
    if (!tolerance.admits(type, element.address, word) && differing++ == 0)
      first = describeDifference(array.nameOf(element), type, element.address,
                                 word);
  });
  if (differing == 0)
    return Error::success();
  return failure("STENCIL_CHECK: {0} ({1} of {2} elements differ)", first,
                 differing, total);
}

} // namespace stencil::runtime
