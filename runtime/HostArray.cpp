#include "runtime/HostArray.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace stencil::runtime {

HostArray::HostArray(const Manifest &manifest, const Array &array,
                     Buffer buffer)
    : array(array), buffer(std::move(buffer)) {
  for (auto [extent, stride] : zip(array.shape, array.strides)) {
    std::vector<int64_t> &steps = wordSteps.emplace_back(extent);
    for (auto [index, step] : enumerate(steps))
      step = int64_t(index) * stride;
  }
  int64_t wordsToNextPe = manifest.findSymbol(array.symbol)->elements;
  for (auto [grid, pes] :
       zip(array.grid, std::array{manifest.width, manifest.height})) {
    if (grid) {
      for (auto [index, step] : enumerate(wordSteps[grid->axis])) {
        int64_t coordinate = int64_t(index) + grid->origin;
        step = coordinate / grid->tile * wordsToNextPe +
               coordinate % grid->tile * array.strides[grid->axis];
      }
    } else {
      size_t earlier = copies.size();
      for (int64_t pe = 1; pe < pes; ++pe)
        for (size_t copy = 0; copy < earlier; ++copy)
          copies.push_back(copies[copy] + pe * wordsToNextPe);
    }
    wordsToNextPe *= pes;
  }
  symbolWords = wordsToNextPe;
}

Expected<HostArray> HostArray::bind(const Manifest &manifest,
                                    const Array &array, Buffer buffer) {
  HostArray bound(manifest, array, buffer);
  if (array.host.first >= array.host.end)
    return bound;
  if (buffer.tableLevels > int64_t(array.shape.size()))
    return failure("kernel.json gives '{0}' too few axes", buffer.name);
  bool isTable = buffer.tableLevels > 0;
  int64_t needed = isTable ? array.shape.front() : array.host.end;
  if (buffer.count >= 0 && buffer.count < needed)
    return failure("'{0}' has {1} {2}, but the kernel reaches {3}", buffer.name,
                   buffer.count, isTable ? "rows" : "elements", needed);
  if (buffer.count >= 0 && !isTable && array.host.first < 0)
    return failure("the kernel reaches before the start of '{0}'", buffer.name);
  if (!buffer.address)
    return failure("'{0}' is null", buffer.name);
  if (!bound.collectRows(buffer.address, 0))
    return failure("a row of '{0}' is null", buffer.name);
  return bound;
}

bool HostArray::collectRows(char *table, int64_t level) {
  if (!table)
    return false;
  if (level == buffer.tableLevels) {
    rows.push_back(table);
    return true;
  }
  return all_of(ArrayRef(reinterpret_cast<char **>(table), array.shape[level]),
                [&](char *row) { return collectRows(row, level + 1); });
}

char *HostArray::addressOf(char *row, int64_t position) const {
  if (buffer.recordBytes == 0)
    return row + position * array.type.bytes;
  int64_t record = divideFloorSigned(position, buffer.run);
  return row + record * buffer.recordBytes +
         (position - record * buffer.run) * array.type.bytes;
}

void HostArray::walk(std::vector<int64_t> &index, int64_t axis, int64_t row,
                     int64_t position, int64_t word,
                     function_ref<void(const Element &)> visit) const {
  if (axis == int64_t(index.size())) {
    if (array.host.first <= position && position < array.host.end)
      visit({index, addressOf(rows[row], position), word});
    return;
  }
  for (int64_t &at = index[axis] = 0; at < array.shape[axis]; ++at)
    walk(index, axis + 1,
         axis < buffer.tableLevels ? row * array.shape[axis] + at : row,
         position + at * array.host.strides[axis], word + wordSteps[axis][at],
         visit);
}

void HostArray::forEachElement(
    function_ref<void(const Element &)> visit) const {
  std::vector<int64_t> index(array.shape.size());
  if (array.host.first < array.host.end)
    walk(index, 0, 0, array.host.offset, array.offset, visit);
}

Error HostArray::scatter(Transfer &transfer) const {
  std::vector<uint32_t> &words = transfer.symbols[array.symbol];
  words.resize(symbolWords);
  std::string problem;
  forEachElement([&](const Element &element) {
    std::optional<uint32_t> word = array.type.toWord(element.address);
    if (!word && problem.empty())
      problem = nameOf(element) + " is " + array.type.toString(element.address);
    for (int64_t copy : copies)
      words[element.word + copy] = word.value_or(0);
  });
  if (!problem.empty())
    return failure("{0}, which does not fit the device's 32 bits", problem);
  return Error::success();
}

void HostArray::gather(const Transfer &transfer) const {
  const std::vector<uint32_t> &words = transfer.symbols.at(array.symbol);
  forEachElement([&](const Element &element) {
    if (array.type.toWord(element.address) != words[element.word])
      array.type.fromWord(words[element.word], element.address);
  });
}

std::string HostArray::nameOf(const Element &element) const {
  std::string name = buffer.name;
  for (int64_t index : element.index)
    name += "[" + std::to_string(index) + "]";
  return name;
}

} // namespace stencil::runtime
