#include "runtime/Check.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace llvm;

namespace stencil::runtime {

/// How far a rerun moves the data, in units of a float's last place.
constexpr uint32_t kNudgeUlps = 4;
/// A rerun is one sample of the noise, so this many times as much is allowed.
constexpr double kNoiseMargin = 16;
/// If a rerun moves a result by this fraction of the largest value, it has
/// taken another branch, and says nothing about rounding.
constexpr double kJump = 1.0 / 64;
/// If no rerun measures the rounding noise, it is taken to be the first
/// fraction of the largest value. A scalar may also differ by the second
/// fraction of an array's total.
constexpr double kBlindShare = 1e-5, kBlindShareOfTotal = 1e-6;
/// The rounding error of a pair of floats, relative to that of one float. The
/// tolerances shrink by the same factor.
constexpr double kPairShare = 1e-6;

bool Tolerance::admits(HostType type, uint64_t expected,
                       uint64_t actual) const {
  if (type.kind != HostType::Float)
    return std::memcmp(&actual, &expected, type.bytes) == 0;
  double want = type.toDouble(&expected), got = type.toDouble(&actual);
  if ((hasPairs ? want == got
                : type.toWord(&expected) == type.toWord(&actual)) ||
      (std::isnan(want) && std::isnan(got)))
    return true;
  return std::isfinite(want) &&
         std::abs(want - got) <= relative * (std::abs(want) + typical) + noise;
}

static uint64_t bytesAt(HostType type, const void *address) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, address, type.bytes);
  return bytes;
}

static double finiteOrZero(double value) {
  return std::isfinite(value) ? value : 0;
}

static double magnitudeOf(HostType type, uint64_t bytes) {
  return finiteOrZero(std::abs(type.toDouble(&bytes)));
}

static double distance(HostType type, uint64_t from, uint64_t to) {
  return finiteOrZero(std::abs(type.toDouble(&from) - type.toDouble(&to)));
}

static bool holdsFloats(const HostArray &array) {
  return array.layout().type.kind == HostType::Float;
}

