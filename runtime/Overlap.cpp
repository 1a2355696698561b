#include "runtime/Overlap.h"

using namespace llvm;

namespace stencil::runtime {
namespace {

/// Consecutive bytes of one argument.
struct ByteRange {
  uintptr_t begin = 0, end = 0;
  const std::string *name = nullptr;
  bool written = false;
  /// Where the argument points, if it is an array.
  const char *start = nullptr;
};

} // namespace

static void appendSpans(const HostArray &array, std::vector<ByteRange> &spans) {
  const Array &layout = array.layout();
  array.forEachElement([&](const HostArray::Element &element) {
    auto begin = reinterpret_cast<uintptr_t>(element.address);
    if (spans.empty() || spans.back().name != &array.name() ||
        spans.back().end != begin)
      spans.push_back(
          {begin, begin, &array.name(), layout.written, array.start()});
    spans.back().end += layout.type.bytes;
  });
}

Error refuseOverlap(ArrayRef<HostArray> arrays, ArrayRef<Variable> variables) {
  std::vector<ByteRange> spans;
  for (const HostArray &array : arrays)
    appendSpans(array, spans);
  for (const Variable &variable : variables) {
    auto begin = reinterpret_cast<uintptr_t>(variable.address);
    spans.push_back(
        {begin, begin + variable.bytes, &variable.name, variable.written});
  }
  std::ranges::sort(spans, {}, &ByteRange::begin);

  // Of the spans so far, those that reach furthest.
  ByteRange furthest, furthestWritten;
  for (const ByteRange &span : spans) {
    const ByteRange &rival = span.written ? furthest : furthestWritten;
    if (span.begin < rival.end && rival.name == span.name)
      return failure("rows of '{0}' overlap in memory, and the kernel writes "
                     "them; give each row its own storage",
                     *span.name);
    if (span.begin < rival.end && span.start && span.start == rival.start)
      return failure("'{0}' and '{1}' overlap in memory, and the kernel writes "
                     "'{2}'; to run it on one array, translate with "
                     "--bind '{0}={1}' or --bind-at-launch",
                     *rival.name, *span.name,
                     span.written ? *span.name : *rival.name);
    if (span.begin < rival.end)
      return failure("'{0}' and '{1}' overlap in memory, and the kernel writes "
                     "'{2}'; give each its own storage",
                     *rival.name, *span.name,
                     span.written ? *span.name : *rival.name);
    if (span.end > furthest.end)
      furthest = span;
    if (span.written && span.end > furthestWritten.end)
      furthestWritten = span;
  }
  return Error::success();
}

} // namespace stencil::runtime
