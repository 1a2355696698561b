// The commands of the host. Each runs until nothing more can happen, as a real
// host is far slower than the wafer. Copies take no modelled cycles.
#include "simulator/machine/Machine.h"

#include <cstring>

using namespace cslsim;

void Machine::forEachPe(Rectangle area, size_t words,
                        llvm::function_ref<void(Pe &, size_t, size_t)> visit) {
  auto [width, height] = image->size;
  if (area.x < 0 || area.y < 0 || area.width < 1 || area.height < 1 ||
      area.width > width - area.x || area.height > height - area.y)
    fail({}, formatv("{0} by {1} PEs at ({2}, {3}) do not lie in the rectangle "
                     "of {4} by {5}",
                     area.width, area.height, area.x, area.y, width, height));
  size_t count = words / (area.width * area.height), offset = 0;
  if (count * area.width * area.height != words)
    fail({}, formatv("{0} words do not divide among {1} by {2} PEs", words,
                     area.width, area.height));
  for (int64_t y = area.y; y < area.y + area.height; ++y)
    for (int64_t x = area.x; x < area.x + area.width; ++x, offset += count)
      visit(pes[y * width + x], offset, count);
}

const ExportedName &Machine::exportedName(StringRef name,
                                          bool isFunction) const {
  const ExportedName *exported = image->findName(name);
  if (!exported || exported->isFunction != isFunction)
    fail({}, Twine("the layout exports no ") +
                 (isFunction ? "function" : "variable") + " '" + name + "'");
  return *exported;
}

static const ExportedSymbol &symbolOn(const Pe &pe, const ExportedName &name) {
  auto found = pe.tile->exports.find(name.name);
  if (found == pe.tile->exports.end())
    fail(name.at, pe.name() + " does not export '" + name.name + "'");
  return found->second;
}

/// Up to `wanted` bytes from where an exported pointer points.
llvm::MutableArrayRef<uint8_t>
Machine::exportedBytes(Pe &pe, const ExportedName &name, size_t wanted) {
  const ExportedSymbol &symbol = symbolOn(pe, name);
  if (!symbol.isPointer)
    fail(name.at,
         "memcpy copies through a pointer, which '" + name.name + "' is not");
  Pointer pointer;
  std::memcpy(&pointer, pe.address(symbol.object), sizeof pointer);
  const std::vector<MemoryObject> &objects = pe.tile->objects;
  if (pointer.object == 0 || pointer.object >= objects.size() ||
      pointer.offset < 0 ||
      std::cmp_greater(+pointer.offset, objects[pointer.object].size))
    fault(pe, name.at, "'" + name.name + "' points at no variable");
  return {
      pe.address(pointer.object) + pointer.offset,
      std::min<size_t>(wanted, objects[pointer.object].size - pointer.offset)};
}

void Machine::copyToDevice(StringRef symbol, Rectangle area,
                           ArrayRef<uint32_t> words, unsigned bytes) {
  const ExportedName &name = exportedName(symbol, /*isFunction=*/false);
  forEachPe(area, words.size(), [&](Pe &pe, size_t offset, size_t count) {
    llvm::MutableArrayRef<uint8_t> to = exportedBytes(pe, name, count * bytes);
    if (to.size() < count * bytes)
      fault(pe, name.at,
            formatv("the host copies {0} bytes to '{1}', which has {2}",
                    count * bytes, symbol, to.size()));
    if (bytes == 4)
      std::memcpy(to.data(), words.data() + offset, to.size());
    else
      for (size_t index = 0; index < count; ++index)
        std::memcpy(&to[2 * index], &words[offset + index], 2);
  });
}

void Machine::copyFromDevice(StringRef symbol, Rectangle area,
                             llvm::MutableArrayRef<uint32_t> words,
                             unsigned bytes) {
  const ExportedName &name = exportedName(symbol, /*isFunction=*/false);
  llvm::fill(words, 0);
  forEachPe(area, words.size(), [&](Pe &pe, size_t offset, size_t count) {
    ArrayRef<uint8_t> from = exportedBytes(pe, name, count * bytes);
    if (from.size() < count * bytes)
      warn(pe, name.at, "copy-out-of-bounds", [&] {
        return formatv("the host copies {0} bytes from '{1}', which has {2}; "
                       "the rest reads as zeros",
                       count * bytes, symbol, from.size());
      });
    if (bytes == 4)
      std::memcpy(words.data() + offset, from.data(), from.size());
    else
      for (size_t index = 0; index < from.size() / 2; ++index)
        std::memcpy(&words[offset + index], &from[2 * index], 2);
  });
}