/// The median magnitude of the finite elements other than zero.
static double typicalMagnitude(const HostArray &array) {
  HostType type = array.layout().type;
  std::vector<float> magnitudes;
  array.forEachElement([&](const HostArray::Element &element) {
    float value = float(magnitudeOf(type, bytesAt(type, element.address)));
    if (std::isfinite(value) && value != 0)
      magnitudes.push_back(value);
  });
  if (magnitudes.empty())
    return 0;
  auto middle = magnitudes.begin() + magnitudes.size() / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

/// A reduced scalar inherits its rounding from the arrays behind it.
double Comparison::scalarTypical() {
  if (!knownScalarTypical) {
    double &least = knownScalarTypical.emplace(0);
    for (const HostArray &array : make_filter_range(arrays, holdsFloats))
      if (double typical = typicalMagnitude(array);
          typical > 0 && (least == 0 || typical < least))
        least = typical;
  }
  return *knownScalarTypical;
}

static bool holdsPairs(const HostArray &array) { return array.layout().low; }

static double usualToleranceOf(bool hasPairs) {
  return Tolerance().relative * (hasPairs ? kPairShare : 1);
}

Tolerance Comparison::toleranceFor(HostType type, double typical) const {
  bool hasPairs = type.bytes == 8 && any_of(arrays, holdsPairs);
  return {.relative = relativeTolerance.value_or(usualToleranceOf(hasPairs)),
          .typical = typical,
          .hasPairs = hasPairs};
}

std::vector<size_t> Comparison::floatInputs() const {
  std::vector<size_t> positions;
  size_t position = 0;
  for (const Scalar &input : inputs) {
    if (input.type.kind == HostType::Float && input.type.bytes >= 4 &&
        input.words == 1 &&
        std::isnormal(std::bit_cast<float>(sent.inputs[position])))
      positions.push_back(position);
    position += input.words;
  }
  return positions;
}

const Comparison::Scale &Comparison::scale() {
  if (knownScale)
    return *knownScale;
  Scale &found = knownScale.emplace();
  for (const HostArray &array : make_filter_range(arrays, holdsFloats)) {
    HostType type = array.layout().type;
    const std::vector<uint32_t> &words = sent.symbols.at(array.layout().symbol);
    double total = 0;
    array.forEachElement([&](const HostArray::Element &element) {
      double magnitude =
          std::max(magnitudeOf(type, array.valueIn(words, element)),
                   magnitudeOf(type, bytesAt(type, element.address)));
      found.largest = std::max(found.largest, magnitude);
      total += magnitude;
    });
    found.total = std::max(found.total, total);
  }
  found.largestOfAll = found.largest;
  for (size_t position : floatInputs())
    found.largestOfAll =
        std::max<double>(found.largestOfAll,
                         std::abs(std::bit_cast<float>(sent.inputs[position])));
  return found;
}

/// Reruns the kernel with the last digits of its input changed. Equal values
/// get the same change, so the copies of an element still agree.
const std::optional<LaunchData> &Comparison::nudgedRun(Nudge nudge) {
  if (auto known = reruns.find(nudge); known != reruns.end())
    return known->second;
  LaunchData nudged = sent;
  for (const HostArray &array : make_filter_range(arrays, holdsFloats)) {
    if (array.layout().type.bytes < 4)
      continue;
    const std::vector<uint32_t> &words = sent.symbols.at(array.layout().symbol);
    std::vector<uint32_t> &changed = nudged.symbols.at(array.layout().symbol);
    // In units of the last place; 0 for a word that stays.
    auto stepOf = [&](uint32_t word) {
      bool isRound = (word & 0xfff) == 0;
      if (!std::isnormal(std::bit_cast<float>(word)) ||
          (isRound && nudge != Nudge::Everything))
        return 0;
      bool grows = nudge == Nudge::Upwards ? word >> 31 == 0
                                           : word * 0x9e3779b1U >> 31 == 0;
      return grows ? int(kNudgeUlps) : -int(kNudgeUlps);
    };
    if (!holdsPairs(array)) {
      for (auto [word, moved] : zip(words, changed))
        moved = word + stepOf(word);
      continue;
    }
    array.forEachElement([&](const HostArray::Element &element) {
      double value = std::bit_cast<double>(array.valueIn(words, element));
      value *= 1 + 0x1p-47 * stepOf(words[element.word]);
      array.load(
          {element.index, reinterpret_cast<char *>(&value), element.word},
          [&](int64_t place, uint32_t word) { changed[place] = word; });
    });
  }
  if (nudge == Nudge::Everything)
    for (size_t position : floatInputs())
      nudged.inputs[position] += kNudgeUlps - position % 2;
  if (nudged.symbols == sent.symbols && nudged.inputs == sent.inputs)
    return reruns[nudge];
  return reruns[nudge] = rerun(nudged);
}

double Comparison::noiseOf(const Tolerance &tolerance,
                           function_ref<double(const LaunchData &)> distanceTo,
                           double blindGuess) {
  // A tolerance below the default shrinks the allowance for noise too.
  double share =
      std::min(1.0, tolerance.relative / usualToleranceOf(tolerance.hasPairs));
  if (share == 0)
    return 0;
  auto movement = [&](Nudge nudge) {
    const std::optional<LaunchData> &run = nudgedRun(nudge);
    double moved = run ? distanceTo(*run) : 0;
    return moved < kJump * (nudge == Nudge::Everything ? scale().largestOfAll
                                                       : scale().largest)
               ? moved
               : 0;
  };
  double moved = std::max(movement(Nudge::Scattered), movement(Nudge::Upwards));
  if (moved == 0)
    moved = movement(Nudge::Everything);
  if (tolerance.hasPairs)
    blindGuess *= kPairShare;
  return share * (moved > 0 ? kNoiseMargin * moved : blindGuess);
}

static std::string describeDifference(StringRef name, HostType type,
                                      uint64_t expected, uint64_t actual) {
  return formatv("{0} is {1} on the device, but {2} after the original code",
                 name, type.toString(&actual), type.toString(&expected));
}

Error Comparison::compareScalar(
    StringRef name, HostType type, uint64_t expected,
    function_ref<uint64_t(const LaunchData &)> valueIn) {
  uint64_t actual = valueIn(received);
  Tolerance tolerance = toleranceFor(type, scalarTypical());
  if (type.kind == HostType::Float && !tolerance.admits(type, expected, actual))
    tolerance.noise = noiseOf(
        tolerance,
        [&](const LaunchData &run) {
          return distance(type, actual, valueIn(run));
        },
        kBlindShare * scale().largest + kBlindShareOfTotal * scale().total);
  if (tolerance.admits(type, expected, actual))
    return Error::success();
  return failure("STENCIL_CHECK: {0}",
                 describeDifference(name, type, expected, actual));
}

Error Comparison::compareArray(const HostArray &array) {
  HostType type = array.layout().type;
  const std::string &symbol = array.layout().symbol;
  const std::vector<uint32_t> &words = received.symbols.at(symbol);
  Tolerance tolerance = toleranceFor(type, typicalMagnitude(array));

  std::string first;
  bool differsOnlyAsZero = true;
  int64_t differing = 0, total = 0;
  auto allAgree = [&] {
    differing = total = 0;
    array.forEachElement([&](const HostArray::Element &element) {
      ++total;
      uint64_t expected = bytesAt(type, element.address);
      uint64_t actual = array.valueIn(words, element);
      if (tolerance.admits(type, expected, actual))
        return;
      differsOnlyAsZero &= magnitudeOf(type, actual) == 0;
      if (differing++ == 0)
        first =
            describeDifference(array.nameOf(element), type, expected, actual);
    });
    return differing == 0;
  };
  // Measure only the elements that differ from the original's. Others, such as
  // a huge fill value, would inflate the noise.
  auto distanceTo = [&](const LaunchData &run) {
    const std::vector<uint32_t> &moved = run.symbols.at(symbol);
    double furthest = 0;
    array.forEachElement([&](const HostArray::Element &element) {
      uint64_t actual = array.valueIn(words, element);
      if (array.layout().low
              ? bytesAt(type, element.address) != actual
              : type.toWord(element.address) != words[element.word])
        furthest = std::max(
            furthest, distance(type, actual, array.valueIn(moved, element)));
    });
    return furthest;
  };

  if (allAgree())
    return Error::success();
  if (holdsFloats(array)) {
    tolerance.noise =
        noiseOf(tolerance, distanceTo, kBlindShare * scale().largest);
    // Rounding noise changes when the input is nudged. If no nudge changes the
    // differing values, they are not noise from the input, and get no
    // allowance.
    auto isUnmoved = [&](Nudge nudge) {
      const std::optional<LaunchData> &run = nudgedRun(nudge);
      return !run || distanceTo(*run) == 0;
    };
    if (tolerance.noise > 0 && !differsOnlyAsZero &&
        isUnmoved(Nudge::Scattered) && isUnmoved(Nudge::Upwards) &&
        nudgedRun(Nudge::Everything) && isUnmoved(Nudge::Everything))
      tolerance.noise = 0;
    if (allAgree())
      return Error::success();
  }
  return failure("STENCIL_CHECK: {0} ({1} of {2} elements differ)", first,
                 differing, total);
}

} // namespace stencil::runtime
