// Builds the PEs of an image and wires their routers together.
#include "simulator/machine/Machine.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace cslsim;

/// The number after `key` in a file of the kernel's, if there is one.
static std::optional<uint64_t> readNumber(StringRef file, StringRef key) {
  auto buffer = llvm::MemoryBuffer::getFileAsStream(file);
  if (!buffer)
    return std::nullopt;
  StringRef text = (*buffer)->getBuffer();
  text = text.substr(text.find(key)).substr(key.size()).ltrim();
  uint64_t number = 0;
  if (text.consumeInteger(10, number))
    return std::nullopt;
  return number;
}

static uint64_t availableMemory() {
  std::optional<uint64_t> kibibytes =
      readNumber("/proc/meminfo", "MemAvailable:");
  return std::min(
      kibibytes ? *kibibytes * 1024 : UINT64_MAX,
      readNumber("/sys/fs/cgroup/memory.max", "").value_or(UINT64_MAX));
}

void Machine::checkHostMemory() const {
  // Registers and claims for each PE; wavelets and a microthread for a colour.
  constexpr uint64_t perPe = sizeof(Pe) + 4096;
  constexpr uint64_t perColor = sizeof(Channel) + sizeof(RunningOperation) +
                                3 * runLimit * sizeof(Wavelet);
  uint64_t needed = 0;
  for (auto [tile, set] : llvm::zip(image->tileOf, image->routeSetOf))
    needed += perPe + image->tiles[tile].memory.size() +
              perColor * (colorCount - llvm::count(image->routeSets[set], 0));
  uint64_t available =
      options.memoryLimit ? options.memoryLimit : availableMemory();
  if (needed > available)
    fail({}, formatv("simulating {0} by {1} PEs needs about {2} MiB, but this "
                     "machine has {3} MiB; translate for fewer PEs with "
                     "--fabric=WxH",
                     image->size.width, image->size.height,
                     llvm::divideCeil(needed, 1 << 20), available >> 20));
}

/// memcpy's streams enter from the west port of a router and leave by its ramp.
static constexpr Route fromHost{.rx = {bitOf(West)}, .tx = {bitOf(Ramp)}};
static constexpr Route toHost{.rx = {bitOf(Ramp)}, .tx = {bitOf(Ramp)}};

void Machine::loadPe(Pe &pe, size_t index) {
  const Tile &tile = image->tiles[image->tileOf[index]];
  const RouteSet &routes = image->routeSets[image->routeSetOf[index]];
  pe.tile = &tile;
  pe.x = index % image->size.width;
  pe.y = index / image->size.width;
  pe.memory = tile.memory;
  pe.active = tile.active;
  pe.blocked = tile.blocked;
  pe.fifos.resize(tile.fifos.size());
  pe.dsrs.resize(tile.usesDsrs ? 3 * dsrFileStride : 0);
  pe.channelOf.fill(noChannel);

  for (uint8_t color = 0; color < colorCount; ++color) {
    const auto *queue = llvm::find(tile.inputColor, color);
    bool hasQueue = queue != tile.inputColor.end();
    bool isFromHost = tile.fromHost >> color & 1;
    bool isToHost = tile.toHost >> color & 1;
    if (!routes[color] && !hasQueue && !isFromHost && !isToHost)
      continue;
    pe.channelOf[color] = pe.channels.size();
    Channel &channel = pe.channels.emplace_back();
    channel.pe = &pe;
    channel.color = color;
    channel.isToHost = isToHost;
    channel.route = isFromHost ? &fromHost
                    : isToHost ? &toHost
                               : &image->routes[routes[color]];
    channel.position = channel.route->startPosition;
    channel.isTornDown = channel.route->startsInTeardown;
    channel.followRoute();
    channel.filterCount = channel.route->filter.start;
    auto queueId = static_cast<uint8_t>(queue - tile.inputColor.begin());
    bool isWse2 = image->chip == Arch::Wse2;
    if (isWse2 || hasQueue) {
      channel.taskId = isWse2 ? color : queueId;
      channel.inputDepth =
          hasQueue ? chip.inputDepth[queueId] : chip.inputDepth.back();
    }
  }
  pe.channels.shrink_to_fit();
}

void Machine::connect(Pe &pe) {
  constexpr std::array<int64_t, 4> dx{-1, 1, 0, 0}, dy{0, 0, 1, -1};
  for (unsigned direction = 0; direction < 4; ++direction) {
    int64_t x = pe.x + dx[direction], y = pe.y + dy[direction];
    if (x < 0 || y < 0 || x >= image->size.width || y >= image->size.height)
      continue;
    Pe &other = pes[y * image->size.width + x];
    for (Channel &channel : pe.channels) {
      Channel *next = other.channel(channel.color);
      if (next && (dx[direction] ? next->route->swapsX : next->route->swapsY))
        next = other.channel(channel.color ^ 1);
      if (!next || next->route == &fromHost || next->route == &toHost ||
          next->route == &image->routes.front())
        continue;
      channel.next[direction] = next;
      next->previous[opposite(direction)] = &channel;
    }
  }
}

Machine::Machine(std::shared_ptr<const Image> loaded, RunOptions runOptions)
    : warnings(loaded->warnings), image(std::move(loaded)),
      chip(factsOf(image->chip)), options(std::move(runOptions)),
      random(options.shuffleSeed) {
  checkHostMemory();
  if (!options.traceFile.empty())
    trace.emplace(options.traceFile);
  pes.resize(image->tileOf.size());
  for (auto [index, pe] : llvm::enumerate(pes))
    loadPe(pe, index);
  for (Pe &pe : pes) {
    connect(pe);
    if (pe.tile->startup)
      enterTask(pe, {.routine = *pe.tile->startup}, {});
    if (pe.tile->startup || pe.active)
      wake(pe, 0);
  }
  runUntilQuiet();
}