Channel &Machine::streamChannel(Pe &pe, int64_t color, bool isToHost) {
  if (color < 0 || color >= colorCount ||
      !((isToHost ? pe.tile->toHost : pe.tile->fromHost) >> color & 1))
    fail({}, formatv("the colour {0} is not one of memcpy's streams {1} the "
                     "host",
                     color, isToHost ? "to" : "from"));
  return *pe.channel(color);
}

void Machine::streamToDevice(int64_t color, Rectangle area,
                             ArrayRef<uint32_t> words) {
  commandStart = now = latest;
  forEachPe(area, words.size(), [&](Pe &pe, size_t offset, size_t count) {
    Channel &channel = streamChannel(pe, color, /*isToHost=*/false);
    if (count == 0)
      return;
    Wavelet *wavelet =
        channel.ports[West].append(static_cast<int64_t>(count), pool);
    for (size_t index = 0; index < count; ++index)
      wavelet[index] = {.data = words[offset + index], .time = now + index};
    channel.filledPorts |= bitOf(West);
    flow(channel, now);
  });
  runUntilQuiet();
}

void Machine::streamFromDevice(int64_t color, Rectangle area,
                               llvm::MutableArrayRef<uint32_t> words) {
  forEachPe(area, words.size(), [&](Pe &pe, size_t offset, size_t count) {
    WaveletQueue &sent = streamChannel(pe, color, /*isToHost=*/true).inbox;
    if (std::cmp_less(sent.size(), count))
      failStalled({}, formatv("the host waits for {0} wavelets from {1} on the "
                              "colour {2}, and has {3}",
                              count, pe.name(), color, sent.size()));
    for (size_t index = 0; index < count; ++index)
      words[offset + index] = sent.front()[index].data;
    sent.pop(static_cast<int64_t>(count), pool);
  });
}

LaunchStatistics Machine::launch(StringRef function,
                                 ArrayRef<uint32_t> arguments) {
  launched = &exportedName(function, /*isFunction=*/true);
  if (arguments.size() != launched->parameterTypes.size())
    fail(launched->at,
         formatv("'{0}' takes {1} arguments, not {2}", function,
                 launched->parameterTypes.size(), arguments.size()));
  launchArguments = arguments;
  commandStart = lastUnblock = now = latest;
  pesHolding = std::ssize(pes);
  for (Pe &pe : pes) {
    symbolOn(pe, *launched);
    pe.mustLaunch = pe.holdsCommands = true;
    pe.elementOps = pe.waveletsIn = 0;
    // A launch does not reach all PEs at once.
    pe.clock = now + (isShuffling() ? randomBelow(4 * slack) : 0);
    wake(pe, pe.clock);
  }
  runUntilQuiet();
  if (pesHolding > 0)
    failStalled(launched->at,
                formatv("{0} of {1} PEs never unblock the command stream after "
                        "the launch of '{2}'",
                        pesHolding, pes.size(), function));

  LaunchStatistics statistics{.pes = std::ssize(pes),
                              .cycles = lastUnblock - commandStart};
  for (const Pe &pe : pes) {
    statistics.elementOps = std::max(statistics.elementOps, pe.elementOps);
    statistics.waveletsIn = std::max(statistics.waveletsIn, pe.waveletsIn);
    statistics.bytes = std::max<uint64_t>(statistics.bytes, pe.tile->bytes);
  }
  return statistics;
}

std::vector<uint8_t> Machine::readSymbol(int64_t x, int64_t y, StringRef name) {
  std::vector<uint8_t> bytes;
  forEachPe({x, y}, 0, [&](Pe &pe, size_t, size_t) {
    for (const MemoryObject &object : pe.tile->objects) {
      if (object.isGlobal && object.name == name) {
        const uint8_t *first = pe.memory.data() + object.address;
        bytes.assign(first, first + object.size);
        return;
      }
    }
    fail({}, pe.name() + " has no variable '" + name + "' in its memory");
  });
  return bytes;
}

void Machine::stop() {
  if (trace)
    trace->close();
  checkNothingInFlight();
}
