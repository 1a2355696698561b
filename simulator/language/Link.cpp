// Compiles the layout, then each distinct tile, then checks them together.
#include "simulator/language/Evaluator.h"

#include "llvm/ADT/DenseSet.h"

using namespace cslsim;

uint32_t Compilation::withRoute(uint32_t set, unsigned color, uint32_t route,
                                Location at) {
  auto [entry, isNew] =
      routeSetIndex.try_emplace({set, color, route}, image.routeSets.size());
  if (isNew) {
    RouteSet routes = image.routeSets[set];
    if (std::exchange(routes[color], route))
      fail(at, "the colour " + Twine(color) + " is configured twice on a PE");
    image.routeSets.push_back(routes);
  }
  return entry->second;
}

void Compilation::checkFabric() const {
  Size offsets = options.fabricOffsets, size = image.size;
  Size least{offsets.width + size.width, offsets.height + size.height};
  if (options.memcpy) {
    if (offsets.width != 4 + options.westBuffer || offsets.height != 1)
      fail(*rectangleAt, formatv("memcpy needs --fabric-offsets={0},1",
                                 4 + options.westBuffer));
    least = {least.width + 3 + options.eastBuffer, least.height + 1};
    if (options.channels < 1 ||
        options.channels > std::min<int64_t>(16, size.height))
      fail(*rectangleAt,
           "--channels must be from 1 to 16, and at most the height");
  }
  Size fabric = options.fabricDims.value_or(least);
  if (fabric.width < least.width || fabric.height < least.height)
    fail(*rectangleAt,
         formatv("the program needs --fabric-dims of at least {0},{1}",
                 least.width, least.height));
  if (fabric.width > chip.fabric.width || fabric.height > chip.fabric.height)
    fail(*rectangleAt, formatv("a fabric of {0},{1} exceeds the {2}'s {3},{4}",
                               fabric.width, fabric.height, chip.name,
                               chip.fabric.width, chip.fabric.height));
}

void Compilation::checkRoutes(const Tile &tile, const RouteSet &set,
                              uint8_t edges) {
  for (unsigned color = 0; color < colorCount; ++color) {
    if (!set[color])
      continue;
    const Route &route = image.routes[set[color]];
    Location at = image.routeLocations[set[color]];
    uint8_t tx = route.tx[0] | route.tx[1] | route.tx[2] | route.tx[3];
    if (tx & edges)
      image.warnings.add(
          at, "route-off-edge",
          formatv("the colour {0} is routed {1} off the edge of the rectangle",
                  color,
                  directionNames[llvm::countr_zero<uint8_t>(tx & edges)]));
    if ((tile.fromHost | tile.toHost) >> color & 1)
      fail(at, "memcpy streams on the colour " + Twine(color) +
                   " and sets its route");
    if (options.chip == Arch::Wse2 && (tx & bitOf(Ramp)) &&
        tile.tasks[color].kind == Task::Local)
      image.warnings.add(
          at, "task-id-is-colour",
          formatv("the colour {0} reaches the ramp, and on the WSE-2 shares "
                  "its id with the local task '{1}'",
                  color, tile.routines[tile.tasks[color].routine].name));
    if ((route.swapsX || route.swapsY) &&
        (image.routes[set[color ^ 1]].swapsX != route.swapsX ||
         image.routes[set[color ^ 1]].swapsY != route.swapsY))
      failNotModelled(at, "a swap on only one colour of a pair");
  }
}

void Compilation::linkPes() {
  // PEs that agree in tile, routes and edges are linked and checked once.
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint8_t>, uint32_t> linked;
  auto [width, height] = image.size;
  for (int64_t pe = 0; pe < width * height; ++pe) {
    int64_t x = pe % width, y = pe / width;
    uint8_t edges = (x == 0) << West | (x == width - 1) << East |
                    (y == 0) << North | (y == height - 1) << South;
    uint32_t &set = image.routeSetOf[pe];
    auto [entry, isNew] = linked.try_emplace({image.tileOf[pe], set, edges});
    if (!isNew) {
      set = entry->second;
      continue;
    }
    const Tile &tile = image.tiles[image.tileOf[pe]];
    for (auto [color, route] : llvm::enumerate(tile.localRoutes))
      if (route)
        set = withRoute(set, color, route, image.routeLocations[route]);
    entry->second = set;
    checkRoutes(tile, image.routeSets[set], edges);

    const TileRequest &request = requests[image.tileOf[pe]];
    if (options.memcpy && !request.memcpyColumn)
      fail(request.at, "with --memcpy every PE must import <memcpy/memcpy>");
    if (options.memcpy && (request.memcpyColumn->isFirst != (x == 0) ||
                           request.memcpyColumn->isLast != (x == width - 1)))
      fail(request.at,
           formatv("PE ({0}, {1}) was not given get_params({0})", x, y));
  }
}

void Compilation::run(StringRef layoutFile) {
  Tile unusedTile;
  Evaluator layout(*this, unusedTile);
  std::vector<std::pair<StringRef, Value>> parameters;
  parameters.reserve(options.params.size() + options.colors.size());
  for (const auto &[name, value] : options.params)
    parameters.emplace_back(name, layout.integer(value));
  for (const auto &[name, value] : options.colors) {
    if (value < 0 || value >= colorCount || options.params.contains(name))
      fail({}, "--colors gives '" + name + "' no routable colour of its own");
    parameters.emplace_back(name, Value::known(types.get(Kind::Color), value));
  }
  commandLineParameters = layout.makeStruct(parameters);
  layout.evaluateLayout(load(layoutFile, {}), commandLineParameters);
  checkFabric();
  auto missing = llvm::find(image.tileOf, noTile) - image.tileOf.begin();
  if (missing < image.size.width * image.size.height)
    fail(*rectangleAt,
         formatv("PE ({0}, {1}) has no @set_tile_code",
                 missing % image.size.width, missing / image.size.width));

  for (auto [index, request] : llvm::enumerate(requests)) {
    resetSteps();
    try {
      Evaluator(*this, image.tiles.emplace_back()).evaluateTile(request);
    } catch (Failure &failure) {
      auto pe = llvm::find(image.tileOf, index) - image.tileOf.begin();
      failure.note(request.at,
                   formatv("in the program of PE ({0}, {1})",
                           pe % image.size.width, pe / image.size.width));
      throw;
    }
  }
  linkPes();
}
